package paged

import (
	"encoding/binary"
	"math"
)

// mapLeaf steps through the rows of a leaf.
type mapLeaf struct {
	rest, key, value []byte
}

// stretches are the runs of mapStride rows in a leaf, each starting with a whole key.
type stretches struct{ rows, starts []byte }

func stretchesOf(leaf []byte) (s stretches) {
	if leaf != nil {
		end := len(leaf) - 4 - 4*int(le.Uint32(leaf[len(leaf)-4:]))
		s = stretches{leaf[:end], leaf[end : len(leaf)-4]}
	}
	return s
}

func (s stretches) len() int { return len(s.starts) / 4 }

// from returns the rows from a stretch on.
func (s stretches) from(i int) []byte {
	if s.len() == 0 {
		return nil
	}
	return s.rows[le.Uint32(s.starts[4*i:]):]
}

// reaches reports whether a stretch starts at or before a key with a head.
func (s stretches) reaches(i int, key string, head uint64) bool {
	row := s.rows[le.Uint32(s.starts[4*i:]):]
	_, size, _, first, ok := shortRow(row)
	if !ok {
		_, size, _, first = longRow(row)
	}
	return atMost(first[:size], key, head)
}

// find returns the only stretch that can hold key.
func (s stretches) find(key string) (at int) {
	for n, head := s.len(), headOf([]byte(key)); n > 1; n -= n / 2 {
		if s.reaches(at+n/2, key, head) {
			at += n / 2
		}
	}
	return at
}

// seekLeaf returns a leaf's rows from at most mapStride before key.
func seekLeaf(leaf []byte, key string) []byte {
	s := stretchesOf(leaf)
	return s.from(s.find(key))
}

// atMost reports whether a stored key is at or before a key with a head.
func atMost(stored []byte, key string, head uint64) bool {
	order := headOf(stored)
	return order < head || order == head && string(stored) <= key
}

// headOf returns the first bytes of a key as a number, which nearly always orders it.
func headOf(key []byte) (head uint64) {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (math.MaxUint64 >> (8 * uint(len(key))))
	}
	for i, c := range key {
		head |= uint64(c) << (56 - 8*i)
	}
	return head
}

// shortRow is longRow for the usual row, whose sizes take a byte each.
func shortRow(row []byte) (shared, suffix, value int, rest []byte, ok bool) {
	return int(row[0]), int(row[1]), int(row[2]), row[3:], row[0]|row[1]|row[2] < 0x80
}

// longRow returns a row's sizes, and what comes after them.
func longRow(row []byte) (shared, suffix, value int, rest []byte) {
	var sizes [3]int
	for i := range sizes {
		v, n := binary.Uvarint(row)
		sizes[i], row = int(v), row[n:]
	}
	return sizes[0], sizes[1], sizes[2], row
}

func (l *mapLeaf) next() bool {
	if len(l.rest) == 0 {
		return false
	}
	shared, suffix, value, rest, ok := shortRow(l.rest)
	if !ok {
		shared, suffix, value, rest = longRow(l.rest)
	}
	l.key, l.value, l.rest = append(l.key[:shared], rest[:suffix]...), rest[suffix:][:value], rest[suffix+value:]
	return true
}

// valueIn returns the value of key in rows that start with a whole key, or nil.
func valueIn(rest []byte, key string) []byte {
	// Tracking how much of key the last row matched saves building each key.
	for matched := 0; len(rest) > 0; {
		shared, suffixSize, valueSize, row, ok := shortRow(rest)
		if !ok {
			shared, suffixSize, valueSize, row = longRow(rest)
		}
		if rest = row[suffixSize+valueSize:]; shared > matched {
			continue
		}
		suffix, value := row[:suffixSize], row[suffixSize:][:valueSize]
		n := commonPrefix(suffix, key[shared:])
		matched = shared + n
		if n == len(suffix) && matched == len(key) {
			return value
		}
		if n < len(suffix) && (matched == len(key) || suffix[n] > key[matched]) {
			break
		}
	}
	return nil
}

func encodeMapLeaf(dst []byte, rows []Row[string], data []byte) []byte {
	var starts []byte
	at := uint32(0)
	for i, row := range rows {
		shared := 0
		if i%mapStride == 0 {
			starts = le.AppendUint32(starts, uint32(len(dst)))
		} else {
			shared = commonPrefix(rows[i-1].Key, row.Key)
		}
		for _, size := range [...]uint64{uint64(shared), uint64(len(row.Key) - shared), row.A} {
			dst = binary.AppendUvarint(dst, size)
		}
		dst = append(append(dst, row.Key[shared:]...), data[at:][:row.A]...)
		at = row.End
	}
	return le.AppendUint32(append(dst, starts...), uint32(len(starts)/4))
}

func commonPrefix[S string | []byte](a S, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
