package store

import "os"

// Scratch returns a file for work that does not fit Options.Memory. It vanishes
// when it is closed or the process dies.
func (db *DB) Scratch() (*os.File, error) { return db.disk.Scratch() }
