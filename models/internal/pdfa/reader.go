package pdfa

import (
	"cmp"
	"context"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// A reader follows a string through an acceptor. From the start it is in one
// state. A fragment may begin in any, as often as training was there, and its
// words narrow that down; so an n-gram's acceptor predicts from a short context as
// the n-gram model does. After a word that cannot come next, the rest is a fragment.
type reader struct {
	*acceptor
	at []entry // empty for any state
}

// An entry is a state that a reader may be in.
type entry struct {
	state  int32
	weight float64
}

func (r *reader) Reset(start bool) {
	if r.at = r.at[:0]; start {
		r.at = append(r.at, entry{0, 1})
	}
}

func (r *reader) Prob(word trie.Word) (p float64) {
	if len(r.at) == 0 {
		return r.Frequencies[word]
	}
	for _, e := range r.at {
		if arc := r.find(e.state, word); arc != nil {
			p += e.weight * arc.prob
		}
	}
	return p
}

func (r *reader) Read(_ context.Context, word trie.Word) error {
	next := r.at[:0]
	for _, e := range r.at {
		if arc := r.find(e.state, word); arc != nil && e.weight*arc.prob > 0 {
			next = append(next, entry{arc.to, e.weight * arc.prob})
		}
	}
	if len(next) == 0 {
		next = append(next, r.entering[word]...)
	}
	slices.SortFunc(next, func(a, b entry) int { return cmp.Compare(a.state, b.state) })
	total := 0.0
	r.at = next[:0]
	for _, e := range next {
		if total += e.weight; len(r.at) > 0 && r.at[len(r.at)-1].state == e.state {
			r.at[len(r.at)-1].weight += e.weight
		} else {
			r.at = append(r.at, e)
		}
	}
	for i := range r.at {
		r.at[i].weight /= total
	}
	return nil
}
