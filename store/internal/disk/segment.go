package disk

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// In a segment, a key is a big-endian id, and its value is the page followed by
// a little-endian CRC-32C of the key and the page. Under freedID is the list of
// the ids that were freed when the segment was written, here or in older
// segments: ascending, as uvarint differences.
const (
	freedID   = math.MaxUint64
	keySize   = 8
	crcSize   = 4
	blockSize = 2 << 10 // of a table; each Get checksums one
)

// A segment is a write-once Badger directory holding pages first <= id < end.
// The states that use it share one open copy.
type segment struct {
	name       string
	first, end uint64
	files      []file

	cache []atomic.Pointer[page] // direct-mapped; its length is a power of two

	path    string
	copyDir string // a private copy to delete on closing, if any
	db      *badger.DB
	txn     *badger.Txn // read-only, and so safe to share
	pages   int64       // dead or alive
	refs    atomic.Int64
	misses  atomic.Int64
	damaged atomic.Bool
	ahead   readAhead
}

type page struct {
	id   uint64
	data []byte
}

// badgerOptions turns off everything that a write-once directory does not need.
func badgerOptions(dir string) badger.Options {
	opts := badger.DefaultOptions(dir)
	opts.Logger = nil
	opts.MetricsEnabled = false
	opts.DetectConflicts = false
	opts.BypassLockGuard = true // nobody reads a segment while it is written; see pin
	opts.NumCompactors = 0
	opts.MemTableSize = 512 // never used, but it sizes a histogram that is searched for each value
	opts.ValueThreshold = 1 // only values in the log are read without a copy
	opts.ValueLogFileSize = 1 << 20
	opts.Compression = options.None
	opts.BlockCacheSize = 0
	opts.BlockSize = blockSize
	opts.BloomFalsePositive = 0
	opts.ChecksumVerificationMode = options.OnBlockRead
	return opts
}

// open verifies and opens the segment in the store at dir, with one reference.
// If thorough, reads also verify Badger's own framing around each value.
func (g *segment) open(dir string, thorough bool) error {
	g.path = filepath.Join(dir, g.name)
	unpin, err := pin(g.path, false)
	if errors.Is(err, os.ErrNotExist) {
		return corrupt(g.path, "the folder is missing")
	} else if err != nil {
		return err
	}
	defer unpin()
	for _, f := range g.files {
		if err := f.verify(g.path); err != nil {
			return err
		}
	}
	opts := badgerOptions(g.path).WithReadOnly(true).WithVerifyValueChecksum(thorough)
	if openCopies {
		if g.copyDir, err = os.MkdirTemp("", "gramdb-"); err != nil {
			return err
		}
		err = os.CopyFS(g.copyDir, os.DirFS(g.path))
		opts = opts.WithDir(g.copyDir).WithValueDir(g.copyDir).WithReadOnly(false)
	}
	if err == nil {
		err = shielded(func() (err error) {
			g.db, err = badger.OpenManaged(opts)
			return err
		})
	}
	if err != nil {
		os.RemoveAll(g.copyDir)
		return fmt.Errorf("cannot open %s: %w", g.path, err)
	}
	g.txn = g.db.NewTransactionAt(math.MaxUint64, false)
	g.pages = -1 // one key is not a page
	for _, table := range g.db.Tables() {
		g.pages += int64(table.KeyCount)
	}
	g.cache = make([]atomic.Pointer[page], cacheSlots(g.end-g.first, g.pages))
	g.refs.Store(1)
	return nil
}

// retain adds a reference, unless the last one is already gone.
func (g *segment) retain() bool {
	for n := g.refs.Load(); n > 0; n = g.refs.Load() {
		if g.refs.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// release drops a reference. Nothing was written, so closing has nothing to report.
func (g *segment) release() {
	if g.refs.Add(-1) > 0 {
		return
	}
	shut := func() {
		g.db.Close()
		os.RemoveAll(g.copyDir)
	}
	if g.damaged.Load() {
		go shut() // a failed read can leave Badger holding a lock that Close waits for
	} else {
		shut()
	}
}
