package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
)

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

// changeModel is add or remove where --corpus names a model.
func (u *update) changeModel(cmd *cobra.Command, db *store.DB, files []string) error {
	for _, flag := range []string{"once", "order", "tokens", "lowercase", "prose"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for a corpus, and %q is a model; leave it out", flag, u.corpus.name)
		}
	}
	sources, err := u.input.sources(files)
	if err != nil {
		return err
	}
	apply := models.Add
	if u.remove {
		apply = models.Remove
	}
	var change store.Change
	err = db.Update(cmd.Context(), func(tx *store.Tx) error {
		change, err = apply(cmd.Context(), tx, u.corpus.name, sources...)
		return err
	})
	if err != nil {
		return err
	}
	return u.report(&u.output, change)
}
