package store

// Shrink gives a DB pages and a budget far below the usual limits, so that small
// tests split pages, spill and merge runs.
func (db *DB) Shrink(pageSize int, memory int64) { db.pageSize, db.opts.Memory = pageSize, memory }
