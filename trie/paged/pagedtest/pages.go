// Package pagedtest keeps pages in memory, for tests.
package pagedtest

import (
	"fmt"
	"slices"
	"sync"
)

// Pages is a paged.Writer that notices pages leaked or freed twice.
type Pages struct {
	mu      sync.Mutex
	pages   map[uint64][]byte
	last    uint64 // the highest id
	settled uint64 // and what it was at the last Settle
	freed   []uint64
	reads   map[uint64]int
}

// New returns an empty set of pages.
func New() *Pages { return &Pages{pages: map[uint64][]byte{}, reads: map[uint64]int{}} }

func (p *Pages) Page(id uint64) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pages[id] == nil || id > p.settled {
		return nil, fmt.Errorf("page %d is not readable", id)
	}
	p.reads[id]++
	return p.pages[id], nil
}

func (p *Pages) Put(page []byte) (uint64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last++
	p.pages[p.last] = slices.Clip(slices.Clone(page))
	return p.last, nil
}

func (p *Pages) Free(id uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.freed = append(p.freed, id)
}

// Settle ends an update, keeping it or not, and returns how many pages it wrote.
func (p *Pages) Settle(keep bool) (written int, err error) {
	if !keep {
		p.freed = nil
		for id := p.settled + 1; id <= p.last; id++ {
			delete(p.pages, id)
		}
	}
	for _, id := range p.freed {
		if p.pages[id] == nil {
			return 0, fmt.Errorf("page %d was freed twice", id)
		}
		delete(p.pages, id)
	}
	written, p.settled, p.freed = int(p.last-p.settled), p.last, nil
	return written, nil
}

// Audit reports an error unless read reads every page exactly once.
func (p *Pages) Audit(read func() error) error {
	clear(p.reads)
	if err := read(); err != nil {
		return err
	}
	for id := range p.pages {
		if p.reads[id] != 1 {
			return fmt.Errorf("page %d was read %d times", id, p.reads[id])
		}
	}
	return nil
}

// Size returns the number of pages, their bytes, and the size of the largest.
func (p *Pages) Size() (pages, bytes, largest int) {
	for _, page := range p.pages {
		bytes, largest = bytes+len(page), max(largest, len(page))
	}
	return len(p.pages), bytes, largest
}
