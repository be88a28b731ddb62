package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gramdb/gramdb/trie"
)

// A rule is like a formula, but depends on more than one level's counts. It is
// asked about unseen contexts too, from the longest down, and a weight of 0 ends
// the path.
type rule interface {
	terms(context []Word, longest bool, level *trie.Level) (discount, direct, weight float64)
}

// A rulePredictor also reports a rule's failure to read the store.
type rulePredictor struct{ *ngramPredictor }

func (p rulePredictor) Predict(ctx context.Context, words []Word, out []Prediction) error {
	return cmp.Or(p.ngramPredictor.Predict(ctx, words, out), p.err())
}

// predictByRule scores the last of words from the levels of its path.
func (n *ngram) predictByRule(levels []trie.Level, words []Word) Prediction {
	history := n.context(words[:len(words)-1])
	p, scale := Prediction{Order: 1}, 1.0
	for depth := len(history); depth >= 0 && scale != 0; depth-- {
		level := levelAt(levels, depth)
		_, direct, weight := n.rule.terms(history[len(history)-depth:], depth == len(history), level)
		p.Prob, scale = p.Prob+scale*direct, scale*weight
		if direct > 0 {
			p.Order = uint8(depth + 1)
		}
	}
	p.Prob += scale * n.uniform
	p.Reach = n.reach(p.Order)
	return p
}

var unseen trie.Level

func levelAt(levels []trie.Level, depth int) *trie.Level {
	if depth < len(levels) {
		return &levels[depth]
	}
	return &unseen
}

// addK adds to the count of every word after the longest context.
type addK struct{ added float64 } // to all the words together

func (a addK) terms(_ []Word, longest bool, l *trie.Level) (discount, direct, weight float64) {
	if !longest {
		return 0, 0, 1
	}
	total := float64(l.Sum) + a.added
	return 0, float64(l.Count) / total, a.added / total
}

func smoothAddK(n *ngram, spec Spec) error {
	o := spec.options()
	n.rule, n.minds = addK{o.Positive("k", 1, 1e18) * float64(n.corpus.Size())}, true
	return o.Err()
}

// stupid is the backoff of Brants et al. (2007). An unknown word backs off once
// more, to a count of 1.
type stupid struct{ alpha float64 }

func (s stupid) terms(context []Word, _ bool, l *trie.Level) (discount, direct, weight float64) {
	switch {
	case l.Count > 0:
		return 0, float64(l.Count) / float64(l.Sum), 0
	case len(context) == 0:
		return 0, s.alpha / float64(l.Sum), 0
	}
	return 0, 0, s.alpha
}

func smoothStupid(n *ngram, spec Spec) error {
	if n.corpus.Tokens() == 0 {
		return fmt.Errorf("stupid backs off to the counts of single words, and corpus %q has none; import them, or use wb or kn", n.corpus.Name())
	}
	o := spec.options()
	n.rule, n.minds = stupid{o.Positive("alpha", 0.4, 1)}, true
	return o.Err()
}
