package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/gramdb/gramdb/store/internal/varint"
)

// cacheSlots gives each id its own slot, unless the ids are many or sparse.
func cacheSlots(ids uint64, pages int64) int {
	slots := min(ids, max(8*uint64(pages), 1<<16), 1<<20)
	return 1 << bits.Len64(max(slots, 1)-1)
}

// load reads a page and caches it.
func (g *segment) load(id uint64) ([]byte, error) {
	if !g.retain() {
		return nil, ErrClosed
	}
	defer g.release()
	misses := g.misses.Add(1)
	if misses == 1 {
		g.findFirstLog()
	} else if misses > pointReads {
		g.ahead.widen()
	}
	if misses > max(g.pages/16, pointReads) && g.end-g.first <= uint64(len(g.cache)) {
		g.loadNeighbours(id)
		if p := g.slot(id).Load(); p != nil && p.id == id {
			return p.data, nil
		}
	}
	data, err := g.read(id)
	if err == nil {
		g.slot(id).Store(&page{id, data})
	}
	return data, err
}

// findFirstLog shows the read-ahead all of the first log, by way of its first
// value. That lies beside the header, which opening has read already.
func (g *segment) findFirstLog() {
	g.scanRange(0, freedID, func(_ uint64, read func() ([]byte, error)) error {
		read()
		return io.EOF
	})
}

// loadNeighbours caches about 16 pages around id, at a fraction of the cost of a
// Get each. It is for readers that seem to want much of a segment whose pages
// all fit in the cache. Damage is left for whoever asks for the damaged page.
func (g *segment) loadNeighbours(id uint64) {
	width := 16 * max((g.end-g.first)/uint64(max(g.pages, 1)), 1)
	from := id - id%width
	g.scanRange(from, from+width, func(id uint64, read func() ([]byte, error)) error {
		if g.slot(id).Load() != nil {
			return nil
		}
		data, err := read()
		if err == nil {
			g.slot(id).Store(&page{id, data})
		}
		return err
	})
}

func keyOf(id uint64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, keySize), id)
}

func (g *segment) slot(id uint64) *atomic.Pointer[page] {
	return &g.cache[id&uint64(len(g.cache)-1)]
}

// read fetches and verifies a page, bypassing the cache.
func (g *segment) read(id uint64) (data []byte, err error) {
	suspect := ".sst"
	err = shielded(func() error {
		item, err := g.txn.Get(keyOf(id))
		if err == nil {
			suspect = ".vlog"
			data, err = g.pageOf(item)
		}
		return err
	})
	if err != nil {
		return nil, g.damage(suspect, fmt.Errorf("page %d: %w", id, err))
	}
	return data, nil
}

// pageOf verifies a value. Badger reports a failed read as an empty one.
func (g *segment) pageOf(item *badger.Item) (data []byte, err error) {
	err = item.Value(func(value []byte) error {
		g.ahead.before(value)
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

// A pageVisitor is given a page's id, and a function that reads the page.
type pageVisitor func(id uint64, read func() ([]byte, error)) error

// scan visits every page in order.
func (g *segment) scan(visit pageVisitor) error {
	// An iterator stops or skips without a word at a damaged block, so count.
	missing := g.pages
	g.ahead.widen()
	err := g.scanRange(0, freedID, func(id uint64, read func() ([]byte, error)) error {
		missing--
		return visit(id, read)
	})
	if err == nil && missing != 0 {
		return g.damage(".sst", fmt.Errorf("%d pages cannot be found", missing))
	}
	return err
}

// scanRange visits the pages that it finds with from <= id < to.
func (g *segment) scanRange(from, to uint64, visit pageVisitor) error {
	var it *badger.Iterator
	var id uint64
	next := func() error { it.Next(); return nil }
	read := func() (data []byte, err error) {
		if err := shielded(func() error { data, err = g.pageOf(it.Item()); return err }); err != nil {
			return nil, g.damage(".vlog", fmt.Errorf("page %d: %w", id, err))
		}
		return data, nil
	}
	err := shielded(func() error {
		it = g.txn.NewIterator(badger.IteratorOptions{AllVersions: true}) // there is only one
		it.Seek(keyOf(from))
		return nil
	})
	if it != nil {
		defer it.Close()
	}
	for ; err == nil && it.Valid(); err = shielded(next) {
		if id = binary.BigEndian.Uint64(it.Item().Key()); id >= to {
			break
		}
		if err := visit(id, read); err != nil {
			return err
		}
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
	for d := (varint.Decoder{Rest: list}); len(d.Rest) > 0; {
		id += d.Number()
		ids = append(ids, id)
	}
	return ids, err
}
