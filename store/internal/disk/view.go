package disk

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
)

// A state is a manifest with its segments open, and what a transaction has yet
// to write. Copies share their slices, so those are only appended to or replaced.
type state struct {
	manifest
	memory []page   // ascending ids, above every segment's
	freed  []uint64 // counted in the tallies, but not yet recorded in a segment
}

func (st *state) retain() {
	for _, p := range st.parts {
		p.retain()
	}
}

func (st *state) release() {
	for _, p := range st.parts {
		p.release()
	}
}

// memoryStart is the lowest id that no segment covers.
func (st *state) memoryStart() uint64 {
	if len(st.parts) == 0 {
		return 1
	}
	return st.parts[len(st.parts)-1].end
}

func (st *state) page(id uint64) ([]byte, error) {
	for i := range st.parts {
		if g := st.parts[i].segment; id < g.end {
			if p := g.slot(id).Load(); p != nil && p.id == id {
				return p.data, nil
			}
			return g.load(id)
		}
	}
	return findPage(st.memory, id)
}

func findPage(pages []page, id uint64) ([]byte, error) {
	i, found := slices.BinarySearchFunc(pages, id, func(p page, id uint64) int { return cmp.Compare(p.id, id) })
	if !found {
		return nil, fmt.Errorf("%w: the store has no page %d", ErrCorrupt, id)
	}
	return pages[i].data, nil
}

// freedSince returns the sorted ids that parts[from:] and the transaction have
// freed. They include all the dead pages of parts[from:] and of memory.
func (st *state) freedSince(from int) (ids idSet, err error) {
	ids = slices.Clone(st.freed)
	for _, p := range st.parts[from:] {
		if ids, err = p.appendFreed(ids); err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// An idSet is a sorted list of ids.
type idSet []uint64

func (s idSet) has(id uint64) bool {
	_, found := slices.BinarySearch(s, id)
	return found
}

func (s idSet) below(id uint64) idSet {
	i, _ := slices.BinarySearch(s, id)
	return s[:i:i]
}

// A View is one unchanging state of a store, safe for concurrent use.
type View struct {
	state
	dir    string
	closed atomic.Bool
	holds  atomic.Int64 // one for being open, and one for each Hold
}

func (s *Store) newView(st *state) *View {
	st.retain()
	v := &View{state: *st, dir: s.dir}
	v.holds.Store(1)
	return v
}

// Root returns the root, which is empty in a new store. Do not modify it.
func (v *View) Root() []byte { return v.root }

// Generation counts the commits that led to this state.
func (v *View) Generation() uint64 { return v.generation }

// Page returns a verified page, valid until the View is closed. Do not modify it.
func (v *View) Page(id uint64) ([]byte, error) {
	if v.closed.Load() {
		return nil, ErrClosed
	}
	return v.page(id)
}

// Err returns ErrClosed once the View is closed, and nil before.
func (v *View) Err() error {
	if v.closed.Load() {
		return ErrClosed
	}
	return nil
}

// Close releases the View and its pages. Closing it again is harmless.
func (v *View) Close() {
	if !v.closed.Swap(true) {
		v.Release()
	}
}

// Hold keeps the pages mapped until Release, even if the View is closed
// meanwhile. It reports false if that is too late.
func (v *View) Hold() bool {
	for n := v.holds.Load(); n > 0; n = v.holds.Load() {
		if v.holds.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// Release ends a Hold that succeeded.
func (v *View) Release() {
	if v.holds.Add(-1) == 0 {
		v.release()
	}
}

// Usage is the size of a state.
type Usage struct {
	Segments  int
	Pages     int64 // live pages
	LiveBytes int64 // in live pages
	DiskBytes int64 // in the state's files
}

// Usage returns the size of the View's state.
func (v *View) Usage() Usage {
	u := Usage{Segments: len(v.parts)}
	if v.generation > 0 {
		u.DiskBytes = int64(len(v.encode()))
	}
	for _, p := range v.parts {
		u.Pages += p.live.pages
		u.LiveBytes += p.live.bytes
		for _, f := range p.files {
			u.DiskBytes += f.size
		}
	}
	_, held := v.liveMemory()
	u.Pages += held.pages
	u.LiveBytes += held.bytes
	return u
}

// liveMemory returns the pages in memory that have not been freed.
func (st *state) liveMemory() (pages []page, total tally) {
	freed := idSet(slices.Sorted(slices.Values(st.freed)))
	for _, p := range st.memory {
		if !freed.has(p.id) {
			pages = append(pages, p)
			total.add(p.data)
		}
	}
	return pages, total
}
