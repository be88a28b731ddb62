package models

import (
	"context"
	"slices"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// An imported model has finished probabilities, from an ARPA file. A word has
// that of the longest n-gram listed, times the backoffs of all longer contexts.
type imported struct {
	*store.Corpus // the table
	header        backoff.Header
	paths         *ngram // walks the table, and leaves the scoring to this
}

// buildImported takes the table's name from spec.Corpus, which an alias keeps.
func buildImported(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	table, err := snapshot.Table(spec.Corpus)
	if err != nil {
		return nil, err
	}
	// Models of one table must have equal Vocabularies, or mixtures would join them.
	m, err := store.Memo(table, (*imported)(nil), func() (*imported, error) {
		a, err := snapshot.Artefact(spec.Corpus)
		m := &imported{Corpus: table, header: a.Data}
		m.paths = &ngram{imported: m, corpus: table, order: table.Order()}
		return m, err
	})
	if err != nil {
		return nil, err
	}
	return newModel(snapshot, spec, m), nil
}

func (m *imported) Vocabulary() Vocabulary      { return m }
func (m *imported) HasUnknown() (bool, error)   { return m.header.HasUnknown(), nil }
func (m *imported) Predictor() family.Predictor { return m.paths.Predictor() }

func (m *imported) weight(code uint64) float64 {
	if code == 0 {
		return 1
	}
	return backoff.Power(m.header.Backoff(code))
}

func probability(code uint64) float64 { return backoff.Power(backoff.Value(code)) }

// predict scores a word from the levels of its path, whose sums are backoffs.
func (m *imported) predict(levels []trie.Level) Prediction {
	// A file need not list an n-gram's context, so any word may matter later.
	p := Prediction{Prob: 1, Order: 1, Reach: uint8(m.Order() - 1)}
	depth := len(levels) - 1
	for ; depth >= 0 && levels[depth].Count == 0; depth-- {
		p.Prob *= m.weight(levels[depth].Sum)
	}
	if depth >= 0 {
		p.Prob, p.Order = p.Prob*probability(levels[depth].Count), uint8(depth+1)
	}
	return p
}

func (m *imported) Explain(_ context.Context, history []Word, word Word) (path []Term, _ error) {
	history = m.paths.context(history)
	cursor := m.Cursor()
	for depth := range len(history) + 1 {
		t := Term{Order: depth + 1, Weight: 1}
		if cursor.Seek(history[len(history)-depth:]) {
			if code := cursor.Follower(word).Raw; code > 0 {
				path, t.Direct, t.Weight = path[:0], probability(code), 0
			} else {
				t.Weight = m.weight(cursor.Follower(Begin).Raw)
			}
		}
		if t.Prob = t.Direct; len(path) > 0 {
			t.Prob = t.Weight * path[len(path)-1].Prob
		}
		path = append(path, t)
	}
	slices.Reverse(path)
	return path, cursor.Err()
}

// Rows is a backoff.Reader's. Every word is a unigram, so the root has no others.
func (m *imported) Rows(rows []backoff.Row, at *trie.Cursor, _ []Word) ([]backoff.Row, float64, error) {
	weight := 1.0
	for word, counts := range at.Followers(0) {
		if word == Begin {
			weight = m.weight(counts.Raw)
		} else {
			rows = append(rows, backoff.Row{Word: word, Direct: probability(counts.Raw)})
		}
	}
	return rows, weight, at.Err()
}

type importedReader struct {
	*imported
	predictor family.Predictor
}

// Chance is by the chain rule, and takes <s> to be as likely as </s>.
func (r importedReader) Chance(_ *trie.Cursor, history []Word) (float64, error) {
	var out [trie.MaxOrder + 2]Prediction
	words := append(append(make([]Word, 0, len(out)), None, End, None), history...)
	if err := r.predictor.Predict(context.Background(), words, out[:len(words)]); err != nil {
		return 0, err
	}
	chance := 1.0
	for i, word := range history {
		if word == Begin {
			chance *= out[1].Prob
		} else {
			chance *= out[3+i].Prob
		}
	}
	return chance, nil
}
