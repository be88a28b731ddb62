package trie

// Lanes is how many paths a Walker can follow at once.
const Lanes = 64

var everyLane = func() (lanes [Lanes]uint8) {
	for i := range lanes {
		lanes[i] = uint8(i)
	}
	return lanes
}()

// A laneList can be added to without a branch, which would often be mispredicted.
type laneList struct {
	n   uint
	all [Lanes]uint8
}

// add appends a lane if keep is 1, and does nothing if it is 0.
func (l *laneList) add(lane uint8, keep uint64) {
	l.all[l.n%Lanes] = lane
	l.n += uint(keep)
}

func (l *laneList) lanes() []uint8 { return l.all[:l.n] }

// take empties the list, and returns what it held.
func (l *laneList) take() []uint8 {
	lanes := l.lanes()
	l.n = 0
	return lanes
}

// A probe is a lane's place in a page, on its way through a table or at the
// subtree that it found there.
type probe struct {
	addr
	key  Word
	size uint16 // of a table or a subtree
}

type probes [Lanes]probe

// burst is how many lanes' memory is asked for at once. The processor drops
// requests past its limit, and holds up all work while a lone one is translated.
const burst = 8

const cacheLine = 64

// bursts yields lanes a burst at a time.
func bursts(lanes []uint8, yield func([]uint8)) {
	for len(lanes) > 0 {
		n := min(len(lanes), burst)
		yield(lanes[:n])
		lanes = lanes[n:]
	}
}

// A search looks up a key for each of many lanes, each in its own table. All pass
// one stage (index, directory, block) before any starts the next, and each stage
// asks for the memory that the next will read. So their waits overlap, as those
// of a single look-up cannot.
type search struct {
	probes
	indexes, directories, blocks laneList
}

// ask adds a lane whose probe is at a table, which may be empty.
func (s *search) ask(lane uint8, paged uint64) {
	p := &s.probes[lane%Lanes]
	wanted, large := one(p.size > 0), one(directory(p.short(0)).present())
	s.indexes.add(lane, wanted&paged)
	s.directories.add(lane, wanted&(paged|large))
	s.blocks.add(lane, wanted)
}

// findLeaves takes the lanes whose tables are paged to their pages.
func (s *search) findLeaves(r *reader, known *shortcuts) {
	var links [Lanes]*link
	lanes := s.indexes.take()
	if known != nil {
		known.findLinks(r, &s.probes, lanes, &links)
	}
	bursts(lanes, func(lanes []uint8) {
		for _, lane := range lanes {
			p, l, leaf := &s.probes[lane%Lanes], links[lane%Lanes], addr{}
			if l != nil {
				l = l.holding(p.key)
				leaf = l.leaf.get()
			}
			if leaf.p == nil {
				leaf = p.readLeaf(r, l)
			}
			p.addr = leaf
		}
		prefetch(&s.probes, lanes, cacheLine)
	})
	if r.err != nil {
		s.directories.n, s.blocks.n = 0, 0
	}
}

// readLeaf returns the leaf for a probe at an index, by way of a link if there is one.
func (p *probe) readLeaf(r *reader, l *link) addr {
	if l == nil {
		return addrOf(r.leaf(table{p.bytes(uint(p.size)), true}, p.key))
	}
	leaf, err := r.pages.Page(l.page)
	r.fail(err)
	l.leaf.set(addrOf(leaf))
	return addrOf(leaf)
}

// findBlocks takes the lanes that are at a directory to their blocks.
func (s *search) findBlocks() {
	bursts(s.directories.take(), func(lanes []uint8) {
		for _, lane := range lanes {
			p := &s.probes[lane%Lanes]
			if d := directory(p.load(0)); d.present() {
				slot := d.scale().slot(p.key)
				p.addr, p.key = p.plus(p.short(d.entry(slot))), p.key-d.scale().lowest(slot)
			}
		}
		prefetch(&s.probes, lanes, cacheLine)
	})
}
