package models

import (
	"cmp"
	"fmt"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/trie"
)

// BackoffForm returns the model as package models/arpa reads it out, or the
// reason why listed n-grams and backoff weights cannot express it.
func (m *Model) BackoffForm() (backoff.Form, error) {
	if err := m.snapshot.Err(); err != nil {
		return nil, err
	}
	reason := "its probabilities are not those of listed n-grams"
	switch e := m.estimator.(type) {
	case *imported:
		reader := func() backoff.Reader { return importedReader{e, e.Predictor()} }
		return backoff.Form{{NewReader: reader, Corpus: e.Corpus, Order: e.Order(), Share: 1}}, nil
	case *ngram:
		switch {
		case !m.Normalised():
			reason = "its scores are not probabilities, and it charges for contexts that were never seen"
		case e.minds && e.order > 1:
			reason = "it gives unlisted words equal shares, whatever a shorter context says of them"
		default:
			reader := func() backoff.Reader { return &ngramReader{ngram: e} }
			return backoff.Form{{NewReader: reader, Corpus: e.corpus, Order: e.order, Share: 1, ListsAll: e.rule == nil}}, nil
		}
	case *mixture:
		if !e.bySentence {
			return e.backoffForm()
		}
		reason = "its weights depend on the whole sentence so far"
	default:
		if e.Order() == 0 {
			reason = "it looks back without limit"
		}
	}
	return nil, fmt.Errorf("%v has no backoff form, because %s; use kn, katz, wb, absolute, jm, mle, an imported model or a mixture of them", m.spec, reason)
}

func (m *mixture) backoffForm() (form backoff.Form, _ error) {
	for i, c := range m.components {
		parts, err := c.BackoffForm()
		if err != nil {
			return nil, err
		}
		for _, p := range parts {
			if p.Share *= m.prior[i]; c.numbers != nil {
				own, scale := make([]Word, len(c.numbers)), make([]float64, len(c.numbers))
				for word, inner := range c.numbers {
					if own[word], scale[word] = inner, 1; p.Own != nil {
						own[word], scale[word] = p.Own[inner], p.Scale[inner]
					}
					if inner == Unknown {
						scale[word] *= c.unknownShare
					}
				}
				p.Own, p.Scale = own, scale
			}
			form = append(form, p)
		}
	}
	return form, nil
}

type ngramReader struct {
	*ngram
	level trie.Level
}

func (n *ngramReader) Rows(rows []backoff.Row, at *trie.Cursor, context []Word) ([]backoff.Row, float64, error) {
	var sum uint64
	var spectrum [4]uint64
	first, depth := len(rows), len(context)
	for word, counts := range at.Followers(0) {
		count := n.countAt(context, counts)
		sum += count
		spectrum[min(count, 3)]++
		if count > 0 {
			rows = append(rows, backoff.Row{Word: word, Count: counts.Raw, Adjusted: count})
		}
	}
	level := &n.level
	level.Totals = trie.Totals{Sum: sum, N1: spectrum[1], N2: spectrum[2], N3: spectrum[3]}
	terms := func(count uint64) (direct, weight float64) {
		level.Count = count
		if _, direct, weight = n.termsAt(context, depth, level); depth == 0 {
			return direct + weight*n.uniform, 0
		}
		return direct, weight
	}
	direct, weight := terms(0)
	others, kept := direct+weight, rows[:first]
	for _, r := range rows[first:] {
		if r.Adjusted != level.Count {
			direct, weight = terms(r.Adjusted)
		}
		if r.Direct, r.Weight = direct, weight; direct > 0 || n.rule == nil {
			kept = append(kept, r)
		}
	}
	return kept, others, cmp.Or(at.Err(), n.err())
}

// Chance is the relative frequency. The chain rule would go through lower orders,
// which in Kneser-Ney are no estimate of it.
func (n *ngramReader) Chance(at *trie.Cursor, context []Word) (float64, error) {
	raw, _ := at.Totals()
	return float64(raw.Sum) / float64(max(n.corpus.Tokens(), n.corpus.Stats(len(context)+1).Total)), at.Err()
}
