package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A formula is a way to smooth counts. It gives the terms of one order, in which
//
//	P(word | context) = direct + weight × P(word | shorter context)
//
// and below the empty context every word is equally likely. It is asked only
// about contexts that have followers; the others pass everything down.
type formula interface {
	terms(depth int, level *trie.Level) (discount, direct, weight float64)
}

// An ngram is a formula over a corpus's backoff paths.
type ngram struct {
	formula
	rule     rule                  // if set, it takes the formula's place
	minds    bool                  // the rule tells an unseen context from a shorter one
	failure  atomic.Pointer[error] // the rule's first
	imported *imported             // if set, the corpus is its table, and it does the scoring

	corpus  *store.Corpus
	order   int
	rawFrom int // the shortest context that uses raw counts, not adjusted ones
	uniform float64
}

// checkOrder resolves an order of 0 to the corpus's (for count tables, the highest
// with rows).
func checkOrder(c *store.Corpus, order int) (int, error) {
	switch top := highestOrder(c); {
	case order < 0 || order > c.Order():
		return 0, fmt.Errorf("corpus %q has order %d, so a model's order must be from 1 to %[2]d, not %d", c.Name(), c.Order(), order)
	case order == 0 && c.Listed() && top > 0:
		return top, nil
	case order == 0:
		return c.Order(), nil
	}
	return order, nil
}

// highestOrder returns the highest order with any count, or 0.
func highestOrder(c *store.Corpus) int {
	top := c.Order()
	for top > 0 && c.Stats(top).Total == 0 {
		top--
	}
	return top
}

// A smoothing gives a model of raw counts its formula or rule, from a spec's options.
type smoothing func(*ngram, Spec) error

func newCounted(c *store.Corpus, order int, spec Spec, smooth smoothing) (*Model, error) {
	order, err := checkOrder(c, order)
	if err != nil {
		return nil, err
	}
	n := &ngram{corpus: c, order: order, uniform: 1 / float64(c.Size())}
	if err := smooth(n, spec); err != nil {
		return nil, err
	}
	spec.Corpus = c.Name()
	m := newModel(c.Snapshot(), spec.with("order", float64(n.order)), n)
	if highestOrder(c) == 0 {
		m.empty = fmt.Errorf("corpus %q is empty; add text to it first", c.Name())
	}
	return m, nil
}

func (n *ngram) Vocabulary() Vocabulary { return n.corpus }
func (n *ngram) Order() int             { return n.order }

func (n *ngram) Predictor() family.Predictor {
	if n.rule != nil {
		return rulePredictor{&ngramPredictor{ngram: n}}
	}
	return &ngramPredictor{ngram: n}
}

func (n *ngram) fail(err error) { n.failure.CompareAndSwap(nil, &err) }

func (n *ngram) err() error {
	if err := n.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// predict scores the words of a walk, a depth at a time.
func (n *ngram) predict(w *trie.Walker, out *[trie.Lanes]Prediction, lanes int) {
	for i := range out[:lanes] {
		out[i] = Prediction{Prob: n.uniform, Order: 1}
	}
	for depth := range n.order {
		lanes, levels := w.Depth(depth)
		if kn, ok := n.formula.(*kneserNey); ok {
			kn[depth].lengthenAll(out, depth, lanes, levels)
			continue
		}
		for _, lane := range lanes {
			if level := &levels[lane]; level.Sum > 0 {
				_, direct, weight := n.terms(depth, level)
				lengthen(&out[lane], depth, level, direct, weight)
			}
		}
	}
}

// lengthen takes the next longer context into a prediction.
func lengthen(p *Prediction, depth int, level *trie.Level, direct, weight float64) {
	p.Prob = direct + weight*p.Prob
	p.Order += (uint8(depth+1) - p.Order) & uint8(-int64(level.Count)>>63) // if there is a count
}

// reach is a Prediction's, from its Order. In text, a context occurs only where
// it did as an n-gram.
func (n *ngram) reach(found uint8) uint8 {
	if n.minds || n.corpus.Listed() {
		return uint8(n.order - 1)
	}
	return min(found, uint8(n.order-1))
}

// context returns the end of a history that the model can use.
func (n *ngram) context(history []Word) []Word {
	history = history[max(0, len(history)+1-n.order):]
	for i, word := range slices.Backward(history) {
		switch word {
		case None:
			return history[i+1:]
		case Begin:
			return history[i:]
		}
	}
	return history
}

// termsAt returns the terms of the last depth words of a context, seen or not.
func (n *ngram) termsAt(context []Word, depth int, level *trie.Level) (discount, direct, weight float64) {
	switch {
	case n.rule != nil:
		return n.rule.terms(context[len(context)-depth:], depth == len(context), level)
	case level.Sum == 0:
		return 0, 0, 1
	}
	return n.terms(depth, level)
}

func uniformTerm(v Vocabulary) Term {
	p := 1 / float64(v.Size())
	return Term{Total: uint64(v.Size()), Direct: p, Prob: p}
}

func (n *ngram) Explain(_ context.Context, history []Word, word Word) ([]Term, error) {
	history = n.context(history)
	used, raw := n.corpus.Walker(n.rawFrom), n.corpus.Walker(0)
	levels, rawLevels := used.Walk(history, word), raw.Walk(history, word)
	if err := cmp.Or(used.Err(), raw.Err()); err != nil {
		return nil, err
	}
	path := []Term{uniformTerm(n.corpus)}
	for depth := range len(history) + 1 {
		level := levelAt(levels, depth)
		t := Term{Order: depth + 1, Count: levelAt(rawLevels, depth).Count, Adjusted: level.Count, Total: level.Sum}
		t.Discount, t.Direct, t.Weight = n.termsAt(history, depth, level)
		if t.Prob = t.Direct + t.Weight*path[len(path)-1].Prob; n.rule != nil && t.Weight == 0 {
			path = path[:0]
		}
		path = append(path, t)
	}
	slices.Reverse(path)
	return path, n.err()
}
