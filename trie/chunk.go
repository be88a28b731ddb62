package trie

import (
	"math/bits"

	"github.com/gramdb/gramdb/trie/bulk"
)

// A contextSort sorts positions in a stream of words by the n-grams that end
// there, in key order. Each position carries as many words of its key as fit
// above it in a uint64; ties are then refilled with the next words and sorted
// again, so the stream is seldom read at random.
type contextSort struct {
	shape
	words             []Word
	spare             []uint64
	wordBits, posBits uint
	perKey            int
	sink              Word // keeps the compiler from dropping loads made only for the cache
}

func (c *contextSort) prepare(s shape, words []Word, largest Word) {
	c.shape, c.words = s, words
	c.wordBits, c.posBits = uint(bits.Len32(largest|1)), uint(bits.Len(uint(len(words))))
	c.perKey = int((64 - c.posBits) / c.wordBits)
}

func (c *contextSort) position(key uint64) int { return int(key & (1<<(c.posBits&63) - 1)) }

// fill gives each position words [from, to) of its key. ended says that the
// contexts are known to have ended before that.
func (c *contextSort) fill(keys []uint64, from, to int, ended bool) {
	words, shift, posBits := c.words, c.wordBits&63, c.posBits&63
	contexts, follower, start := min(to, c.last), to > c.last, -Word(one(!ended))
	for len(keys) > 0 {
		burst := keys[:min(len(keys), 128)]
		keys = keys[len(burst):]
		if from > 0 && len(burst) > 8 {
			for _, key := range burst {
				c.sink += words[max(c.position(key)-from, 0)]
			}
		}
		for i, key := range burst {
			at, live, packed := int(key&(1<<posBits-1)), start, uint64(0)
			for j := from; j < contexts; j++ {
				w := words[max(at-1-j, 0)] & live
				live = -Word(one(w > Begin))
				packed = packed<<shift | uint64(w)
			}
			if follower {
				packed = packed<<shift | uint64(words[at])
			}
			burst[i] = packed<<posBits | uint64(at)
		}
	}
}

// sort orders positions that agree on the words before from, and calls emit
// with each group of equal n-grams, after putting their key in r.
func (c *contextSort) sort(keys []uint64, from int, r *record, emit func(group []uint64)) {
	to := min(from+c.perKey, c.last+1)
	c.fill(keys, from, to, from > 0 && r.key[from-1] <= Begin)
	sortKeys(keys, &c.spare, c.posBits)
	mask, untouched := uint64(1)<<c.wordBits-1, len(keys)
	for len(keys) > 0 {
		// The rest of each key is far away in the stream. Loads in a burst overlap.
		if from == 0 && len(keys) <= untouched {
			burst := keys[:min(len(keys), 128)]
			for _, key := range burst {
				c.sink += c.words[max(c.position(key)-to, 0)]
			}
			untouched = len(keys) - len(burst)
		}
		packed, n := keys[0]>>(c.posBits&63), 1
		for n < len(keys) && keys[n]>>(c.posBits&63) == packed {
			n++
		}
		for j := to - 1; j >= from; j-- {
			r.key[j] = Word(packed & mask)
			packed >>= c.wordBits & 63
		}
		switch {
		case to > c.last:
			emit(keys[:n])
		case n == 1:
			at := c.position(keys[0])
			for j := to; j < c.last; j++ {
				r.key[j] = c.words[max(at-1-j, 0)] & -Word(one(r.key[j-1] > Begin))
			}
			r.key[c.last] = c.words[at]
			emit(keys[:1])
		default:
			c.sort(keys[:n], to, r, emit)
		}
		keys = keys[n:]
	}
}

// A chunk is input waiting to be sorted. It starts with None, at which every
// context ends.
type chunk struct {
	words []Word
	// In a chunk of text, every word from first on but Begin ends an n-gram. A
	// listed chunk holds for each n-gram its length, None, its words, and the
	// two halves of its count.
	first  int
	listed bool
}

func (c *chunk) list(ngram []Word, count int64) {
	c.words = append(append(c.words, Word(len(ngram)), None), ngram...)
	c.words = append(c.words, Word(count), Word(count>>32))
}

// positions appends where each n-gram ends, and finds the largest word.
func (c *chunk) positions(keys []uint64) (_ []uint64, largest Word) {
	if !c.listed {
		for at, w := range c.words {
			largest |= w
			if w > Begin && at >= c.first {
				keys = append(keys, uint64(at))
			}
		}
		return keys, largest
	}
	for at := c.first; at < len(c.words); at += 3 {
		n := int(c.words[at])
		for _, w := range c.words[at+2:][:n] {
			largest |= w
		}
		at += n + 1
		keys = append(keys, uint64(at))
	}
	return keys, largest
}

// A chunkSorter turns chunks into runs, reusing its buffers.
type chunkSorter struct {
	contextSort
	keys []uint64
}

func (cs *chunkSorter) write(s shape, c *chunk, out *runWriter) {
	most := len(c.words)
	if c.listed {
		most /= 5
	}
	cs.keys = bulk.Resize(cs.keys, most)
	keys, largest := c.positions(cs.keys[:0])
	cs.prepare(s, c.words, largest)
	var r record
	cs.sort(keys, 0, &r, func(group []uint64) {
		r.count = int64(len(group))
		if c.listed {
			if r.count = 0; len(group) > 1 && out.distinct && out.err == nil {
				out.err = &DuplicateError{s.ngram(nil, &r)}
			}
			for _, key := range group {
				at := cs.position(key)
				r.count += int64(c.words[at+1]) | int64(c.words[at+2])<<32
			}
		}
		out.write(&r)
	})
}
