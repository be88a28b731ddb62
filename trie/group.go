package trie

import (
	"math/bits"

	"github.com/gramdb/gramdb/trie/bulk"
)

// A Grouper orders the words of a large batch by their contexts, so that a
// Walker reads each page once and in order, as suits a trie larger than memory.
// It reuses its buffers.
type Grouper struct {
	contextSort
	keys      []uint64
	positions [Lanes]uint32
}

// Group sorts one of several equal shares of the positions in words[from:] that
// hold a word to predict, and returns their number. No two shares have a context
// in common. There must be fewer than 2^32 words.
func (g *Grouper) Group(words []Word, from, share, shares int) int {
	keys := bulk.Resize(g.keys, len(words)/shares+len(words)/8+1)
	var largest, previous Word
	n := 0
	for at, w := range words {
		if n == len(keys) {
			keys = append(keys, keys...)
		}
		// Rare words that are numbered alike share pages, and so stay together.
		stripe := previous >> (uint(bits.Len32(previous)) / 2 & 31)
		keys[n] = uint64(at)
		n += int(one(w > Begin) & one(at >= from) & one(int(uint64(stripe*0x9E3779B1)*uint64(shares)>>32) == share))
		largest, previous = largest|w, w
	}
	g.keys = keys[:n]
	g.prepare(shape{last: MaxOrder - 1}, words, largest)
	g.fill(g.keys, 0, min(g.perKey, 4), false)
	sortKeys(g.keys, &g.spare, g.posBits)
	return len(g.keys)
}

// Positions returns up to Lanes positions of the last Group, from the ith on.
// They are valid until the next call.
func (g *Grouper) Positions(i int) []uint32 {
	keys := g.keys[i:min(i+Lanes, len(g.keys))]
	for j, key := range keys {
		g.positions[j] = uint32(g.position(key))
	}
	return g.positions[:len(keys)]
}
