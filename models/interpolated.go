package models

import (
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/trie"
)

// These formulas interpolate raw counts with the next lower order.

// jelinekMercer holds, by depth, the share that goes to the relative frequency.
type jelinekMercer []float64

func (jm jelinekMercer) terms(depth int, l *trie.Level) (discount, direct, weight float64) {
	return 0, jm[depth] * float64(l.Count) / float64(l.Sum), 1 - jm[depth]
}

// smoothMLE gives all to the longest context that was seen.
func smoothMLE(n *ngram, _ Spec) error {
	n.formula = slices.Repeat(jelinekMercer{1}, n.order)
	return nil
}

func smoothUniform(n *ngram, _ Spec) error {
	n.formula, n.order = jelinekMercer{0}, 1
	return nil
}

func smoothJM(n *ngram, spec Spec) error {
	o := spec.options()
	lambdas, isList := family.List(spec.Options["lambda"])
	if !isList {
		lambdas = slices.Repeat([]any{o.Number("lambda", 0.5, 0, 1)}, n.order)
	}
	if len(lambdas) != n.order {
		return fmt.Errorf("jm of order %d needs one lambda, or one for each order from the lowest, not %d", n.order, len(lambdas))
	}
	jm := make(jelinekMercer, n.order)
	for i, lambda := range lambdas {
		var ok bool
		if jm[i], ok = family.Within(lambda, 0, 1); !ok {
			return fmt.Errorf("a lambda of jm must be a number from 0 to 1, not %s", literal(lambda))
		}
	}
	n.formula = jm
	return o.Err()
}

// wittenBell counts each distinct follower once more, as an event that was new.
type wittenBell struct{}

func (wittenBell) terms(_ int, l *trie.Level) (discount, direct, weight float64) {
	scale := 1 / (float64(l.Sum) + float64(l.Distinct()))
	return 0, float64(l.Count) * scale, float64(l.Distinct()) * scale
}

func smoothWB(n *ngram, _ Spec) error {
	n.formula = wittenBell{}
	return nil
}

// smoothAbsolute takes one discount from every count of an order, by default
// the estimate of Ney, Essen and Kneser (1994).
func smoothAbsolute(n *ngram, spec Spec) error {
	o := spec.options()
	d := o.Positive("discount", 0.5, 1)
	var discounts kneserNey
	for depth := range n.order {
		discounts[depth] = [4]float64{0, d, d, d}
		if s := n.corpus.Stats(depth + 1).Raw; spec.Options["discount"] == nil && s[1] > 0 && s[2] > 0 {
			d := float64(s[1]) / float64(s[1]+2*s[2])
			discounts[depth] = [4]float64{0, d, d, d}
		}
	}
	n.formula = &discounts
	return o.Err()
}
