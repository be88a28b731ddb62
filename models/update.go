package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// Has reports whether name is that of a model in the store, and so not of a corpus.
func Has(snapshot *store.Snapshot, name string) (bool, error) {
	names, err := snapshot.Artefacts()
	return slices.Contains(names, name), err
}

// Add counts more text into a trained model, which is then exactly as if it had
// been trained on that too. A model that is not made of counts refuses.
func Add(ctx context.Context, tx *store.Tx, name string, sources ...text.Source) (store.Change, error) {
	return update(ctx, tx, name, 1, sources)
}

// Remove takes text back out of a trained model, exactly. It fails, and changes
// nothing, if a count would fall below zero.
func Remove(ctx context.Context, tx *store.Tx, name string, sources ...text.Source) (store.Change, error) {
	return update(ctx, tx, name, -1, sources)
}

func update(ctx context.Context, tx *store.Tx, name string, sign int64, sources []text.Source) (store.Change, error) {
	snapshot := tx.Snapshot()
	defer snapshot.Close()
	a, err := snapshot.Artefact(name)
	switch {
	case err != nil:
		return store.Change{}, err
	case a.Kind == specKind:
		return store.Change{}, fmt.Errorf("%q is the name of a model that is saved, and has no counts of its own; change a corpus that it uses", name)
	case !isFamily(a.Kind):
		return store.Change{}, fmt.Errorf("%q is the name of a model that has finished probabilities and no counts; put the text in a corpus, and mix the two", name)
	}
	options, m, err := unpack(a)
	if err != nil {
		return store.Change{}, err
	}
	counted, ok := m.(family.Updater)
	if !ok {
		return store.Change{}, fmt.Errorf("model %q was fitted by iteration, not by counting, so it cannot be updated exactly; TRAIN it again on all its text", name)
	}
	job := newJob(snapshot.DB(), a.Kind, sources)
	if m, err = counted.Update(ctx, job, sign); err == nil {
		a, err = pack(name, options, m)
	}
	if err == nil {
		err = tx.PutArtefact(ctx, a)
	}
	if err != nil {
		return store.Change{}, err
	}
	return store.Change{Corpus: name, Sentences: job.Sentences, Tokens: job.Tokens}, nil
}
