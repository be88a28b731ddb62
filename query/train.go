package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var trainTable = table{columns: []string{"model", "sentences", "tokens"}}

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
	switch _, counted := models.Kinds()[call.Func]; {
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

// orModel makes ADD or REMOVE change a model if the name is that of one.
func (r *run) orModel(ofCorpus updater, ofModel func(context.Context, *store.Tx, string, ...text.Source) (store.Change, error)) updater {
	return func(ctx context.Context, u store.Update, sources ...text.Source) (change store.Change, _ error) {
		v, err := r.snapshot()
		if err != nil {
			return change, err
		}
		isModel, err := models.Has(v.Snapshot, u.Corpus)
		switch r.outdate(); {
		case err != nil:
			return change, err
		case !isModel:
			return ofCorpus(ctx, u, sources...)
		case u.Once:
			return change, errors.New("ONCE needs a corpus, since a model keeps no history of its files")
		}
		err = r.write(func(tx *store.Tx) error {
			change, err = ofModel(ctx, tx, u.Corpus, sources...)
			return err
		})
		return change, err
	}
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
