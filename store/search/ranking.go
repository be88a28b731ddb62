package search

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/internal/spill"
)

// An entry is a spelled hit.
type entry struct {
	rank, count, other uint64
	text               []byte
}

// compare puts the better entry first.
func (e *entry) compare(o *entry) int {
	if e.rank != o.rank {
		return cmp.Compare(o.rank, e.rank)
	}
	return bytes.Compare(e.text, o.text)
}

// An encoded entry is the length of its text, the text, and then count, other
// and rank. The numbers are uvarints.
func (e *entry) append(dst []byte) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(len(e.text))), e.text...)
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(dst, e.count), e.other), e.rank)
}

func cutText(encoded []byte) (text, rest []byte) {
	size, n := binary.Uvarint(encoded)
	return encoded[n:][:size], encoded[n:][size:]
}

// read decodes the first entry of encoded, and returns the others.
func (e *entry) read(encoded []byte) []byte {
	e.text, encoded = cutText(encoded)
	for _, field := range [...]*uint64{&e.count, &e.other, &e.rank} {
		v, n := binary.Uvarint(encoded)
		*field, encoded = v, encoded[n:]
	}
	return encoded
}

// A chunk is encoded entries with an index, which alone is sorted.
type chunk struct {
	data  []byte
	index []key
}

// A key settles most comparisons without the entry.
type key struct {
	rank  uint64
	start uint64 // the text's first bytes
	at    int
}

const keySize = 24

func (c *chunk) size() int64 { return int64(len(c.data) + keySize*len(c.index)) }

func (c *chunk) add(e *entry) {
	var start [8]byte
	copy(start[:], e.text)
	c.index = append(c.index, key{e.rank, binary.BigEndian.Uint64(start[:]), len(c.data)})
	c.data = e.append(c.data)
}

// each sorts the chunk, and visits its best entries: all of them if limit is 0.
func (c *chunk) each(limit int, visit func(*entry) error) error {
	slices.SortFunc(c.index, func(a, b key) int {
		if a.rank != b.rank {
			return cmp.Compare(b.rank, a.rank)
		} else if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		x, _ := cutText(c.data[a.at:])
		y, _ := cutText(c.data[b.at:])
		return bytes.Compare(x, y)
	})
	var e entry
	for _, k := range c.index[:min(len(c.index), cmp.Or(limit, len(c.index)))] {
		e.read(c.data[k.at:])
		if err := visit(&e); err != nil {
			return err
		}
	}
	return nil
}

// A ranking sorts entries within a memory budget. They gather in a chunk. Under
// a limit of k, a chunk with k more than that is cut back to its best k, which
// costs what a heap would and needs no second path for a k too large to hold.
// A chunk that fills is sorted in the background into a run.
type ranking struct {
	ctx       context.Context
	limit     int
	chunk     chunk
	chunkSize int64
	last      entry // the kth best so far, if full
	full      bool
	space     *spill.Space
	runs      []*run
	sorters   errgroup.Group
}

// newRanking gives an eighth of the budget to runs and as much to chunks, which
// take up to twice their size as they grow. The rest is left for the vocabulary.
func newRanking(ctx context.Context, db *store.DB, limit int) *ranking {
	opts := db.Options()
	r := &ranking{ctx: ctx, limit: limit, space: spill.New(opts.Memory/8, db.Scratch)}
	r.chunkSize = min(opts.Memory/8/int64(opts.Threads+1), 16<<20)
	r.sorters.SetLimit(opts.Threads)
	return r
}

func (r *ranking) close() {
	_ = r.sorters.Wait() // drain reports a failure, and without drain none matters
	r.space.Close()
}

// admits reports whether an entry can be among the best.
func (r *ranking) admits(e *entry) bool { return !r.full || e.compare(&r.last) < 0 }

func (r *ranking) add(e *entry) error {
	r.chunk.add(e)
	switch n := len(r.chunk.index); {
	case r.chunk.size() >= r.chunkSize:
		r.seal()
		if len(r.runs)%16 == 0 { // so that a full disk soon ends the search
			return r.sorters.Wait()
		}
	case n == r.limit && !r.full, r.limit > 0 && n/2 >= r.limit:
		var best chunk
		err := r.chunk.each(r.limit, func(e *entry) error {
			best.add(e)
			r.last = *e
			return nil
		})
		r.chunk, r.full = best, true
		return err
	}
	return nil
}

func (r *ranking) newRun() *run {
	next := &run{space: r.space, blockSize: int(r.chunkSize / fanIn)}
	r.runs = append(r.runs, next)
	return next
}

// seal turns the chunk into a run.
func (r *ranking) seal() {
	c, to := r.chunk, r.newRun()
	r.chunk = chunk{make([]byte, 0, cap(c.data)), make([]key, 0, cap(c.index))}
	r.sorters.Go(func() error { return cmp.Or(c.each(r.limit, to.write), to.flush()) })
}

// drain visits the entries, best first.
func (r *ranking) drain(visit func(*entry) error) error {
	checked := func(visit func(*entry) error) func(*entry) error {
		return func(e *entry) error {
			if err := r.ctx.Err(); err != nil {
				return err
			}
			return visit(e)
		}
	}
	if len(r.runs) == 0 {
		return r.chunk.each(r.limit, checked(visit))
	}
	r.seal()
	r.chunk = chunk{}
	err := r.sorters.Wait()
	for ; err == nil && len(r.runs) > fanIn; r.runs = r.runs[fanIn:] {
		to := r.newRun()
		err = cmp.Or(merge(r.runs[:fanIn], checked(to.write)), to.flush())
	}
	if err != nil {
		return err
	}
	return merge(r.runs, checked(visit))
}
