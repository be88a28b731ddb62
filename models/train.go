package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A Training says what [Train] is to make, and from what.
type Training struct {
	Name    string
	Kind    string         // one of [Families]
	Options map[string]any // as in Spec
	On      []text.Source
	TunedOn []text.Source // held-out text, for the kinds that use it
	// Tx, if set, is the transaction to keep the model in. Otherwise Train
	// commits by itself, and holds the write lock only while it does.
	Tx *store.Tx
}

// ReadsFiles reports whether an option names a file that training will open.
func (t Training) ReadsFiles() bool {
	return slices.ContainsFunc(families()[t.Kind].Files, func(name string) bool { return t.Options[name] != nil })
}

// Train fits a model and keeps it in the store, in place of any other of its name,
// unless that would break a saved model. [Named] then stands for it. The Change
// gives how much it read.
//
// It reports to the store's Options.Progress, and changes nothing if it fails or is
// cancelled, though maxent and rnn leave a checkpoint from which the same call resumes.
func Train(ctx context.Context, db *store.DB, t Training) (store.Change, error) {
	f, err := t.family()
	if err == nil {
		err = t.checkName(db)
	}
	if err != nil {
		return store.Change{}, err
	}
	job := newJob(db, t.Kind, t.On)
	job.Values, job.HeldOut = maps.Clone(t.Options), t.TunedOn
	job.Checkpoint = db.Checkpoint(t.Name)
	m, err := f.Train(ctx, job)
	if err = cmp.Or(job.Err(), err, ctx.Err()); err != nil {
		return store.Change{}, err
	}
	a, err := pack(t.Name, job.Options, m)
	if err == nil && t.Tx != nil {
		err = put(ctx, t.Tx, a)
	} else if err == nil {
		err = db.Update(ctx, func(tx *store.Tx) error { return put(ctx, tx, a) })
	}
	if err != nil {
		return store.Change{}, err
	}
	os.Remove(job.Checkpoint)
	return store.Change{Corpus: t.Name, Sentences: job.Sentences, Tokens: job.Tokens}, nil
}

func (t Training) family() (family.Family, error) {
	all := families()
	f, ok := all[t.Kind]
	if !ok {
		return f, fmt.Errorf("%q is not a kind of model that is trained; those are %s", t.Kind, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	if len(t.TunedOn) > 0 && !f.Tunes {
		return f, fmt.Errorf("%s has nothing to tune on held-out text; leave out TUNED ON", t.Kind)
	}
	return f, Spec{Kind: t.Kind, Options: t.Options}.checkOptions(f.Options)
}

// checkName refuses now what the store would refuse after a long training.
func (t Training) checkName(db *store.DB) (err error) {
	var snapshot *store.Snapshot
	if t.Tx != nil {
		snapshot = t.Tx.Snapshot()
	} else if snapshot, err = db.Snapshot(); err != nil {
		return err
	}
	defer snapshot.Close()
	if t.Name == "" {
		return errors.New("a trained model needs a name")
	}
	if _, err := snapshot.Corpus(t.Name); err == nil {
		return fmt.Errorf("%q is the name of a corpus; choose another for the model", t.Name)
	}
	if _, err := snapshot.Table(t.Name); err == nil {
		return fmt.Errorf("%q is taken by an imported model; choose another name, or drop that model first", t.Name)
	}
	users, err := dependants(snapshot, t.Name)
	for _, user := range users {
		if cause := t.misfit(snapshot, user); cause != nil {
			return wouldBreak(t.Name, user.Name, cause)
		}
	}
	return err
}

// misfit finds what the kind and options alone show: that the new model cannot
// take the old one's place in s. The rest is found when it is kept.
func (t Training) misfit(snapshot *store.Snapshot, s Spec) error {
	if s.Name == t.Name {
		return nil
	}
	direct := slices.ContainsFunc(s.Parts, func(part Spec) bool { return part.Name == t.Name })
	if direct && s.Kind == "adapt" && t.Kind != "rnn" {
		return errors.New("only a trained rnn can adapt")
	}
	for _, part := range s.Parts {
		if err := t.misfit(snapshot, part); err != nil {
			return err
		}
		if !direct || part.Name != "" || len(part.Parts) > 0 || t.Kind != "rnn" && t.Kind != "maxent" {
			continue
		}
		options := Spec{Kind: t.Kind, Options: t.Options}.options()
		rules := options.Rules()
		if other, err := assemble(snapshot, part); err == nil && options.Err() == nil {
			if err := checkRules(Named(t.Name), rules, other); err != nil {
				return err
			}
		}
	}
	return nil
}

func newJob(db *store.DB, kind string, sources []text.Source) *family.Job {
	o := db.Options()
	job := &family.Job{Options: family.Options{Kind: kind}, Sources: sources, Memory: o.Memory,
		Threads: cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), Progress: o.Progress, Notice: o.Notice}
	if job.Progress == nil {
		job.Progress = func(string, float64) {}
	}
	if job.Notice == nil {
		job.Notice = func(string) {}
	}
	return job
}
