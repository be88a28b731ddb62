package trie

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gramdb/gramdb/trie/paged"
)

// Paths are the backoff paths of a trie, for any number of Walkers, which share
// what they learn of it.
type Paths struct {
	trie      Trie
	pages     paged.Reader
	walked    atomic.Int64 // until there are shortcuts
	shortcuts func() *shortcuts
}

// Paths returns the trie's paths.
func (t Trie) Paths(pages paged.Reader) *Paths {
	return &Paths{trie: t, pages: pages, shortcuts: sync.OnceValue(t.newShortcuts)}
}

// shortcuts are what busy Walkers remember, together, of the top of a trie, which
// every path goes through. They take at most 5 MB, and keep what comes first.
type shortcuts struct {
	stems []stem // by word

	homes []atomic.Uint32 // an open hash table of places in fans; 0 is free
	fans  []fan
	slots []uint16
	links []link

	adding                         sync.Mutex // held to make a fan, which homes then publishes
	usedFans, usedSlots, usedLinks uint32
}

const slotsPerLink = 4

// newShortcuts makes room for about as many words and pages as the trie has. The
// lengths are powers of two.
func (t Trie) newShortcuts() *shortcuts {
	var words, ngrams int64
	for i, stats := range t.Stats {
		if ngrams += stats.Raw.Distinct(); i == 0 {
			words = ngrams + int64(FirstWord)
		}
	}
	room := func(n int64, most int) int { return 1 << min(bits.Len64(uint64(n)|63), most) }
	links := room(ngrams>>11, 16)
	stems := make([]stem, room(words, 17))
	clear(stems) // memory that is first read and then written faults twice
	return &shortcuts{
		stems: stems,
		homes: make([]atomic.Uint32, links),
		fans:  make([]fan, links/4),
		slots: make([]uint16, links*slotsPerLink),
		links: make([]link, links),
	}
}

// A sharedAddr is an addr that goroutines share.
type sharedAddr struct{ p unsafe.Pointer }

func (p *sharedAddr) get() addr  { return addr{atomic.LoadPointer(&p.p)} }
func (p *sharedAddr) set(a addr) { atomic.StorePointer(&p.p, a.p) }

// A stem is what the root has for a word. Zeros are not known yet.
type stem struct {
	subtree sharedAddr
	size    atomic.Uint32 // of the subtree, and set after it
	count   atomic.Uint32 // the word's, doubled, and 1 more if it is the raw one
}

// stem returns a word's stem, or nil.
func (s *shortcuts) stem(word Word) *stem {
	if s == nil || word >= Word(len(s.stems)) {
		return nil
	}
	return &s.stems[word]
}

// A fan takes a key to its page of a table, as a leaf's directory takes it to its
// block. Each slot holds the first link that may have one of the slot's keys.
type fan struct {
	index       addr   // of the table
	first, last uint32 // slots
	start       uint32 // where those are kept
	scale       uint8
	usable      bool // there was room for it
}

// A link is a leaf of a table.
type link struct {
	leaf    sharedAddr // once it has been read
	page    uint64
	highest Word
}

// findLinks gives each lane, whose probe is at an index, the first link that can
// hold its key, unless the table has no fan.
func (s *shortcuts) findLinks(r *reader, ps *probes, lanes []uint8, links *[Lanes]*link) {
	for _, lane := range lanes {
		p := &ps[lane%Lanes]
		home := uint64(uintptr(p.p)) * 0x9E3779B97F4A7C15 >> 40
		f := &s.fans[s.homes[home&uint64(len(s.homes)-1)].Load()]
		if f.index != p.addr {
			f = s.findFan(r, p, home)
		}
		if f.usable {
			slot := uint32(lesser(scale(f.scale).slot(p.key), uint64(f.last)))
			at := f.start + (slot-f.first)&-uint32(one(slot > f.first))
			links[lane%Lanes] = &s.links[s.slots[at]]
		}
	}
}

// findFan finds or makes the fan for a probe, from a place in the hash table on.
func (s *shortcuts) findFan(r *reader, p *probe, home uint64) *fan {
	for ; ; home++ {
		at := &s.homes[home&uint64(len(s.homes)-1)]
		if at.Load() == 0 {
			s.adding.Lock()
			if at.Load() == 0 && int(s.usedFans)+1 < len(s.fans) {
				s.usedFans++
				s.fans[s.usedFans] = s.newFan(r, p.bytes(uint(p.size)))
				at.Store(s.usedFans)
			}
			s.adding.Unlock()
		}
		if i := at.Load(); i == 0 || s.fans[i].index == p.addr {
			return &s.fans[i]
		}
	}
}

func (s *shortcuts) newFan(r *reader, index paged.Index) fan {
	links, n := s.links[s.usedLinks:min(int(s.usedLinks)+len(s.links)/4, len(s.links))], 0
	all, err := paged.Links(r.pages, index, func(first Word, page uint64) bool {
		if n == len(links) {
			return false
		}
		links[max(n-1, 0)].highest = first - 1
		links[n].page, links[n].highest = page, math.MaxUint32
		n++
		return true
	})
	if r.fail(err); !all {
		return fan{index: addrOf(index)}
	}
	low, high := max(1, links[0].highest), max(1, links[max(0, n-2)].highest)
	scale := scaleFor(low, high, slotsPerLink*n)
	f := fan{addrOf(index), uint32(scale.slot(low)), uint32(scale.slot(high)), s.usedSlots, uint8(scale), true}
	for slot, i := f.first, 0; slot <= f.last; slot++ {
		for links[i].highest < scale.lowest(uint64(slot)) {
			i++
		}
		s.slots[s.usedSlots] = uint16(s.usedLinks) + uint16(i)
		s.usedSlots++
	}
	s.usedLinks += uint32(n)
	return f
}

// holding returns the link that can hold a key: this one, or a later one.
func (l *link) holding(key Word) *link {
	// One step is common, and too hard to predict for a branch.
	for l = l.plus(one(key > l.highest)); key > l.highest; {
		l = l.plus(1)
	}
	return l
}

func (l *link) plus(n uint64) *link {
	return (*link)(unsafe.Add(unsafe.Pointer(l), n*uint64(unsafe.Sizeof(*l))))
}
