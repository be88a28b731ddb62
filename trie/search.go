package trie

import "math/bits"

// A search looks up a key for each of many lanes, each in its own table. All pass
// one stage (index, directory, block) before any starts the next, and each stage
// asks for the memory that the next will read. So their waits overlap, as those
// of a single look-up cannot.
type search struct {
	probes
	indexes, directories, blocks laneList
}

// ask starts the search for lanes whose probes are at tables, which may be empty.
func (s *search) ask(lanes []uint8) {
	var indexes, directories, blocks uint64 // laneList.add, with the lengths in registers
	for _, lane := range lanes {
		p := &s.probes[lane%Lanes]
		wanted, paged := one(p.size > 0), uint64(p.paged)
		s.indexes.all[indexes%Lanes], s.directories.all[directories%Lanes], s.blocks.all[blocks%Lanes] = lane, lane, lane
		indexes += wanted & paged
		directories += wanted & (paged | one(directory(p.short(0)).present()))
		blocks += wanted
	}
	s.indexes.n, s.directories.n, s.blocks.n = uint(indexes), uint(directories), uint(blocks)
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

// enter takes lanes from blocks of children to their keys' subtrees, and lists those
// that found one. It is block.find and block.data without a branch, and leaves to
// those the few lanes that the first row with the right low byte does not settle.
func (ps *probes) enter(lanes []uint8, found *laneList) {
	for _, lane := range lanes {
		p := &ps[lane%Lanes]
		b, lows := blockAt(p.addr), uint64(p.key&255)*eachByte
		x, y := b.load(blockHeader)^lows, b.load(blockHeader+8)^lows
		// Row i is at bit 8i+3, and row 8+i at bit 8i+7. A borrow can set a bit wrongly,
		// but not the lowest.
		equal := ((x-eachByte)&^x&topBits>>4 | (y-eachByte)&^y&topBits) & firstRows[b.rows()%(2*blockRows)]
		unsure := equal&(equal-1) | uint64(b.rows()+blockRows-1)/(2*blockRows)
		aWidth, highWidth := b.aWidth(), b.highWidth()
		bit := 8*(blockHeader+b.rows()) + uint(rowOfBit[bits.TrailingZeros64(equal)])*(aWidth+highWidth)
		row := b.load(bit>>3) >> (bit & 7)
		start, end := row&lowBits[aWidth], b.narrow(bit+aWidth+highWidth, aWidth)
		hit := one(equal != 0) & one(Word(row>>aWidth&lowBits[highWidth]) == p.key>>8)
		if unsure&(hit-1) != 0 {
			p.enter(lane, found)
			continue
		}
		p.addr, p.size = b.plus(uint(start&-hit)), uint16(end-start)
		found.add(lane, hit)
	}
}

// enter is probes.enter for one lane, and is sure to settle it.
func (p *probe) enter(lane uint8, found *laneList) {
	b := blockAt(p.addr)
	if bit := b.find(p.key); bit != 0 {
		start, end := b.data(bit)
		p.addr, p.size = b.plus(start), uint16(end-start)
		found.add(lane, 1)
	}
}

// These say which row each bit of a comparison is, and which bits a block has.
var rowOfBit, firstRows = func() (rows [65]uint8, masks [2 * blockRows]uint64) {
	for i := range blockRows {
		bit := i%8*8 + i/8*4 + 3
		rows[bit] = uint8(i)
		for n := i + 1; n < len(masks); n++ {
			masks[n] |= 1 << bit
		}
	}
	return rows, masks
}()
