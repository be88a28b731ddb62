package store

import (
	"context"

	"github.com/gramdb/gramdb/store/internal/disk"
	"github.com/gramdb/gramdb/trie/paged"
)

// A Tx is a series of changes that others see all at once, or never. A change
// that fails leaves the Tx as it was. Other writers wait until it ends. It is
// for one goroutine at a time.
type Tx struct {
	db      *DB
	disk    *disk.Tx
	catalog catalog
	changed bool
	// replaced is what the last change replaced, if that was PutArtefact.
	replaced version
}

// Begin waits for its turn to write, and starts from the newest commit.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	d, err := db.disk.Begin(ctx)
	if err != nil {
		return nil, err
	}
	view := d.View()
	defer view.Close()
	return &Tx{db: db, disk: d, catalog: catalog{paged.Map{Pages: d, Index: view.Root()}, map[string][]byte{}}}, nil
}

// Snapshot returns the state with the changes so far. The caller closes it.
func (tx *Tx) Snapshot() *Snapshot { return tx.db.newSnapshot(tx.disk.View()) }

// Commit makes the changes durable and visible, and ends the Tx.
func (tx *Tx) Commit(ctx context.Context) error {
	if !tx.changed {
		view := tx.disk.View() // closed already if the Tx has ended
		defer view.Close()
		defer tx.Rollback()
		return view.Err()
	}
	return tx.disk.Commit(ctx)
}

// Rollback ends the Tx and drops its changes. After Commit it does nothing.
func (tx *Tx) Rollback() { tx.disk.Rollback() }

// statement runs one change, and keeps all of it or none.
func (tx *Tx) statement(ctx context.Context, change func() error) error {
	defer clear(tx.catalog.edits)
	err := change()
	if err != nil || len(tx.catalog.edits) == 0 {
		tx.disk.Undo()
		return err
	}
	root, err := tx.catalog.write(tx.disk, tx.db.pageSize)
	if err != nil {
		tx.disk.Undo()
		return err
	}
	if err := tx.disk.Step(ctx, root); err != nil {
		return err
	}
	tx.catalog.Index, tx.changed, tx.replaced = root, true, version{}
	return nil
}
