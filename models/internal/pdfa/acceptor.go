package pdfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Family is pdfa, for the table of trained models.
func Family() family.Family {
	return family.Family{Options: []string{"file", "k", "tokens", "lowercase", "prose"}, Files: []string{"file"}, Train: train, Decode: decode}
}

// An acceptor is a deterministic acceptor with the counts of its arcs. State 0 is
// the start, and stopping is an arc over End.
type acceptor struct {
	family.Sequential
	k      float64 // is added to each count
	states []string
	arcs   []arc   // in order of source, then of word
	first  []int32 // by state, and one more: where its arcs begin

	entering [][]entry // by word: where it leads from an unknown state
}

type arc struct {
	from, to int32
	word     trie.Word
	count    int64
	prob     float64
}

func byPlace(a, b arc) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.word, b.word)) }

func train(ctx context.Context, job *family.Job) (family.Model, error) {
	path, k, rules := job.Text("file", ""), job.Number("k", 0, 0, 1e12), job.Rules()
	if err := job.Err(); err != nil {
		return nil, err
	}
	if path == "" {
		return nil, errors.New(`pdfa needs an acceptor in AT&T text; write pdfa(file="a.att")`)
	}
	a, err := readATT(ctx, job, text.File(path), rules)
	if err != nil {
		return nil, err
	}
	a.k = k
	return a.Update(ctx, job, 1)
}

// index puts the arcs in order.
func (a *acceptor) index() {
	slices.SortFunc(a.arcs, byPlace)
	a.first = make([]int32, len(a.states)+1)
	for _, arc := range a.arcs {
		a.first[arc.from+1]++
	}
	for state := range a.states {
		a.first[state+1] += a.first[state]
	}
}

func (a *acceptor) leaving(state int32) []arc { return a.arcs[a.first[state]:a.first[state+1]] }

// find returns the arc from a state over a word, or nil.
func (a *acceptor) find(state int32, word trie.Word) *arc {
	arcs := a.leaving(state)
	if at, ok := slices.BinarySearchFunc(arcs, word, func(a arc, w trie.Word) int { return cmp.Compare(a.word, w) }); ok {
		return &arcs[at]
	}
	return nil
}

