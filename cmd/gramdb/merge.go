package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
)

type merge struct {
	*app
	corpus, into string
	output       outputFlag
}

func (a *app) mergeCommand() *cobra.Command {
	m := &merge{app: a}
	cmd := &cobra.Command{
		Use:   "merge DB OTHER...",
		Short: "Add other stores' counts to this one",
		Long: `Add other stores' counts to this one, as if their text had been added.

Each corpus goes into the corpus of the same name, which is created if needed.
All are merged, or none. The other stores do not change; their saved models are
not copied.`,
		Example: `  gramdb merge all.db monday.db tuesday.db
  gramdb merge all.db crawl.db --corpus main --into web`,
		Args: expect(2, unlimited),
		RunE: m.run,
	}
	cmd.Flags().StringVar(&m.corpus, "corpus", "", "merge only the corpus of this `name` (default all)")
	cmd.Flags().StringVar(&m.into, "into", "", "merge into the corpus of this `name` (default the same name)")
	m.output.declare(cmd)
	return cmd
}

func (m *merge) run(cmd *cobra.Command, args []string) error {
	db, err := m.open(args[0], false)
	if err != nil {
		return err
	}
	var corpora []*store.Corpus
	for _, path := range args[1:] {
		chosen, err := m.choose(path)
		if err != nil {
			return err
		}
		for _, c := range chosen {
			if m.target(c) == c.Name() && sameFile(path, args[0]) {
				return fmt.Errorf("merging corpus %q of %s into itself would double its counts; name another store, or use --corpus and --into", c.Name(), path)
			}
		}
		corpora = append(corpora, chosen...)
	}
	changes, err := m.commit(cmd.Context(), db, corpora)
	if err != nil {
		return err
	}
	return m.report(&m.output, changes...)
}

func (m *merge) target(c *store.Corpus) string { return cmp.Or(m.into, c.Name()) }

// choose returns the corpora to take from a store.
func (m *merge) choose(path string) ([]*store.Corpus, error) {
	snapshot, err := m.snapshot(path)
	if err != nil {
		return nil, err
	}
	names := []string{m.corpus}
	if m.corpus == "" {
		if names, err = snapshot.Corpora(); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		m.status.notice(path + " has no corpus to merge")
	}
	corpora := make([]*store.Corpus, len(names))
	for i, name := range names {
		if corpora[i], err = snapshot.Corpus(name); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return corpora, nil
}

func (m *merge) commit(ctx context.Context, db *store.DB, corpora []*store.Corpus) ([]store.Change, error) {
	changes := make([]store.Change, len(corpora))
	return changes, db.Update(ctx, func(tx *store.Tx) (err error) {
		for i, c := range corpora {
			if changes[i], err = tx.Merge(ctx, c, m.target(c)); err != nil {
				return fmt.Errorf("%s: %w", c.Snapshot().DB().Dir(), err)
			}
		}
		return nil
	})
}
