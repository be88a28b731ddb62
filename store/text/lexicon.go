package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/bulk"
)

// A Lexicon numbers words in order of first appearance. Numbers below
// trie.FirstWord spell "" and the three markers. A word costs its bytes and 34
// to 62 more, none of which the garbage collector scans.
//
// Any number of goroutines may read a Lexicon that none is changing.
type Lexicon struct {
	slots  []slot // open addressing with linear probing; the length is a power of two
	bounds []int  // word id is arena[bounds[id]:bounds[id+1]]
	arena  []byte
	sink   trie.Word // keeps the compiler from dropping loads made only for the cache
	seed   uint64    // random, so that no text can be made to collide
}

// A slot identifies a word of up to headSize bytes without touching the arena.
type slot struct {
	head uint64 // the first bytes, little-endian and zero-padded
	size uint32
	id   trie.Word // None in a free slot
}

const (
	headSize = 8
	minSlots = 32
	slotSize = 16
)

// NewLexicon returns a Lexicon that holds only the markers.
func NewLexicon() *Lexicon {
	l := &Lexicon{seed: rand.Uint64()}
	l.Reset()
	return l
}

// Reset forgets all words but the markers, and keeps the memory.
func (l *Lexicon) Reset() { l.reset(len(l.slots)) }

// reset is Reset in time proportional to the expected number of slots, so that
// a small block does not pay for an earlier large one.
func (l *Lexicon) reset(slots int) {
	l.empty(slots)
	for _, marker := range markers {
		l.Intern([]byte(marker))
	}
}

// reserve makes room for about n short words, before a reset.
func (l *Lexicon) reserve(n int) {
	l.bounds, l.arena = slices.Grow(l.bounds[:0], n), slices.Grow(l.arena[:0], 8*n)
	if cap(l.slots) < n {
		l.slots = make([]slot, 1<<bits.Len(uint(n-1)))
	}
}

// empty is reset without the markers.
func (l *Lexicon) empty(slots int) {
	l.bounds = append(l.bounds[:0], 0, 0)
	l.arena = l.arena[:0]
	l.resize(max(minSlots, min(cap(l.slots), 1<<bits.Len(uint(slots))>>1)))
}

// Len returns the highest number in use, plus one.
func (l *Lexicon) Len() int { return len(l.bounds) - 1 }

// Bytes returns the memory that the Lexicon holds.
func (l *Lexicon) Bytes() int64 {
	return int64(cap(l.slots))*slotSize + int64(cap(l.bounds))*bits.UintSize/8 + int64(cap(l.arena))
}

// Word returns the spelling of id, which must be below Len. The bytes are
// read-only, and valid until Reset.
func (l *Lexicon) Word(id trie.Word) []byte {
	start, end := l.bounds[id], l.bounds[id+1]
	return l.arena[start:end:end]
}

// Find returns the number of word, or trie.None.
func (l *Lexicon) Find(word []byte) trie.Word { return l.probe(word, headOf(word)).id }

// Intern returns the number of word, giving it the next one if it is new.
func (l *Lexicon) Intern(word []byte) trie.Word {
	head := headOf(word)
	s := l.probe(word, head)
	if s.id != trie.None || len(word) == 0 {
		return s.id
	}
	return l.insert(s, word, head)
}

// InternAll appends the number of each word of another Lexicon, in the order of
// its numbers there, which begin with trie.None.
func (l *Lexicon) InternAll(numbers []trie.Word, other *Lexicon) []trie.Word {
	var hashes [32]uint64
	for first := 0; first < other.Len(); first += len(hashes) {
		burst := hashes[:min(len(hashes), other.Len()-first)]
		for i := range burst {
			word := other.Word(trie.Word(first + i))
			burst[i] = l.hash(word, headOf(word))
		}
		// In a loop of their own, the waits for the slots overlap.
		for _, hash := range burst {
			l.sink += l.slots[hash&uint64(len(l.slots)-1)].id
		}
		for i := range burst {
			numbers = append(numbers, l.Intern(other.Word(trie.Word(first+i))))
		}
	}
	return numbers
}

func (l *Lexicon) hash(word []byte, head uint64) uint64 {
	hash := l.mix(head)
	if len(word) > headSize {
		for i := headSize; i < len(word)-8; i += 8 {
			hash = l.mix(hash ^ binary.LittleEndian.Uint64(word[i:]))
		}
		hash = l.mix(hash^binary.LittleEndian.Uint64(word[len(word)-8:])) + uint64(len(word))
	}
	return hash
}

// probe returns the slot of word, or the free slot where it belongs.
func (l *Lexicon) probe(word []byte, head uint64) *slot {
	hash := l.hash(word, head)
	for mask := uint64(len(l.slots) - 1); ; hash++ {
		s := &l.slots[hash&mask]
		if s.head == head && s.size == uint32(len(word)) && (len(word) <= headSize || bytes.Equal(l.Word(s.id), word)) {
			return s
		}
		if s.id == trie.None {
			return s
		}
	}
}

// insert puts word into the free slot that probe returned for it.
func (l *Lexicon) insert(s *slot, word []byte, head uint64) trie.Word {
	id := trie.Word(l.Len())
	*s = slot{head, uint32(len(word)), id}
	if len(l.bounds) == cap(l.bounds) { // double, where append would add only a quarter
		l.bounds, l.arena = slices.Grow(l.bounds, len(l.bounds)), slices.Grow(l.arena, len(l.arena))
	}
	l.arena = append(l.arena, word...)
	l.bounds = append(l.bounds, len(l.arena))
	if l.Len() > len(l.slots)/8*5 {
		l.resize(2 * len(l.slots))
	}
	return id
}

// resize rebuilds the table with n slots. Words enter in their first order,
// which leaves the early ones, usually the frequent, nearest their home slots.
func (l *Lexicon) resize(n int) {
	if n > cap(l.slots) {
		l.slots = bulk.Make[slot](n, n)
	}
	// Even if it is new: memory that is first read and then written faults twice.
	l.slots = l.slots[:n]
	clear(l.slots)
	for id := trie.Begin; int(id) < l.Len(); id++ {
		word := l.Word(id)
		head := headOf(word)
		*l.probe(word, head) = slot{head, uint32(len(word)), id}
	}
}

func (l *Lexicon) mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x^l.seed, 0x9E3779B97F4A7C15)
	return hi ^ lo
}

// headOf returns the first bytes of word as a slot holds them.
func headOf(word []byte) uint64 {
	switch n := len(word); {
	case n >= headSize:
		return binary.LittleEndian.Uint64(word)
	case n >= 4: // two loads that overlap
		return uint64(binary.LittleEndian.Uint32(word)) | uint64(binary.LittleEndian.Uint32(word[n-4:]))<<(8*(n-4))
	case n > 0:
		return uint64(word[0]) | uint64(word[n/2])<<(8*(n/2)) | uint64(word[n-1])<<(8*(n-1))
	}
	return 0
}