// Update passes the job's strings through the acceptor.
func (a *acceptor) Update(ctx context.Context, job *family.Job, sign int64) (family.Model, error) {
	seen := family.NewWords(a.Words.Rules()) // so that the alphabet stays as it is
	var own []trie.Word
	err := job.Read(ctx, seen, func(s family.Sentence) error {
		for word := trie.Word(len(own)); word < seen.Limit(); word++ {
			own = append(own, a.Words.Find([]byte(seen.Spelling(word))))
		}
		state := int32(0)
		for i, word := range s.Words {
			arc := a.find(state, own[word])
			switch {
			case arc == nil && word == trie.End:
				return fmt.Errorf("the acceptor rejects this string: it ends in state %s, which is not final; correct the string or the acceptor", a.states[state])
			case arc == nil:
				return fmt.Errorf("the acceptor rejects this string: state %s has no arc for token %d, %.60q; %s", a.states[state], i+1, seen.Spelling(word), a.remedy(seen.Spelling(word)))
			case sign > 0 && arc.count > math.MaxInt64-s.Weight:
				return errors.New("a count would pass 2^63; use smaller weights")
			}
			if arc.count += sign * s.Weight; arc.count < 0 {
				return fmt.Errorf("%w: state %s has no more counts of %.60q", store.ErrNotAdded, a.states[state], seen.Spelling(word))
			}
			state = arc.to
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if arc := a.stranded(); arc != nil {
		return nil, fmt.Errorf("%w: without these strings, state %s would keep counts of %.60q that belong to no string", store.ErrNotAdded, a.states[arc.from], a.Words.Spelling(arc.word))
	}
	a.estimate()
	return a, nil
}

// stranded returns a counted arc that no counted arcs lead to from the start, or nil.
// Each state is entered as often as left, so if there is none, the counts are those of some strings.
func (a *acceptor) stranded() *arc {
	reached := make([]bool, len(a.states))
	reached[0] = true
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		for _, arc := range a.leaving(queue[0]) {
			if arc.count > 0 && arc.word != trie.End && !reached[arc.to] {
				reached[arc.to], queue = true, append(queue, arc.to)
			}
		}
	}
	for i, arc := range a.arcs {
		if arc.count > 0 && !reached[arc.from] {
			return &a.arcs[i]
		}
	}
	return nil
}

// remedy says what to do about a token that was rejected.
func (a *acceptor) remedy(token string) string {
	chars, _ := text.Rules{Tokens: text.Chars}.Split(token)
	if len(chars) > 1 && !slices.ContainsFunc(chars, func(c string) bool { return a.Words.Find([]byte(c)) == trie.Unknown }) {
		return `if each character is a symbol, train with tokens="chars"`
	}
	return "correct the string or the acceptor"
}

// live reports, by state, whether a final one can be reached from it.
func (a *acceptor) live() []bool {
	sources, live := make([][]int32, len(a.states)), make([]bool, len(a.states))
	var queue []int32
	for _, arc := range a.arcs {
		if arc.word == trie.End {
			queue = append(queue, arc.from)
		} else {
			sources[arc.to] = append(sources[arc.to], arc.from)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if state := queue[0]; !live[state] {
			live[state], queue = true, append(queue, sources[state]...)
		}
	}
	return live
}

// estimate turns counts into probabilities. An arc that no accepted string can take
// gets none, so that those of all strings sum to 1. The arcs of a state without
// counts get equal shares.
func (a *acceptor) estimate() {
	live := a.live()
	a.Frequencies, a.entering = make([]float64, a.Words.Limit()), make([][]entry, a.Words.Limit())
	for state := range a.states {
		arcs, total, open := a.leaving(int32(state)), 0.0, 0.0
		for i, arc := range arcs {
			if arcs[i].prob = 0; live[arc.to] {
				weight := float64(arc.count) + a.k
				arcs[i].prob, total, open = weight, total+weight, open+1
				if a.Frequencies[arc.word] += weight; weight > 0 {
					a.entering[arc.word] = append(a.entering[arc.word], entry{arc.to, weight})
				}
			}
		}
		for i, arc := range arcs {
			if total > 0 {
				arcs[i].prob /= total
			} else if live[arc.to] {
				arcs[i].prob = 1 / open
			}
		}
	}
	if slices.Max(a.Frequencies) == 0 {
		for _, arc := range a.arcs {
			if a.Frequencies[arc.word] += arc.prob; arc.prob > 0 {
				a.entering[arc.word] = append(a.entering[arc.word], entry{arc.to, arc.prob})
			}
		}
	}
	family.Normalise(a.Frequencies)
	a.NewReader = func() family.Reader { return &reader{acceptor: a} }
}

// Parameters lists the arcs. A stop is one over </s> to nowhere.
func (a *acceptor) Parameters() ([]string, iter.Seq[[]any]) {
	return []string{"state", "word", "next", "count", "prob"}, func(yield func([]any) bool) {
		for _, arc := range a.arcs {
			row := []any{a.states[arc.from], a.Words.Spelling(arc.word), a.states[arc.to], arc.count, arc.prob}
			if arc.word == trie.End {
				row[2] = nil
			}
			if !yield(row) {
				return
			}
		}
	}
}

// Encode writes the alphabet, the states and the arcs with their counts.
func (a *acceptor) Encode(e *family.Encoder) {
	e.Words(a.Words)
	e.Float(a.k)
	e.Int(len(a.states))
	for _, name := range a.states {
		e.Text(name)
	}
	e.Int(len(a.arcs))
	for _, arc := range a.arcs {
		for _, v := range []int64{int64(arc.from), int64(arc.to), int64(arc.word), arc.count} {
			e.Uint(uint64(v))
		}
	}
}

func decode(d *family.Decoder) (family.Model, error) {
	a := &acceptor{}
	a.Words, a.k = d.Words(), d.Float()
	for range d.Len() {
		a.states = append(a.states, d.Text())
	}
	for range d.Len() {
		a.arcs = append(a.arcs, arc{from: int32(d.Below(len(a.states))), to: int32(d.Below(len(a.states))),
			word: trie.Word(d.Below(int(a.Words.Limit()))), count: int64(d.Uint())})
	}
	if !d.Require(len(a.arcs) > 0) {
		return nil, d.Err()
	}
	a.index()
	a.estimate()
	return a, nil
}
