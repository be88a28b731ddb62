package trie

import "math"

// A node's followers and its children are both tables keyed by word, and a leaf
// is such a table or one page of it. A small leaf is one block. A larger one
// starts with a directory, which gives a key's block without a search:
//
//	header   64 bits: zeros (16), slots (11), coarseness (5), first slot (32)
//	offsets  16 bits for each slot and one more: where its block is, or 0
//	blocks   with keys less the lowest that their slot can hold
//
// Words are numbered by frequency, so a table's keys are spread about evenly on
// a logarithmic scale. A key's slot is therefore the top bits of the key as a
// floating-point number. The header reads as a block without rows, and so serves
// as the block of every empty slot.

const (
	directoryHeader = 8
	maxSlots        = 1<<11 - 1
	slotRows        = 6 // the fewest that a slot has on average
)

// A scale is how many of a float64's low bits a slot ignores.
type scale uint

const (
	finest   scale = 26
	floatOne       = 1023 << 52
)

// scaleFor returns the finest scale that has at most so many slots for a range of keys.
func scaleFor(low, high Word, slots int) scale {
	s := finest + 31
	for s > finest && (s-1).slot(high)-(s-1).slot(low) < uint64(slots) {
		s--
	}
	return s
}

func (s scale) slot(key Word) uint64 { return (math.Float64bits(float64(key)) - floatOne) >> (s & 63) }

func (s scale) lowest(slot uint64) Word {
	return Word(int64(math.Float64frombits(slot<<(s&63) + floatOne)))
}

type directory uint64

func (d directory) present() bool { return uint16(d) == 0 }
func (d directory) slots() uint64 { return uint64(d >> 16 & maxSlots) }
func (d directory) scale() scale  { return finest + scale(d>>27&31) }
func (d directory) first() uint64 { return uint64(d >> 32) }

// entry returns where in the leaf the offset for a slot is.
func (d directory) entry(slot uint64) uint {
	return directoryHeader + 2*uint(lesser(slot-d.first(), d.slots()))
}

// findRow returns the rest of a leaf from the block that holds key, that block, and
// where the row starts in it, or 0 if there is none.
func findRow(leaf []byte, key Word) (rest []byte, b block, bit uint) {
	if len(leaf) == 0 {
		return nil, block{}, 0
	}
	rest = leaf
	if d := directory(addrOf(leaf).load(0)); d.present() {
		slot := d.scale().slot(key)
		rest, key = leaf[addrOf(leaf).short(d.entry(slot)):], key-d.scale().lowest(slot)
	}
	b = blockAt(addrOf(rest))
	return rest, b, b.find(key)
}

// A leafReader steps through the rows of a leaf.
type leafReader struct {
	key Word

	leaf, rest []byte // rest starts at block
	directory  directory
	slot       uint64 // the next to read
	block      block
	base       Word
	row, bit   uint // the next row, and where the current one starts
}

func readLeaf(leaf []byte) (r leafReader) {
	if len(leaf) == 0 {
		return r
	}
	r.leaf = leaf
	if d := directory(le.Uint64(leaf[:8])); d.present() {
		r.directory = d
	} else {
		r.enter(0, 0)
	}
	return r
}

func (r *leafReader) enter(offset uint16, base Word) {
	r.rest = r.leaf[offset:]
	r.block, r.base, r.row = blockAt(addrOf(r.rest[:8])), base, 0
	_ = r.rest[:r.block.rowAt(r.block.rows())/8+16] // stands for the bounds checks of all its rows
}

// seek skips, before the first row is read, the blocks that lie below a key.
func (r *leafReader) seek(key Word) {
	if slot := r.directory.scale().slot(max(key, 1)); slot > r.directory.first() {
		r.slot = slot - r.directory.first()
	}
}

func (r *leafReader) next() bool {
	for ; r.row == r.block.rows(); r.slot++ {
		if r.slot >= r.directory.slots() {
			return false
		}
		r.enter(le.Uint16(r.leaf[directoryHeader+2*r.slot:]), r.directory.scale().lowest(r.directory.first()+r.slot))
	}
	r.bit = r.block.rowAt(r.row)
	r.key = r.base + r.block.key(r.row, r.bit)
	r.row++
	return true
}

func (r *leafReader) counts() Counts { return r.block.counts(r.bit) }

func (r *leafReader) data() []byte {
	start, end := r.block.data(r.bit)
	return r.rest[start:end]
}

// appendLeaf encodes rows: as children if there is data, else as followers.
func appendLeaf(dst []byte, rows []row, data []byte) []byte {
	if len(rows) == 0 {
		return dst
	}
	if len(rows) > blockRows {
		if longer, ok := appendDirectory(dst, rows, data); ok {
			return longer
		}
	}
	return appendBlock(dst, rows, 0, data, 0)
}

func appendPage(dst []byte, rows []row, data []byte) []byte { return pad(appendLeaf(dst, rows, data)) }

// appendDirectory fails if an offset is too large, as only huge counts can make it.
func appendDirectory(dst []byte, rows []row, data []byte) (_ []byte, ok bool) {
	low, high := rows[0].Key, rows[len(rows)-1].Key
	s := scaleFor(low, high, min(len(rows)/slotRows+1, maxSlots))
	leaf, first, start := len(dst), s.slot(low), uint32(0)
	slots := s.slot(high) - first + 1
	dst = le.AppendUint64(dst, slots<<16|uint64(s-finest)<<27|first<<32)
	dst = append(dst, make([]byte, 2*slots+2)...)
	for len(rows) > 0 {
		slot, n := s.slot(rows[0].Key), 1
		for n < len(rows) && s.slot(rows[n].Key) == slot {
			n++
		}
		if len(dst)-leaf > math.MaxUint16 {
			return nil, false
		}
		le.PutUint16(dst[leaf+directoryHeader+2*int(slot-first):], uint16(len(dst)-leaf))
		dst = appendBlock(dst, rows[:n], s.lowest(slot), data, start)
		start, rows = rows[n-1].End, rows[n:]
	}
	return dst, true
}
