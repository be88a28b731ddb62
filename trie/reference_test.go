package trie

import (
	"slices"
	"sync"
)

// A gram is an n-gram in the order of the text, filled up with None.
type gram [MaxOrder]Word

func gramOf(words ...Word) (g gram) {
	copy(g[:], words)
	return g
}

func (g gram) words() []Word {
	if n := slices.Index(g[:], None); n >= 0 {
		return g[:n]
	}
	return g[:]
}

// A reference lists every n-gram of a trie, worked out the slow way from the
// records that went in: context, then follower.
type reference map[gram]map[Word]Counts

func newReference(kind Kind, records map[gram]int64) reference {
	ref := reference{{}: {}}
	counts := map[gram]Counts{}
	for g, count := range records {
		words := g.words()
		for i := range words {
			if context := gramOf(words[i : len(words)-1]...); ref[context] == nil {
				ref[context] = map[Word]Counts{}
			}
			c := counts[gramOf(words[i:]...)]
			if i == 0 || kind == Derived {
				c.Raw += uint64(count)
			}
			counts[gramOf(words[i:]...)] = c
		}
	}
	for g := range counts {
		if words := g.words(); len(words) > 1 && kind != Opaque {
			c := counts[gramOf(words[1:]...)]
			c.Continuation++
			counts[gramOf(words[1:]...)] = c
		}
	}
	for g, c := range counts {
		if words := g.words(); c != (Counts{}) {
			ref[gramOf(words[:len(words)-1]...)][words[len(words)-1]] = c
		}
	}
	return ref
}

func (ref reference) walk(order, rawFrom int, context []Word, word Word) (levels []Level) {
	for n := 0; n <= len(context) && n < order; n++ {
		suffix := context[len(context)-n:]
		followers, ok := ref[gramOf(suffix...)]
		if !ok || n > 0 && suffix[0] == None {
			break
		}
		var level Level
		for w, c := range followers {
			count := c.Continuation
			if n >= rawFrom || n > 0 && suffix[0] == Begin {
				count = c.Raw
			}
			if level.add(count, 1); w == word {
				level.Count = count
			}
		}
		levels = append(levels, level)
	}
	return levels
}

type memorySpill struct {
	sync.Mutex
	blocks [][]byte
}

func (s *memorySpill) Append(block []byte) (int64, error) {
	s.Lock()
	defer s.Unlock()
	s.blocks = append(s.blocks, slices.Clone(block))
	return int64(len(s.blocks) - 1), nil
}

func (s *memorySpill) ReadAt(block []byte, at int64) error {
	s.Lock()
	defer s.Unlock()
	copy(block, s.blocks[at])
	return nil
}
