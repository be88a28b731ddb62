package store

import (
	"os"

	"github.com/cespare/xxhash/v2"
)

// Scratch returns a file for work that does not fit Options.Memory. It vanishes
// when it is closed or the process dies.
func (db *DB) Scratch() (*os.File, error) { return db.disk.Scratch() }

// Checkpoint returns the path of a file in the store's folder, which may not exist
// yet, where the training of a model can keep its state. The store leaves alone
// that file and its draft, which has ".next" added.
func (db *DB) Checkpoint(model string) string { return db.disk.Checkpoint(xxhash.Sum64String(model)) }
