package store

import (
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/gramdb/gramdb/store/internal/spill"
	"github.com/gramdb/gramdb/trie"
)

// Scratch returns a file for work that does not fit Options.Memory. It vanishes
// when it is closed or the process dies.
func (db *DB) Scratch() (*os.File, error) { return db.disk.Scratch() }

// Spill returns room for a [trie.Sorter] or other bulk work: so many bytes of
// memory, and past them a scratch file. The caller ends with release.
func (db *DB) Spill(memory int64) (_ trie.Spill, release func()) {
	space := spill.New(memory, db.disk.Scratch)
	return space, space.Close
}

// Checkpoint returns the path of a file in the store's folder, which may not exist
// yet, where the training of a model can keep its state. The store leaves alone
// that file and its draft, which has ".next" added.
func (db *DB) Checkpoint(model string) string { return db.disk.Checkpoint(xxhash.Sum64String(model)) }
