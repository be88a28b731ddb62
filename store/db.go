package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/gramdb/gramdb/store/internal/disk"
	"github.com/gramdb/gramdb/trie"
)

// The memory budget when none is given, and the least that is accepted.
const (
	DefaultMemory = 1 << 30
	MinMemory     = 16 << 20
)

// Options configure a DB. The zero value opens an existing store.
type Options struct {
	// Create lets the store be a missing path or an empty folder. Nothing is
	// written until the first commit.
	Create bool
	// Memory is how many bytes an operation may hold. To keep the garbage
	// collector within it too, see runtime/debug.SetMemoryLimit.
	Memory int64
	// Threads is how many cores an operation may use; by default all.
	Threads int
	// Notice, if set, hears what a user should know: a wait, a skipped file.
	Notice func(string)
	// Progress, if set, hears how far a long update has come: a stage's name,
	// and the share of it that is done, or -1 if that is not known.
	Progress func(stage string, done float64)
}

// A DB is an open store, safe for concurrent use. It holds no lock but during
// an update.
type DB struct {
	dir      string
	opts     Options
	disk     *disk.Store
	pageSize int
}

// Open opens the store in the folder dir.
func Open(dir string, opts Options) (*DB, error) {
	opts.Memory = cmp.Or(opts.Memory, DefaultMemory)
	opts.Threads = cmp.Or(opts.Threads, runtime.GOMAXPROCS(0))
	if opts.Memory < MinMemory {
		return nil, fmt.Errorf("a memory budget of %d bytes is too small; give at least %dM", opts.Memory, MinMemory>>20)
	}
	if opts.Threads < 0 {
		return nil, fmt.Errorf("cannot run on %d threads; give 1 or more", opts.Threads)
	}
	// Each thread has buffers of its own, which must fit the budget too.
	opts.Threads = min(opts.Threads, int(opts.Memory>>22))
	if opts.Notice == nil {
		opts.Notice = func(string) {}
	}
	if opts.Progress == nil {
		opts.Progress = func(string, float64) {}
	}
	d, err := disk.Open(dir, disk.Options{Create: opts.Create, Memory: opts.Memory, Notice: opts.Notice})
	if err != nil {
		return nil, err
	}
	return &DB{dir: dir, opts: opts, disk: d, pageSize: trie.DefaultPageSize}, nil
}

// Close releases the store. Open snapshots stay valid until they are closed.
func (db *DB) Close() error { return db.disk.Close() }

// Dir returns the store's folder, as it was given to Open.
func (db *DB) Dir() string { return db.dir }

// Options returns the options in force, with the defaults filled in.
func (db *DB) Options() Options { return db.opts }

// Snapshot returns the newest committed state. The caller closes it.
func (db *DB) Snapshot() (*Snapshot, error) {
	view, err := db.disk.View()
	if err != nil {
		return nil, err
	}
	return db.newSnapshot(view), nil
}

// Update runs change in a transaction, and commits unless it returns an error.
func (db *DB) Update(ctx context.Context, change func(*Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// Compact gives back all the space that updates have left unused. Afterwards no
// file of the store holds anything that was removed.
func (db *DB) Compact(ctx context.Context) error { return db.disk.Compact(ctx) }

// Restore fills an empty store from what [Snapshot.Backup] wrote, if that is
// intact and passes [Snapshot.Check].
func (db *DB) Restore(ctx context.Context, r io.Reader) error {
	return db.disk.Restore(ctx, r, func(view *disk.View) error { return db.newSnapshot(view).Check(ctx) })
}
