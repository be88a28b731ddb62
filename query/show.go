package query

import (
	"slices"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

var (
	statsTable   = table{columns: []string{"order", "ngrams", "total", "d1", "d2", "d3", "fallback"}}
	corporaTable = table{columns: []string{"corpus", "order", "tokenizer", "lowercase", "prose", "sentences", "tokens", "vocabulary"}, main: "corpus"}
	modelsTable  = table{columns: []string{"model", "kind", "definition"}, main: "model"}
	historyTable = table{columns: []string{"batch", "time", "action", "corpus", "source", "bytes", "sentences", "tokens", "hash"}}
	partsTable   = table{columns: []string{"model", "weight", "vocabulary"}}
)

func (r *run) show(q *syntax.Show, out *result) error {
	switch {
	case q.What == "STATS":
		return r.showStats(q, out)
	case q.Using != nil:
		return q.Using.Pos().Errorf("of the SHOW statements, only SHOW STATS takes USING")
	case q.Model != nil:
		return r.showModel(q, out)
	case q.What != "HISTORY" && q.In != nil:
		return q.In.Pos().Errorf("SHOW %s is of the whole store, and takes no IN", q.What).WithHint("select rows with WHERE")
	}
	v, err := r.snapshot()
	if err != nil {
		return err
	}
	switch q.What {
	case "CORPORA":
		return showCorpora(v, out)
	case "MODELS":
		return showModels(v, out)
	}
	corpus, err := r.name(q.In) // which may since have been dropped
	if err != nil {
		return err
	}
	if err := out.begin(&historyTable); err != nil {
		return err
	}
	found := false
	err = v.History(func(e store.Event) error {
		if corpus != "" && e.Corpus != corpus {
			return nil
		}
		found = true
		return out.row(e.Batch, e.Time, e.Action, e.Corpus, e.Source, e.Bytes, e.Sentences, e.Tokens, e.Hash)
	})
	if err == nil && !found && q.In != nil {
		_, err = r.corpus(q.In)
	}
	return err
}

// showStats gives the discounts of kn() over the corpus, or of the kn that USING names.
func (r *run) showStats(q *syntax.Show, out *result) error {
	c, order, err := r.statsOf(q.Scope)
	if err != nil {
		return err
	}
	if err := out.begin(&statsTable); err != nil {
		return err
	}
	for i, d := range models.Discounts(c, order) {
		if err := out.row(i+1, c.NGrams(i+1), c.Stats(i+1).Total, d.D1, d.D2, d.D3, d.Fallback); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) statsOf(scope syntax.Scope) (c *store.Corpus, order int, err error) {
	if scope.Using == nil {
		if c, err = r.corpus(scope.In); err != nil {
			return nil, 0, err
		}
		return c, c.Order(), nil
	}
	m, err := r.model(scope)
	if err != nil {
		return nil, 0, err
	}
	spec := m.Spec()
	if spec.Kind != "kn" {
		return nil, 0, scope.Using.Pos().Errorf("SHOW STATS gives the discounts of kn, not of %s", spec.Kind).WithHint("BACKOFF shows the workings of any model")
	}
	if c, err = r.view.Corpus(spec.Corpus); err != nil {
		return nil, 0, err
	}
	if given, ok := toFloat(fromCell(spec.Options["order"])); ok {
		return c, int(given), nil
	}
	return c, c.Order(), nil
}

func showCorpora(v *view, out *result) error {
	return eachName(v.Corpora, &corporaTable, out, func(name string) error {
		c, err := v.Corpus(name)
		if err != nil {
			return err
		}
		rules := c.Rules()
		return out.row(name, c.Order(), string(rules.Tokens), rules.Lowercase, rules.Prose, c.Sentences(), c.Tokens(), c.NGrams(1))
	})
}

func showModels(v *view, out *result) error {
	return eachName(v.Artefacts, &modelsTable, out, func(name string) error {
		spec, err := models.Describe(v.Snapshot, models.Named(name))
		if err != nil { // one such model must not hide the others
			return out.row(name, "broken", err.Error())
		}
		return out.row(name, spec.Kind, definition(spec))
	})
}

// definition spells out a built model, even a stored one.
func definition(spec models.Spec) string {
	spec.Name = ""
	return spec.String()
}

// eachName begins a table and has row give the row of each name in a list.
func eachName(list func() ([]string, error), t *table, out *result, row func(name string) error) error {
	names, err := list()
	if err == nil {
		err = out.begin(t)
	}
	for i := 0; err == nil && i < len(names); i++ {
		err = row(names[i])
	}
	return err
}

// showModel gives a row for each component of a mixture, and one for any other model.
func (r *run) showModel(q *syntax.Show, out *result) error {
	m, err := r.model(syntax.Scope{In: q.In, Using: q.Model})
	if err != nil {
		if fault, ok := err.(*Error); ok {
			fault.Suggest(q.Model.Pos().Text(), []string{"CORPORA", "MODELS", "HISTORY", "STATS"})
		}
		return err
	}
	if columns, _ := m.Parameters(); columns != nil {
		return showParameters(m, out)
	}
	if err := out.begin(&partsTable); err != nil {
		return err
	}
	spec := m.Spec()
	if len(spec.Parts) == 0 || len(spec.Weights) != len(spec.Parts) {
		return out.row(definition(spec), 1.0, m.Vocabulary().Size()+1)
	}
	for i, part := range spec.Parts {
		own := m
		if !borrowsWords(part) {
			if own, err = r.build(part); err != nil {
				return err
			}
		}
		if err := out.row(part.String(), spec.Weights[i], own.Vocabulary().Size()+1); err != nil {
			return err
		}
	}
	return nil
}

// borrowsWords reports whether a part has no vocabulary but its mixture's.
func borrowsWords(part models.Spec) bool {
	if part.Kind == "mix" {
		return !slices.ContainsFunc(part.Parts, func(p models.Spec) bool { return !borrowsWords(p) })
	}
	return part.Kind == "scores" && part.Corpus == ""
}

// showParameters is SHOW for a trained model.
func showParameters(m *models.Model, out *result) error {
	columns, rows := m.Parameters()
	if err := out.begin(&table{columns: columns}); err != nil {
		return err
	}
	for row := range rows {
		if err := out.row(row...); err != nil {
			return err
		}
	}
	return nil
}
