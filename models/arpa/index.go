package arpa

import (
	"math/bits"
	"math/rand/v2"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/bulk"
)

// An index numbers the words of a fixed vocabulary. Most of an import's parsing
// would be waiting for a Lexicon's memory, a word at a time. So an index holds
// whole words in its slots, and is asked for many at once, whose misses overlap.
type index struct {
	slots []slot // open addressing with linear probing
	long  *text.Lexicon
	seed  uint64
}

// A slot has a word of up to 12 bytes, filled up with NULs, which no word has. For
// a longer word, low is its number in long, shifted so as to begin with a NUL.
type slot struct {
	low    uint64
	high   uint32
	number trie.Word // None in a free slot
}

const inlineSize = 12

func newIndex(words *text.Lexicon, numbers []trie.Word) *index {
	size := 2 * words.Len()
	x := &index{slots: bulk.Make[slot](size, size), long: text.NewLexicon(), seed: rand.Uint64()}
	var word []byte
	for id := trie.Begin; int(id) < words.Len(); id++ {
		word = withRoom(word, words.Word(id))
		if len(word) > inlineSize {
			x.long.Intern(word)
		}
		key := x.key(word)
		s := x.probe(key)
		*s, s.number = key, numbers[id]
	}
	return x
}

// withRoom copies text into a buffer that can be read for 16 bytes past its end.
func withRoom(buffer, text []byte) []byte {
	return append(append(buffer[:0], text...), make([]byte, 16)...)[:len(text)]
}

// key returns a slot for a word that has room after it. Its number is where to
// start looking.
func (x *index) key(word []byte) (s slot) {
	if n := uint(len(word)); n > inlineSize {
		s.low = uint64(x.long.Find(word))<<8 | 1<<63
	} else {
		s.low = le.Uint64(word[:8]) & (1<<(8*n) - 1)
		s.high = le.Uint32(word[8:12]) & uint32(uint64(1)<<(8*max(n, 8)&63)-1)
	}
	a, b := bits.Mul64(s.low^x.seed, 0x9E3779B97F4A7C15^uint64(s.high)<<1)
	s.number = trie.Word((a ^ b) >> 32 * uint64(len(x.slots)) >> 32)
	return s
}

// probe returns the slot of a key, or the free one where it belongs.
func (x *index) probe(key slot) *slot {
	for at := int(key.number); ; at++ {
		if at == len(x.slots) {
			at = 0
		}
		if s := &x.slots[at]; s.low == key.low && s.high == key.high || s.number == trie.None {
			return s
		}
	}
}

// find appends the number of each key, or None.
func (x *index) find(numbers []trie.Word, keys []slot) []trie.Word {
	first := len(numbers)
	for _, key := range keys {
		numbers = append(numbers, x.slots[key.number].number) // only to load the slot
	}
	for i, key := range keys {
		numbers[first+i] = x.probe(key).number
	}
	return numbers
}
