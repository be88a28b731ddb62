package trie

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// Decoders read several bytes at a time, up to this far past the end of their
// slice. So every page ends in padding, which the slice's capacity covers.
const padding = 32

var le = binary.LittleEndian

func pad(p []byte) []byte { return append(p, make([]byte, padding)...) }

// An addr points into a page. Look-ups follow offsets without checking them,
// since a page has passed its checksum; whatever enumerates uses slices.
type addr struct{ p unsafe.Pointer }

func addrOf(p []byte) addr { return addr{unsafe.Pointer(unsafe.SliceData(p))} }

func (a addr) plus(n uint) addr    { return addr{unsafe.Add(a.p, n)} }
func (a addr) byte() uint          { return uint(*(*byte)(a.p)) }
func (a addr) short(at uint) uint  { return uint(le.Uint16((*[2]byte)(unsafe.Add(a.p, at))[:])) }
func (a addr) load(at uint) uint64 { return le.Uint64((*[8]byte)(unsafe.Add(a.p, at))[:]) }
func (a addr) bytes(n uint) []byte { return unsafe.Slice((*byte)(a.p), n+padding)[:n] }

// narrow reads a bit field of at most 56 bits.
func (a addr) narrow(bit, width uint) uint64 {
	return a.load(bit>>3) >> (bit & 7) & lowBits[width&63]
}

// field reads a bit field of at most 63 bits.
func (a addr) field(bit, width uint) uint64 {
	return (a.load(bit>>3)>>(bit&7) | a.load(bit>>3+1)<<((8-bit&7)&15)) & lowBits[width&63]
}

var lowBits = func() (masks [64]uint64) {
	for i := range masks {
		masks[i] = 1<<i - 1
	}
	return masks
}()

var lowBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// These compare eight bytes at once.
const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// zeroBytes returns the top bit of each byte that is zero.
func zeroBytes(x uint64) uint64 { return ^(x&^topBits + ^uint64(topBits) | x) & topBits }

// one and lesser stand in for branches that would often be mispredicted. The
// compiler keeps the branch in a min whose result is used to load something.
func one(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func lesser(a, b uint64) uint64 { return b ^ (a^b)&-one(a < b) }

// A bitWriter appends bit fields, lowest bit first.
type bitWriter struct {
	out  []byte
	held uint64
	n    uint
}

func (w *bitWriter) write(v uint64, width uint) {
	w.held |= v << (w.n & 63)
	if w.n += width; w.n >= 64 {
		w.out = le.AppendUint64(w.out, w.held)
		w.n -= 64
		w.held = v >> (width - w.n)
	}
}

func (w *bitWriter) close() []byte {
	return le.AppendUint64(w.out, w.held)[:len(w.out)+int(w.n+7)/8]
}

// A varint of n bytes holds 7n bits above n-1 zeros and a one, so that its
// length takes one instruction to find. A zero byte precedes a plain uint64.

func appendVarint(p []byte, v uint64) []byte {
	n := uint(bits.Len64(v|1)+6) / 7
	if n > 8 {
		return le.AppendUint64(append(p, 0), v)
	}
	return le.AppendUint64(p, (v<<1|1)<<((n-1)&63))[:uint(len(p))+n]
}

// wordAt decodes a varint below 2^32, and returns the position after it.
func wordAt(p []byte, at uint) (Word, uint) {
	x := le.Uint64(p[at : at+8])
	n := uint(bits.TrailingZeros64(x|0x80)) + 1
	return Word(x >> (n & 63) & (1<<(7*n&63) - 1)), at + n
}

func varintAt(p []byte, at uint) (uint64, uint) {
	x := le.Uint64(p[at : at+8])
	n := uint(bits.TrailingZeros64(x)) + 1
	if n > 8 {
		return le.Uint64(p[at+1 : at+9]), at + 9
	}
	return x >> n & (1<<(7*n) - 1), at + n
}

// padded makes room after a buffer of our own for decoders to read.
func padded(p []byte) []byte { return slices.Grow(p, padding) }
