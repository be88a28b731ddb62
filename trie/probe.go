package trie

import "github.com/gramdb/gramdb/trie/paged"

// A prober looks up keys in many tables at once. It takes them all through one
// stage before the next (index, directory, block), and between stages touches
// the memory that the next will read. The processor overlaps those loads, as it
// cannot the dependent ones of a single search.
type prober struct {
	reader
	probes []probe
	paged  []uint8 // probes that are still at an index
	hits   []uint8 // after resolve, those that found their key
	sink   byte    // keeps the compiler from dropping the touches
}

type probe struct {
	block []byte
	key   Word
	h     block
	bit   uint32 // of the row that was found

	// These are for the caller.
	from, to uint8
	raw, hot bool
}

func (pr *prober) ask(t table, p probe) {
	if len(t.bytes) == 0 {
		return
	}
	if t.paged {
		pr.paged = append(pr.paged, uint8(len(pr.probes)))
	}
	p.block = t.bytes
	pr.probes = append(pr.probes, p)
}

// touch reads the first two cache lines of p.
func touch(p []byte) byte { return p[0] + p[min(len(p)-1, 64)] }

func (pr *prober) resolve() {
	pr.hits = pr.hits[:0]
	probes := pr.probes
	for _, i := range pr.paged {
		p := &probes[i]
		var err error
		if p.block, err = paged.NumberLeaf(pr.pages, p.block, p.key); err != nil {
			pr.fail(err)
			pr.paged = pr.paged[:0]
			return
		}
	}
	pr.paged = pr.paged[:0]

	var list [Lanes]uint8
	n, sink := uint(0), byte(0)
	for i := range probes {
		p := &probes[i]
		p.h = blockAt(p.block)
		sink += touch(p.block)
		list[n%Lanes] = uint8(i)
		n += uint(one(p.h.directory()))
	}
	for _, i := range list[:n] {
		p := &probes[i]
		bit, past := p.h.search(p.block, p.key)
		// A key before the first block wraps round, and is not found in it.
		p.block, p.key = p.h.data(p.block, bit), Word(past)
	}
	for _, i := range list[:n] {
		p := &probes[i]
		p.h = blockAt(p.block)
		sink += touch(p.block)
	}
	pr.sink += sink

	n = 0
	for i := range probes {
		p := &probes[i]
		bit, past := p.h.search(p.block, p.key)
		p.bit, list[n%Lanes] = uint32(bit), uint8(i)
		n += uint(one(past == 0))
	}
	pr.hits = append(pr.hits, list[:n]...)
}
