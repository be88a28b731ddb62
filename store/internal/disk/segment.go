package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"strings"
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
	refs    atomic.Int64
	damaged atomic.Bool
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
	opts.MemTableSize = 64 << 10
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
	g.cache = make([]atomic.Pointer[page], cacheSlots(g.end-g.first, g.keys()))
	g.refs.Store(1)
	return nil
}

// cacheSlots gives each id its own slot, unless the ids are many or sparse.
func cacheSlots(ids uint64, pages int64) int {
	slots := min(ids, max(8*uint64(pages), 1<<16), 1<<20)
	return 1 << bits.Len64(max(slots, 1)-1)
}

// keys counts the pages, dead or alive, and the list of freed ids.
func (g *segment) keys() (n int64) {
	for _, table := range g.db.Tables() {
		n += int64(table.KeyCount)
	}
	return n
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

// load reads a page and caches it.
func (g *segment) load(id uint64) ([]byte, error) {
	if !g.retain() {
		return nil, ErrClosed
	}
	defer g.release()
	data, err := g.read(id)
	if err == nil {
		g.slot(id).Store(&page{id, data})
	}
	return data, err
}

func (g *segment) slot(id uint64) *atomic.Pointer[page] {
	return &g.cache[id&uint64(len(g.cache)-1)]
}

// read fetches and verifies a page, bypassing the cache.
func (g *segment) read(id uint64) (data []byte, err error) {
	suspect := ".sst"
	err = shielded(func() error {
		item, err := g.txn.Get(binary.BigEndian.AppendUint64(make([]byte, 0, keySize), id))
		if err == nil {
			suspect = ".vlog"
			data, err = pageOf(item)
		}
		return err
	})
	if err != nil {
		return nil, g.damage(suspect, fmt.Errorf("page %d: %w", id, err))
	}
	return data, nil
}

// pageOf verifies a value. Badger reports a failed read as an empty one.
func pageOf(item *badger.Item) (data []byte, err error) {
	err = item.Value(func(value []byte) error {
		n := len(value) - crcSize
		if n < 0 || checksum(checksum(0, item.Key()), value[:n]) != binary.LittleEndian.Uint32(value[n:]) {
			return errors.New("its checksum does not match")
		}
		data = value[:n:n]
		return nil
	})
	return data, err
}

// damage reports a failed read, naming the file if only one has that extension.
func (g *segment) damage(ext string, cause error) error {
	g.damaged.Store(true)
	name := ""
	for _, f := range g.files {
		if strings.HasSuffix(f.name, ext) {
			if name != "" {
				name = "*" + ext
				break
			}
			name = f.name
		}
	}
	line, _, _ := strings.Cut(cause.Error(), "\n") // Badger appends stack traces
	return corrupt(filepath.Join(g.path, name), "%s", line)
}

// scan calls visit for each page in order, with a function that reads it.
func (g *segment) scan(visit func(id uint64, read func() ([]byte, error)) error) error {
	var it *badger.Iterator
	step := func() error { it.Next(); return nil }
	read := func() (data []byte, err error) {
		if err := shielded(func() error { data, err = pageOf(it.Item()); return err }); err != nil {
			return nil, g.damage(".vlog", fmt.Errorf("page %d: %w", binary.BigEndian.Uint64(it.Item().Key()), err))
		}
		return data, nil
	}
	err := shielded(func() error {
		it = g.txn.NewIterator(badger.IteratorOptions{})
		it.Rewind()
		return nil
	})
	if it != nil {
		defer it.Close()
	}
	// An iterator stops or skips without a word at a damaged block, so count.
	missing := g.keys()
	for ; err == nil && it.Valid(); err = shielded(step) {
		missing--
		if id := binary.BigEndian.Uint64(it.Item().Key()); id != freedID {
			if err := visit(id, read); err != nil {
				return err
			}
		}
	}
	if err == nil && missing != 0 {
		err = fmt.Errorf("%d pages cannot be found", missing)
	}
	if err != nil {
		return g.damage(".sst", err)
	}
	return nil
}

// appendFreed appends the ids that the segment records as freed.
func (g *segment) appendFreed(ids []uint64) ([]uint64, error) {
	list, err := g.read(freedID)
	id := uint64(0)
	for d := (decoder{rest: list}); len(d.rest) > 0; {
		id += d.number()
		ids = append(ids, id)
	}
	return ids, err
}
