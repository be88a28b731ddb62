package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

var (
	trainTable    = table{columns: []string{"model", "sentences", "tokens"}}
	parseTable    = table{columns: []string{"tree", "log10"}}
	tagTable      = table{columns: []string{"position", "word", "tag", "prob", "sentence"}, main: "tag"}
	evaluateTable = table{columns: []string{"tokens", "accuracy", "precision", "recall", "f1"}, main: "f1"}
)

func (r *run) train(s *syntax.Train, out *result) error {
	t, err := r.training(s.Model)
	if err != nil {
		return err
	}
	if t.Name, err = r.name(s.Name); err != nil {
		return err
	}
	if t.On, err = r.sources(s.On, "ON"); err != nil {
		return err
	}
	if s.TunedOn != nil {
		if t.TunedOn, err = r.sources(s.TunedOn, "TUNED ON"); err != nil {
			return err
		}
	}
	r.outdate()
	change, err := models.Train(r.ctx, r.db, t)
	if err != nil {
		return err
	}
	if _, hides := r.variables[t.Name]; hides {
		r.variables[t.Name] = models.Named(t.Name)
	}
	if err := out.begin(&trainTable); err != nil {
		return err
	}
	return out.pass([]any{t.Name, change.Sentences, change.Tokens})
}

// training evaluates kind(option=value, ...).
func (r *run) training(e syntax.Expr) (t models.Training, _ error) {
	call, ok := e.(*syntax.Call)
	if !ok {
		return t, e.Pos().Errorf("TRAIN needs a kind of model and its options").WithHint("for example, hmm(word=1, tag=2)")
	}
	families := models.Families()
	options, ok := families[call.Func]
	switch _, counted := modelKinds()[call.Func]; {
	case counted:
		return t, e.Pos().Errorf("%s needs no training", call.Func).WithHint("ADD the text to a corpus, and write USING " + call.Func + "(...)")
	case !ok:
		return t, unknown(e.Pos(), "kind of trained model", call.Func, slices.Sorted(maps.Keys(families)))
	case len(call.Args) > 0:
		return t, call.Args[0].Pos().Errorf("%s takes only options, by name", call.Func).WithHint("HELP " + call.Func + " lists them")
	}
	spec := models.Spec{Kind: call.Func}
	if err := r.setOptions(&spec, call, options); err != nil {
		return t, err
	}
	t = models.Training{Kind: spec.Kind, Options: spec.Options, Tx: r.tx}
	if r.opts.NoFiles && t.ReadsFiles() {
		return t, e.Pos().Errorf("%w", ErrNoFiles)
	}
	return t, nil
}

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

// parse gives a row for each line. One that the grammar cannot derive has no tree.
func (r *run) parse(q *syntax.ParseText, out *result) error {
	s, err := r.scoring("PARSE", q.Text, q.Scope, false)
	if err != nil {
		return err
	}
	if _, _, err := s.model.Parse(r.ctx, ""); err != nil { // even an empty file needs a grammar
		return at(q.Using, err)
	}
	return s.byLine(out, &parseTable, func(line string) ([]any, error) {
		tree, log10, err := s.model.Parse(r.ctx, line)
		switch {
		case strings.TrimSpace(line) == "":
			return []any{nil, nil}, err
		case tree.Children == nil:
			return []any{nil, log10}, err
		}
		return []any{tree.String(), log10}, err
	})
}
