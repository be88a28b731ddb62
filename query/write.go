package query

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var changeTable = table{columns: []string{"corpus", "sentences", "tokens"}}

// write makes a change in the open transaction, or else in one of its own.
func (r *run) write(change func(*store.Tx) error) error {
	r.outdate()
	if r.tx != nil {
		return change(r.tx)
	}
	return r.db.Update(r.ctx, change)
}

// outdate drops the snapshot before a change, which would otherwise have to keep
// what it replaces.
func (r *run) outdate() {
	r.letGo()
	r.Release()
}

func (r *run) add(s *syntax.Add, out *result) error {
	add := r.db.Add // which reads the text before it waits for its turn
	if r.tx != nil {
		add = r.tx.Add
	}
	return r.changeText(r.orModel(add, models.Add), "ADD", s.Text, s.To, store.Update{Once: s.Once}, out)
}

func (r *run) remove(s *syntax.Remove, out *result) error {
	remove := r.db.Remove
	if r.tx != nil {
		remove = r.tx.Remove
	}
	return r.changeText(r.orModel(remove, models.Remove), "REMOVE", s.Text, s.From, store.Update{Once: s.Once, Force: s.Force}, out)
}

type updater func(context.Context, store.Update, ...text.Source) (store.Change, error)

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

func (r *run) changeText(update updater, what string, operand syntax.Text, corpus syntax.Name, u store.Update, out *result) error {
	sources, err := r.sources(operand, what)
	if err != nil {
		return err
	}
	if u.Once && sources[0].IsString() {
		return operand.Pos().Errorf("ONCE needs a FILE, since the history keeps no trace of a string's content")
	}
	if u.Corpus, err = r.corpusName(corpus); err != nil {
		return err
	}
	r.outdate()
	change, err := update(r.ctx, u, sources...)
	if _, missing := errors.AsType[*store.NotFoundError](err); missing {
		return at(corpus, err)
	} else if err != nil {
		return at(operand, err)
	}
	return r.report(change, out)
}

// report gives the row of a change, even if the context has since been cancelled.
func (r *run) report(change store.Change, out *result) error {
	if change.Created {
		notice := fmt.Sprintf("created corpus %q (%v)", change.Corpus, change.Settings)
		if len(change.First) > 0 {
			notice += "; its first tokens are: " + strings.Join(change.First, " ")
		}
		r.opts.Notice(notice)
	}
	if err := out.begin(&changeTable); err != nil {
		return err
	}
	return out.pass([]any{change.Corpus, change.Sentences, change.Tokens})
}

func (r *run) merge(s *syntax.Merge, out *result) error {
	from, err := r.name(s.From)
	if err != nil {
		return err
	}
	into, err := r.name(s.Into)
	if err != nil {
		return err
	}
	var change store.Change
	err = r.write(func(tx *store.Tx) error {
		state := tx.Snapshot()
		defer state.Close()
		c, err := state.Corpus(from)
		if err != nil {
			return at(s.From, err)
		}
		change, err = tx.Merge(r.ctx, c, into)
		return err
	})
	if err != nil {
		return err
	}
	return r.report(change, out)
}

func (r *run) create(s *syntax.Create) error {
	name, err := r.name(s.Corpus)
	if err != nil {
		return err
	}
	var settings store.Settings
	err = r.options(s.Options, option{"order", &settings.Order}, option{"tokens", (*string)(&settings.Tokens)},
		option{"lowercase", &settings.Lowercase}, option{"prose", &settings.Prose})
	if err != nil {
		return err
	}
	return at(s.Corpus, r.write(func(tx *store.Tx) error { return tx.Create(r.ctx, name, settings) }))
}

func (r *run) drop(s *syntax.Drop) error {
	name, err := r.name(s.Name)
	if err != nil {
		return err
	}
	return at(s.Name, r.write(func(tx *store.Tx) error {
		if s.What == "MODEL" {
			return tx.DropArtefact(r.ctx, name)
		}
		return tx.Drop(r.ctx, name)
	}))
}

func (r *run) save(s *syntax.Save) error {
	name, err := r.name(s.Model)
	if err != nil {
		return err
	}
	v, ok := r.variables[name]
	if !ok {
		return s.Model.Pos().Errorf("there is no variable named %q", name).
			WithHint("name the model first: LET "+name+" = kn()").Suggest(name, r.names())
	}
	spec, err := toSpec(s.Model, v)
	if err != nil {
		return err
	}
	err = r.write(func(tx *store.Tx) error { return models.Save(r.ctx, tx, name, over(r.defaultCorpus, spec)) })
	if err == nil && mentions(spec, name) {
		r.variables[name] = models.Named(name) // it was made of the model that it has now replaced
	}
	return at(s.Model, err)
}

func (r *run) transaction(s *syntax.Transaction) (err error) {
	switch {
	case s.Action == "BEGIN" && r.tx != nil:
		return s.Pos().Errorf("a transaction is open already").WithHint("end it with COMMIT or ROLLBACK")
	case s.Action != "BEGIN" && r.tx == nil:
		return s.Pos().Errorf("no transaction is open").WithHint("start one with BEGIN; without one, each statement commits by itself")
	}
	r.outdate()
	switch s.Action {
	case "BEGIN":
		r.tx, err = r.db.Begin(r.ctx)
		r.begun = s.Pos()
		return err
	case "COMMIT":
		if err = r.tx.Commit(r.ctx); err != nil {
			err = s.Pos().Errorf("%w", err).WithHint("the transaction has ended; SHOW HISTORY lists what the store holds")
		}
	}
	r.rollback() // which does nothing to a committed transaction but forget it
	return err
}
