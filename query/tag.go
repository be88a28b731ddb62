package query

import (
	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

var (
	tagTable      = table{columns: []string{"position", "word", "tag", "prob", "sentence"}, main: "tag"}
	evaluateTable = table{columns: []string{"tokens", "accuracy", "precision", "recall", "f1"}, main: "f1"}
)

func (r *run) tag(q *syntax.Tag, out *result) error {
	sources, err := r.sources(q.Text, "TAG")
	if err != nil {
		return err
	}
	m, err := r.model(syntax.Scope{Using: q.Using})
	if err != nil {
		return err
	}
	if err := out.begin(&tagTable); err != nil {
		return err
	}
	sentence := 0
	return m.Tag(r.ctx, models.TagOptions{Greedy: q.Greedy, Probs: true}, sources, func(batch []models.Tagged, _ bool) error {
		for _, s := range batch {
			sentence++
			for i, word := range s.Words {
				if err := out.row(i+1, word, s.Tags[i], s.Probs[i], sentence); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *run) evaluate(q *syntax.Evaluate, out *result) error {
	sources, err := r.sources(q.On, "ON")
	if err != nil {
		return err
	}
	m, err := r.model(syntax.Scope{Using: q.Model})
	if err != nil {
		return err
	}
	if err := out.begin(&evaluateTable); err != nil {
		return err
	}
	e, err := m.Evaluate(r.ctx, models.TagOptions{Greedy: q.Greedy}, sources...)
	if err != nil {
		return err
	}
	return out.row(e.Tokens, e.Accuracy(), e.Precision(), e.Recall(), e.F1())
}
