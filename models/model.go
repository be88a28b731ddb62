package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/segment"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A Model gives probabilities to text. It is safe for concurrent use, and valid
// until the snapshot that it was made from is closed.
type Model struct {
	estimator family.Estimator
	trained   family.Model // nil unless it was
	spec      Spec
	snapshot  *store.Snapshot
	limit     Word
	unlimited bool // the estimator has no fixed order
	idle      idleScratch
	// empty says that there is no text to estimate from. Such a model can only
	// be described, saved, or be a part of a mixture, where it has no weight.
	empty error

	// These are made when first needed.
	unigram    func() (*Model, error)
	ranker     dist.Ranker
	dictionary func() (*segment.Dictionary, error)
}

// scratch is what one call needs, kept so that calls do not allocate.
type scratch struct {
	family.Predictor
	words [trie.MaxOrder + 1]Word
	out   [1]Prediction
}

// idleScratch keeps one scratch for good, since a pool is emptied by the collector.
type idleScratch struct {
	first  atomic.Pointer[scratch]
	others sync.Pool
}

func (idle *idleScratch) put(s *scratch) {
	if !idle.first.CompareAndSwap(nil, s) {
		idle.others.Put(s)
	}
}

// scratch returns one that is idle, or a new one.
func (m *Model) scratch() *scratch {
	if s := m.idle.first.Swap(nil); s != nil {
		return s
	}
	if s, ok := m.idle.others.Get().(*scratch); ok {
		return s
	}
	return &scratch{Predictor: m.estimator.Predictor()}
}

func newModel(snapshot *store.Snapshot, spec Spec, e family.Estimator) *Model {
	m := &Model{estimator: e, spec: spec, snapshot: snapshot, limit: e.Vocabulary().Limit(), unlimited: e.Order() == 0}
	m.unigram = sync.OnceValues(m.newUnigram)
	m.ranker.Vocabulary, m.dictionary = e.Vocabulary(), sync.OnceValues(m.newDictionary)
	return m
}

// usable passes on a new model unless it is empty.
func usable(m *Model, err error) (*Model, error) {
	if err == nil && m.empty != nil {
		return nil, m.empty
	}
	return m, err
}

// Normalised reports whether the model gives probabilities. If not, as with
// stupid backoff, its numbers are only scores that rank.
func (m *Model) Normalised() bool { return m.spec.Kind != "stupid" }

// Spec returns what the model is made of, with its corpus, order and weights filled in.
func (m *Model) Spec() Spec { return m.spec }

// Vocabulary returns the words that the model predicts.
func (m *Model) Vocabulary() Vocabulary { return m.estimator.Vocabulary() }

// IDs returns the numbers of tokens, with Unknown for those not in the vocabulary.
func (m *Model) IDs(tokens ...string) ([]Word, error) {
	ids, vocabulary := make([]Word, len(tokens)), m.Vocabulary()
	for i, token := range tokens {
		id, err := vocabulary.ID(token)
		if err != nil {
			return nil, err
		}
		if ids[i] = id; id == None {
			ids[i] = Unknown
		}
	}
	return ids, nil
}

// Predict scores a sentence or a batch of them, given as numbers, and fills out
// for the last len(out) words. A large batch is scored on all cores.
func (m *Model) Predict(ctx context.Context, words []Word, out []Prediction) error {
	defer m.snapshot.Hold().Release()
	if len(out) > len(words) {
		return fmt.Errorf("cannot make %d predictions of %d words", len(out), len(words))
	}
	if err := m.check(words); err != nil {
		return err
	}
	s := m.scratch()
	s.words[0] = None
	if err := s.Predict(ctx, s.words[:1], nil); err != nil {
		return err
	}
	if err := s.Predict(ctx, words, out); err != nil {
		return err
	}
	if len(words) <= largestBatch/8 { // else it has large buffers, best let go
		m.idle.put(s)
	}
	return nil
}

func (m *Model) check(words []Word) error {
	for _, w := range words {
		if w >= m.limit {
			return fmt.Errorf("%d is not the number of a word in this model; get numbers from its IDs or its Vocabulary", w)
		}
	}
	return m.snapshot.Err()
}

// A State is as much of a text as can matter to what follows. States are
// comparable, and equal ones predict alike, so a decoder can merge hypotheses.
// The zero State is the empty context.
type State struct {
	words [trie.MaxOrder - 1]Word
	n     uint8
}

func stateOf(words []Word) (s State) {
	s.n = uint8(copy(s.words[:], words[max(0, len(words)-len(s.words)):]))
	return s
}

