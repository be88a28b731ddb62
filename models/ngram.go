package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
	corpus  *store.Corpus
	order   int
	rawFrom int // the shortest context that uses raw counts, not adjusted ones
	uniform float64
}

// checkOrder resolves an order of 0 to the corpus's, and checks that there is
// something to estimate from.
func checkOrder(c *store.Corpus, order int) (int, error) {
	switch {
	case c.Tokens() == 0:
		return 0, fmt.Errorf("corpus %q is empty; add text to it first", c.Name())
	case order < 0 || order > c.Order():
		return 0, fmt.Errorf("corpus %q has order %d, so a model's order must be from 1 to %[2]d, not %d", c.Name(), c.Order(), order)
	case order == 0:
		return c.Order(), nil
	}
	return order, nil
}

func newNGram(c *store.Corpus, order, rawFrom int, f formula) *ngram {
	return &ngram{formula: f, corpus: c, order: order, rawFrom: rawFrom, uniform: 1 / float64(c.Size())}
}

func (n *ngram) Vocabulary() Vocabulary { return n.corpus }
func (n *ngram) Order() int             { return n.order }
func (n *ngram) Predictor() Predictor   { return &ngramPredictor{ngram: n} }

// predict scores a word from the levels of its path.
func (n *ngram) predict(levels []trie.Level) Prediction {
	p := Prediction{Prob: n.uniform, Order: 1}
	for depth := range levels {
		if level := &levels[depth]; level.Sum > 0 {
			_, direct, weight := n.terms(depth, level)
			p.Prob = direct + weight*p.Prob
			if level.Count > 0 {
				p.Order = uint8(depth + 1)
			}
		}
	}
	// A context occurs only where it did as an n-gram.
	p.Reach = min(p.Order, uint8(n.order-1))
	return p
}

func (n *ngram) Explain(_ context.Context, history []Word, word Word) ([]Term, error) {
	history = history[max(0, len(history)+1-n.order):]
	for i := len(history) - 1; i > 0; i-- {
		if history[i] == Begin {
			history = history[i:]
			break
		}
	}
	used, raw := n.corpus.Walker(n.rawFrom), n.corpus.Walker(0)
	levels, rawLevels := used.Walk(history, word), raw.Walk(history, word)
	if err := cmp.Or(used.Err(), raw.Err()); err != nil {
		return nil, err
	}
	path := []Term{{Total: uint64(n.corpus.Size()), Direct: n.uniform, Prob: n.uniform}}
	for depth := range len(history) + 1 {
		t := Term{Order: depth + 1, Weight: 1}
		if depth < len(levels) && levels[depth].Sum > 0 {
			t.Count, t.Adjusted, t.Total = rawLevels[depth].Count, levels[depth].Count, levels[depth].Sum
			t.Discount, t.Direct, t.Weight = n.terms(depth, &levels[depth])
		}
		t.Prob = t.Direct + t.Weight*path[depth].Prob
		path = append(path, t)
	}
	slices.Reverse(path)
	return path, nil
}
