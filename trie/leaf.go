package trie

import (
	"math/bits"
	"unsafe"

	"github.com/gramdb/gramdb/trie/paged"
)

// A node's followers and its children are both tables keyed by word, and a leaf
// is such a table or one page of it. A small leaf is one block:
//
//	header  24 bits: rows (8), is a directory (1), widths of key, a and b (5 each)
//	rows    bit-packed: key less the block's base, a, b; padded to a byte
//	data    the rows' bytes, end to end
//
// For a follower, a and b are its raw and continuation counts. For a child, a
// is where its subtree ends in the data. A larger leaf is a directory: a block
// whose data are blocks, each based at its row's key. Short blocks keep the
// fields narrow and a search within a few cache lines.

const (
	blockHeader = 3
	blockRows   = 32
	maxRows     = 255
)

// widths gives the bits for each 5-bit code in a header.
var widths = [32]uint8{
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 32, 40, 48, 64,
}

func widthCode(largest uint64) uint {
	need := bits.Len64(largest)
	code := min(need, 27)
	for int(widths[code]) < need {
		code++
	}
	return uint(code)
}

type row = paged.Row[Word]

// A block is a block's header, still packed.
type block uint32

func blockAt(p []byte) block        { return block(le.Uint32(p[:4])) }
func (h block) rows() uint          { return uint(h & 255) }
func (h block) directory() bool     { return h&256 != 0 }
func (h block) keyWidth() uint      { return uint(widths[h>>9&31]) }
func (h block) aWidth() uint        { return uint(widths[h>>14&31]) }
func (h block) bWidth() uint        { return uint(widths[h>>19&31]) }
func (h block) stride() uint        { return h.keyWidth() + h.aWidth() + h.bWidth() }
func (h block) dataAt(bit uint) int { return int(bit+7) >> 3 }

// search finds the last row whose key is at most key, or else the first row.
// It returns the row's position in bits and how far key is past the row's.
func (h block) search(p []byte, key Word) (bit uint, past int64) {
	stride, mask, n := h.stride(), uint64(1)<<(h.keyWidth()&63)-1, h.rows()
	// One bounds check here stands for those of all the loads.
	base := unsafe.Pointer(unsafe.SliceData(p[:blockHeader+n*stride>>3+padding]))
	wanted := int64(key)
	distance := func(bit uint) int64 {
		return wanted - int64(le.Uint64((*[8]byte)(unsafe.Add(base, bit>>3))[:])>>(bit&7)&mask)
	}
	// Arithmetic and a fixed number of steps, so that no branch is mispredicted.
	halve := func(bit, n uint) (uint, uint) {
		step := n >> 1 * stride
		return bit + step&^uint(distance(bit+step)>>63), n - n>>1
	}
	bit = 8 * blockHeader
	if n > blockRows {
		bit, n = halve(halve(halve(bit, n)))
	}
	bit, _ = halve(halve(halve(halve(halve(bit, n)))))
	return bit, distance(bit)
}

// counts reads the follower whose row starts at bit.
func (h block) counts(p []byte, bit uint) Counts {
	bit += h.keyWidth()
	return Counts{field(p, bit, h.aWidth()), field(p, bit+h.aWidth(), h.bWidth())}
}

// data returns the bytes of the row that starts at bit.
func (h block) data(p []byte, bit uint) []byte {
	keyWidth, aWidth := h.keyWidth(), h.aWidth()
	stride, mask := keyWidth+aWidth, uint64(1)<<(aWidth&63)-1
	var start uint64
	if bit > 8*blockHeader {
		start = narrow(p, bit-aWidth, mask)
	}
	base := uint64(h.dataAt(8*blockHeader + h.rows()*stride))
	return p[base+start : base+narrow(p, bit+keyWidth, mask)]
}

// findRow returns the block of a leaf that holds key, or nil, and the row.
func findRow(leaf []byte, key Word) (p []byte, h block, bit uint) {
	for p = leaf; len(p) > 0; {
		h = blockAt(p)
		bit, past := h.search(p, key)
		if past < 0 || past > 0 && !h.directory() {
			break
		}
		if !h.directory() {
			return p, h, bit
		}
		p, key = h.data(p, bit), Word(past)
	}
	return nil, 0, 0
}

