package search

import (
	"container/heap"
	"slices"

	"github.com/gramdb/gramdb/store/internal/spill"
)

// fanIn is the most runs that are merged at once. A block of each fits the room
// of one chunk.
const fanIn = 256

// A run is sorted entries in blocks. It is written once and then read once.
type run struct {
	space     *spill.Space
	blockSize int
	blocks    []extent
	block     []byte // being written or read
	unread    []byte // of block
	head      entry
}

type extent struct {
	at   int64
	size int
}

func (r *run) write(e *entry) error {
	if r.block = e.append(r.block); len(r.block) < r.blockSize {
		return nil
	}
	block := r.block
	err := r.flush()
	r.block = block[:0]
	return err
}

// flush stores the block being written, and lets go of its memory.
func (r *run) flush() error {
	if len(r.block) == 0 {
		return nil
	}
	at, err := r.space.Append(r.block)
	r.blocks, r.block = append(r.blocks, extent{at, len(r.block)}), nil
	return err
}

// advance reads the next entry into head, if there is one.
func (r *run) advance() (bool, error) {
	if len(r.unread) == 0 {
		if len(r.blocks) == 0 {
			*r = run{}
			return false, nil
		}
		next := r.blocks[0]
		r.block = slices.Grow(r.block[:0], next.size)[:next.size]
		if err := r.space.ReadAt(r.block, next.at); err != nil {
			return false, err
		}
		r.blocks, r.unread = r.blocks[1:], r.block
	}
	r.unread = r.head.read(r.unread)
	return true, nil
}

// merge visits the entries of runs, best first.
func merge(runs []*run, visit func(*entry) error) error {
	var h runHeap
	for _, r := range runs {
		if more, err := r.advance(); err != nil {
			return err
		} else if more {
			heap.Push(&h, r)
		}
	}
	for len(h) > 0 {
		if err := visit(&h[0].head); err != nil {
			return err
		}
		if more, err := h[0].advance(); err != nil {
			return err
		} else if more {
			heap.Fix(&h, 0)
		} else {
			heap.Pop(&h)
		}
	}
	return nil
}

type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return h[i].head.compare(&h[j].head) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(*run)) }
func (h *runHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
