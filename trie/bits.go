package trie

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Decoders read eight bytes at a time, up to that far past the end of their
// slice. So every page ends in padding, which the slice's capacity covers.
const padding = 8

var le = binary.LittleEndian

func pad(p []byte) []byte { return le.AppendUint64(p, 0) }

func load(p []byte, at uint) uint64 { return le.Uint64(p[at : at+8]) }

// narrow reads a bit field of at most 56 bits.
func narrow(p []byte, bit uint, mask uint64) uint64 { return load(p, bit>>3) >> (bit & 7) & mask }

// field reads a bit field of any width.
func field(p []byte, bit, width uint) uint64 {
	v := load(p, bit>>3) >> (bit & 7)
	if width > 56 {
		v |= load(p, bit>>3+1) << (8 - bit&7)
	}
	return v & (1<<width - 1)
}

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
	x := load(p, at)
	n := uint(bits.TrailingZeros64(x)) + 1
	if n > 8 {
		return load(p, at+1), at + 9
	}
	return x >> n & (1<<(7*n) - 1), at + n
}

// padded makes room after a buffer of our own for decoders to read.
func padded(p []byte) []byte { return slices.Grow(p, padding) }