// A leafReader steps through the rows of a leaf.
type leafReader struct {
	key          Word
	inner, outer blockReader
}

type blockReader struct {
	p                 []byte
	h                 block
	base              Word
	left, bit, stride uint
}

func readBlock(p []byte, base Word) blockReader {
	h := blockAt(p)
	return blockReader{p, h, base, h.rows(), 8*blockHeader - h.stride(), h.stride()}
}

func (b *blockReader) next() Word {
	b.left--
	b.bit += b.stride
	return b.base + Word(narrow(b.p, b.bit, 1<<(b.h.keyWidth()&63)-1))
}

func readLeaf(leaf []byte) (r leafReader) {
	switch {
	case len(leaf) == 0:
	case blockAt(leaf).directory():
		r.outer = readBlock(leaf, 0)
	default:
		r.inner = readBlock(leaf, 0)
	}
	return r
}

func (r *leafReader) next() bool {
	if r.inner.left == 0 {
		if r.outer.left == 0 {
			return false
		}
		base := r.outer.next()
		r.inner = readBlock(r.outer.h.data(r.outer.p, r.outer.bit), base)
	}
	r.key = r.inner.next()
	return true
}

func (r *leafReader) counts() Counts { return r.inner.h.counts(r.inner.p, r.inner.bit) }
func (r *leafReader) data() []byte   { return r.inner.h.data(r.inner.p, r.inner.bit) }

// A leafWriter encodes leaves, reusing its buffers.
type leafWriter struct {
	directory []row
	blocks    []byte
}

// appendLeaf encodes rows: as children if there is data, else as followers.
func (w *leafWriter) appendLeaf(dst []byte, rows []row, data []byte) []byte {
	if len(rows) <= blockRows {
		return appendBlock(dst, rows, 0, data, 0, false)
	}
	w.directory, w.blocks = w.directory[:0], w.blocks[:0]
	start := uint32(0)
	for blocks := min((len(rows)+blockRows-1)/blockRows, maxRows); blocks > 0; blocks-- {
		n := len(rows) / blocks
		w.blocks = appendBlock(w.blocks, rows[:n], rows[0].Key, data, start, false)
		w.directory = append(w.directory, row{Key: rows[0].Key, End: uint32(len(w.blocks))})
		start, rows = rows[n-1].End, rows[n:]
	}
	return appendBlock(dst, w.directory, 0, w.blocks, 0, true)
}

func (w *leafWriter) appendPage(dst []byte, rows []row, data []byte) []byte {
	return pad(w.appendLeaf(dst, rows, data))
}

// appendBlock encodes rows whose bytes begin at data[start].
func appendBlock(dst []byte, rows []row, base Word, data []byte, start uint32, directory bool) []byte {
	if len(rows) == 0 {
		return dst
	}
	last := rows[len(rows)-1]
	a, b := uint64(last.End-start), uint64(0)
	for i := range rows {
		a, b = a|rows[i].A, b|rows[i].B
	}
	h := block(uint(len(rows)) | uint(one(directory))<<8 | widthCode(uint64(last.Key-base))<<9 | widthCode(a)<<14 | widthCode(b)<<19)
	out := bitWriter{out: dst, held: uint64(h), n: 8 * blockHeader}
	keyWidth, aWidth, bWidth, stride := h.keyWidth(), h.aWidth(), h.bWidth(), h.stride()
	for i := range rows {
		r := &rows[i]
		key, a := uint64(r.Key-base), r.A|uint64(r.End-start)
		if stride < 64 {
			out.write(key|a<<(keyWidth&63)|r.B<<((keyWidth+aWidth)&63), stride)
		} else {
			out.write(key, keyWidth)
			out.write(a, aWidth)
			out.write(r.B, bWidth)
		}
	}
	return append(out.close(), data[start:last.End]...)
}
