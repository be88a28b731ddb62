package trie

import (
	"bytes"
	"math/bits"

	"github.com/gramdb/gramdb/trie/paged"
)

// A block is a few rows of a table, in key order:
//
//	header  32 bits: rows (15), and the widths of high (5), a (6) and b (6)
//	lows    the low byte of each key
//	rows    bit-packed: a, the rest of the key (high), b; padded to a byte
//	data    the rows' bytes, end to end
//
// For a follower, a and b are its raw and continuation counts. For a child, a is
// where in the block its subtree starts, and one more a ends the last. A search
// compares 16 low bytes at once, and so reads little more than the row that it wants.

const (
	blockHeader = 4
	blockRows   = 16 // that a search takes in one step
)

type row = paged.Row[Word]

type block struct {
	addr
	header uint32
}

func blockAt(a addr) block      { return block{a, uint32(a.load(0))} }
func (b block) rows() uint      { return uint(b.header & (1<<15 - 1)) }
func (b block) highWidth() uint { return uint(b.header >> 15 & 31) }
func (b block) aWidth() uint    { return uint(b.header >> 20 & 63) }
func (b block) bWidth() uint    { return uint(b.header >> 26) }
func (b block) stride() uint    { return b.highWidth() + b.aWidth() + b.bWidth() }

// rowAt returns where a row starts, in bits.
func (b block) rowAt(i uint) uint { return 8*(blockHeader+b.rows()) + i*b.stride() }

func (b block) key(i, bit uint) Word {
	return Word(b.narrow(bit+b.aWidth(), b.highWidth())<<8) | Word(b.plus(blockHeader+i).byte())
}

// find returns where the row with a key starts, or 0.
func (b block) find(key Word) (bit uint) {
	lows := b.plus(blockHeader).bytes(b.rows())
	for i := 0; ; i++ {
		next := bytes.IndexByte(lows[i:], byte(key))
		if next < 0 {
			return 0
		}
		if i += next; b.key(uint(i), b.rowAt(uint(i))) == key {
			return b.rowAt(uint(i))
		}
	}
}

// counts reads the follower whose row starts at bit.
func (b block) counts(bit uint) Counts {
	return Counts{b.field(bit, b.aWidth()), b.field(bit+b.aWidth()+b.highWidth(), b.bWidth())}
}

// data returns where in the block the bytes of the child at bit start and end.
func (b block) data(bit uint) (start, end uint) {
	return uint(b.narrow(bit, b.aWidth())), uint(b.narrow(bit+b.aWidth()+b.highWidth(), b.aWidth()))
}

// appendBlock encodes rows, with keys less base, whose bytes begin at data[start].
func appendBlock(dst []byte, rows []row, base Word, data []byte, start uint32) []byte {
	n, last := uint(len(rows)), rows[len(rows)-1]
	var a, b uint64
	for i := range rows {
		a, b = a|rows[i].A, b|rows[i].B
	}
	highWidth, aWidth, bWidth := uint(bits.Len32((last.Key-base)>>8)), uint(bits.Len64(a)), uint(bits.Len64(b))
	// A child's a must hold the end of the data, which moves as a widens.
	var offset uint32 // of the next row's bytes
	for size := last.End - start; size > 0 && (offset == 0 || (offset+size)>>aWidth > 0); {
		aWidth = max(aWidth+1, uint(bits.Len32(size)))
		offset = uint32(blockHeader + n + (n*(aWidth+highWidth)+aWidth+7)/8)
	}
	dst = le.AppendUint32(dst, uint32(n|highWidth<<15|aWidth<<20|bWidth<<26))
	for i := range rows {
		dst = append(dst, byte(rows[i].Key-base))
	}
	out, stride, shift := bitWriter{out: dst}, aWidth+highWidth+bWidth, offset-start
	for i := range rows {
		r := &rows[i]
		a, high := r.A|uint64(offset), uint64(r.Key-base)>>8
		if offset = r.End + shift; stride < 64 {
			out.write(a|high<<(aWidth&63)|r.B<<((aWidth+highWidth)&63), stride)
		} else {
			out.write(a, aWidth)
			out.write(high, highWidth)
			out.write(r.B, bWidth)
		}
	}
	if offset > 0 {
		out.write(uint64(offset), aWidth)
	}
	return append(out.close(), data[start:last.End]...)
}