// Start returns the State at the beginning of a sentence.
func Start() State { return State{words: [trie.MaxOrder - 1]Word{Begin}, n: 1} }

// Step scores one word, and returns the state after it. It is for models that
// look back a fixed number of words.
func (m *Model) Step(state State, word Word) (Prediction, State, error) {
	defer m.snapshot.Hold().Release()
	if m.unlimited {
		return Prediction{}, State{}, fmt.Errorf("%v looks back without limit, so a State cannot hold its context; use Predict", m.spec)
	}
	if word <= Begin {
		return Prediction{}, State{}, errors.New("cannot predict None or Begin; use Unknown for a word that the model lacks, and Start to begin a sentence")
	}
	return m.step(state, word)
}

// step lets a model without a fixed order see as much as a State holds.
func (m *Model) step(state State, word Word) (Prediction, State, error) {
	s := m.scratch()
	words := append(append(append(s.words[:0], None), state.words[:state.n]...), word)
	if err := m.check(words); err != nil {
		return Prediction{}, State{}, err
	}
	if err := s.Predict(context.Background(), words, s.out[:]); err != nil {
		return Prediction{}, State{}, err
	}
	p := s.out[0]
	next := State{n: min(p.Reach, state.n+1)}
	if m.unlimited {
		next.n = min(uint8(len(next.words)), state.n+1)
	}
	copy(next.words[:], words[len(words)-int(next.n):])
	m.idle.put(s)
	return p, next, nil
}

// A Question is a word and its context, as tokens.
type Question struct {
	Word    string
	Context []string // as much of it as the model can use
}

// Tokens cuts a phrase into tokens as written. If it is a context, that keeps
// only the last ones that the model can use.
func (m *Model) Tokens(phrase string, isContext bool) ([]string, error) {
	tokens, err := m.Vocabulary().Rules().Split(phrase)
	order := m.estimator.Order()
	if !isContext || order == 0 {
		return tokens, err
	}
	start := max(0, len(tokens)-order+1)
	for i := start; i < len(tokens); i++ {
		if tokens[i] == text.BeginMarker {
			start = i
		}
	}
	return tokens[start:], err
}

// ask tokenises a word and its context, and returns the numbers of both.
func (m *Model) ask(word, context string) (q Question, words []Word, err error) {
	target, err := m.Tokens(word, false)
	if err != nil {
		return q, nil, err
	}
	if len(target) != 1 {
		return q, nil, fmt.Errorf("%q is %d tokens, %q; give one, and put the others in the context or score the whole phrase", word, len(target), target)
	}
	if q.Word = target[0]; q.Word == text.BeginMarker {
		return q, nil, errors.New("<s> is never predicted; it can only begin a context")
	}
	if q.Context, err = m.Tokens(context, true); err != nil {
		return q, nil, err
	}
	if words, err = m.IDs(append(slices.Clip(q.Context), q.Word)...); err != nil {
		return q, nil, err
	}
	return q, words, m.snapshot.Err()
}

// An Answer is a word's probability in a context.
type Answer struct {
	Question
	Prediction
}

// Prob returns the probability of a word after a context. The context is taken
// as written: begin it with <s> for the start of a sentence.
func (m *Model) Prob(ctx context.Context, word, context string) (Answer, error) {
	q, words, err := m.ask(word, context)
	if err != nil {
		return Answer{}, err
	}
	var out [1]Prediction
	if err := m.Predict(ctx, words, out[:]); err != nil {
		return Answer{}, err
	}
	if out[0].OOV = words[len(words)-1] == Unknown; q.Word == text.UnknownMarker {
		trained, err := m.Vocabulary().HasUnknown()
		if err != nil {
			return Answer{}, err
		}
		out[0].OOV = !trained
	}
	return Answer{q, out[0]}, nil
}

// Backoff shows how Prob comes to its answer.
func (m *Model) Backoff(ctx context.Context, word, context string) (Question, []Term, error) {
	defer m.snapshot.Hold().Release()
	q, words, err := m.ask(word, context)
	if err != nil {
		return q, nil, err
	}
	last := len(words) - 1
	terms, err := m.estimator.Explain(ctx, words[:last], words[last])
	return q, terms, err
}

// ContextOf returns the tokens that a term of the question's path is conditioned on.
func (q Question) ContextOf(t Term) []string {
	return q.Context[len(q.Context)-min(len(q.Context), max(0, t.Order-1)):]
}
