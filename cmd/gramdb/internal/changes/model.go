package changes

import (
	"context"
	"fmt"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// IsModel reports whether the name to be changed is that of a model, and refuses
// what does not suit it. given says whether the user set an option, and dashes
// is what the user writes before one.
func IsModel(db *store.DB, name, format string, given func(option string) bool, dashes string) (bool, error) {
	is, err := hasModel(db, name)
	if err == nil && !is && strings.EqualFold(format, "conll") {
		err = fmt.Errorf("the format conll is for a tagger, not a corpus; name a trained hmm with %scorpus", dashes)
	}
	for _, option := range []string{"once", "order", "tokens", "lowercase", "prose"} {
		if is && given(option) {
			return true, fmt.Errorf("%s%s is for a corpus, and %q is a model; leave it out", dashes, option, name)
		}
	}
	return is, err
}

func hasModel(db *store.DB, name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	snapshot, err := db.Snapshot()
	if err != nil {
		return false, err
	}
	defer snapshot.Close()
	return models.Has(snapshot, name)
}

// A Text is an addition or a removal.
type Text struct {
	store.Update
	Remove  bool
	OfModel bool // Corpus names a model
	Sources []text.Source
}

// In makes the change in a transaction.
func (t Text) In(ctx context.Context, tx *store.Tx) (store.Change, error) {
	switch {
	case t.OfModel && t.Remove:
		return models.Remove(ctx, tx, t.Corpus, t.Sources...)
	case t.OfModel:
		return models.Add(ctx, tx, t.Corpus, t.Sources...)
	case t.Remove:
		return tx.Remove(ctx, t.Update, t.Sources...)
	}
	return tx.Add(ctx, t.Update, t.Sources...)
}

// Commit makes the change by itself.
func (t Text) Commit(ctx context.Context, db *store.DB) (change store.Change, err error) {
	switch {
	case t.OfModel:
		err = db.Update(ctx, func(tx *store.Tx) error {
			change, err = t.In(ctx, tx)
			return err
		})
		return change, err
	case t.Remove:
		return db.Remove(ctx, t.Update, t.Sources...)
	}
	return db.Add(ctx, t.Update, t.Sources...)
}
