package hmm

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/tagging"
	"github.com/gramdb/gramdb/trie"
)

const maxStates = 512

// A hidden model is a non-deterministic acceptor, whose states emit words. The
// number after the last state's is the edge of a sentence: its start as a source,
// and its end as a target.
type hidden struct {
	words  *family.Words
	states int
	// moves has a row of targets for each state, one for the start, and last one
	// for a place that is not known.
	moves []float64
	emits []float64 // P(word | state), in a row for each word
}

func newHidden(words *family.Words, states int) *hidden {
	return &hidden{words, states, make([]float64, (states+2)*(states+1)), make([]float64, int(words.Limit())*states)}
}

func (m *hidden) from(state int) []float64          { return m.moves[state*(m.states+1):][:m.states+1] }
func (m *hidden) emitting(word trie.Word) []float64 { return m.emits[int(word)*m.states:][:m.states] }

func (m *hidden) Encode(e *family.Encoder) {
	e.Bool(true)
	e.Words(m.words)
	e.Int(m.states - 1)
	e.Floats(m.moves)
	e.Floats(m.emits)
}

func decodeHidden(d *family.Decoder) *hidden {
	m := &hidden{words: d.Words(), states: 1 + d.Below(maxStates)}
	m.moves, m.emits = d.Floats((m.states+2)*(m.states+1)), d.Floats(int(m.words.Limit())*m.states)
	improper := func(p float64) bool { return p < 0 || p > 1 }
	d.Require(!slices.ContainsFunc(m.moves, improper) && !slices.ContainsFunc(m.emits, improper))
	return m
}

func (m *hidden) Parameters() ([]string, iter.Seq[[]any]) {
	return []string{"parameter", "given", "outcome", "prob"}, func(yield func([]any) bool) {
		sources, targets := append(m.Tags(), "<s>"), append(m.Tags(), "</s>")
		for state, given := range sources {
			for to, p := range m.from(state) {
				if !yield([]any{"transition", given, targets[to], p}) {
					return
				}
			}
		}
		for state, given := range sources[:m.states] {
			for _, word := range append([]trie.Word{trie.Unknown}, m.words.Sorted()...) {
				if !yield([]any{"word", given, m.words.Spelling(word), m.emitting(word)[state]}) {
					return
				}
			}
		}
	}
}

func (m *hidden) Vocabulary() family.Vocabulary { return m.words }
func (m *hidden) Order() int                    { return 0 }
func (m *hidden) Predictor() family.Predictor   { return m.newFilter() }

func (m *hidden) Explain(context.Context, []trie.Word, trie.Word) ([]family.Term, error) {
	return nil, errors.New("an hmm sums over its states, and has no backoff path; SHOW lists its parameters")
}

func (m *hidden) Distribute(ctx context.Context, history []trie.Word, out []family.Prediction) error {
	f := m.newFilter()
	err := f.Predict(ctx, history, nil)
	for word := trie.End; word < m.words.Limit(); word++ {
		out[word] = f.predict(word)
	}
	return err
}

// A filter knows the chance of each state, and of the end, at the next token.
type filter struct {
	*hidden
	next, spare []float64
}

func (m *hidden) newFilter() *filter {
	return &filter{m, slices.Clone(m.from(m.states + 1)), make([]float64, m.states+1)}
}

func (f *filter) predict(word trie.Word) family.Prediction {
	p := family.Prediction{Order: 1}
	if word == trie.End {
		p.Prob = f.next[f.states]
	}
	for state, emit := range f.emitting(word) {
		p.Prob += f.next[state] * emit
	}
	return p
}

func (f *filter) Predict(ctx context.Context, words []trie.Word, out []family.Prediction) error {
	for i, word := range words {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		var p family.Prediction
		if word > trie.Begin {
			p = f.predict(word)
		}
		if at := i - len(words) + len(out); at >= 0 {
			out[at] = p
		}
		switch {
		case word == trie.Begin || word == trie.End:
			copy(f.next, f.from(f.states))
		case p.Prob == 0:
			copy(f.next, f.from(f.states+1))
		default:
			clear(f.spare)
			for state, emit := range f.emitting(word) {
				here := f.next[state] * emit / p.Prob
				for to, move := range f.from(state) {
					f.spare[to] += here * move
				}
			}
			f.next, f.spare = f.spare, f.next
		}
	}
	return nil
}

func (m *hidden) Layout() tagging.Layout {
	return tagging.Layout{Inputs: []int{1}, Rules: m.words.Rules()}
}

// Tags numbers the states from 1.
func (m *hidden) Tags() (tags []string) {
	for state := range m.states {
		tags = append(tags, strconv.Itoa(state+1))
	}
	return tags
}

func (m *hidden) Trellis() tagging.Trellis { return m.newPaths() }

// paths are the ways in which the model can emit a sentence.
type paths struct {
	*hidden
	sentence []trie.Word // without End
	weights  []float64
}

func (m *hidden) newPaths() *paths { return &paths{hidden: m, weights: make([]float64, m.states)} }

func (p *paths) Load(s *conll.Sentence, _ bool) (beam float64) {
	p.sentence = p.sentence[:0]
	for i := range s.Len() {
		p.sentence = append(p.sentence, max(trie.Unknown, p.words.Find([]byte(p.words.Rules().Normalize(s.Token(i)[0])))))
	}
	return 0
}

func (p *paths) Len() int             { return len(p.sentence) }
func (p *paths) Width(int) int        { return p.states }
func (p *paths) Tag(_, state int) int { return state }

func (p *paths) Arcs(layer, from int) (int, []float64) {
	if layer == 0 {
		from = p.states
	}
	moves := p.from(from)
	if layer == len(p.sentence) {
		return 0, moves[p.states:]
	}
	for state, emit := range p.emitting(p.sentence[layer]) {
		p.weights[state] = moves[state] * emit
	}
	return 0, p.weights
}
