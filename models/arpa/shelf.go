package arpa

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/trie"
)

// A section is what has been set aside for one order.
type section struct {
	rows   atomic.Int64
	blocks [][]block // by share
	// contexts are its n-grams that are contexts, with their backoffs' codes, and
	// suffixes those that longer ones end with.
	contexts, suffixes pile
	// usual is the bits of the backoff that most contexts have, if the export is
	// complete. Those are left out of contexts, which saves most of the sorting.
	usual atomic.Uint32
}

// A block is groups of rows in the spill, as uint32s: the number of rows times 16,
// plus how many words their context's path shares with that of the group before;
// the rest of the path; and each row's word and the bits of its log10 probability.
type block struct {
	at   int64
	size int
}

const blockSize = 64 << 10

// present is the value of a suffix: the bits of -4, which has the lowest code, so
// that repeats can be summed without overflow.
const present = 0xC0800000

// A pile is a Sorter that several threads add to.
type pile struct {
	*trie.Sorter
	mu    sync.Mutex
	added int64
}

// add takes n-grams of an order, each followed by the bits of a float32.
func (p *pile) add(list []trie.Word, order int) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; len(list) > 0 && err == nil; list = list[order+1:] {
		err = p.Add(list[:order], backoff.Code(math.Float32frombits(list[order])))
		p.added++
	}
	return err
}

// A shelf holds what one thread has found for one order, until it fills a block.
type shelf struct {
	*export
	order, share       int
	block              []byte
	group              int                      // where the open group's number of rows is, plus 1
	path               [trie.MaxOrder]trie.Word // of the last group
	rows               int64
	contexts, suffixes []trie.Word // of the order below
	err                error
}

// inTextOrder appends the context that a path spells.
func inTextOrder(dst, path []trie.Word) []trie.Word {
	for _, word := range slices.Backward(path) {
		dst = append(dst, word)
	}
	return dst
}

func (s *shelf) addRow(path []trie.Word, word trie.Word, prob float64) {
	if len(s.block) >= blockSize {
		s.flush()
	}
	block := s.block
	if s.group == 0 {
		shared := 0
		for len(block) > 0 && shared < len(path) && path[shared] == s.path[shared] {
			shared++
		}
		s.group, block = len(block)+1, le.AppendUint32(block, uint32(shared))
		for i := shared; i < len(path); i++ {
			s.path[i], block = path[i], le.AppendUint32(block, path[i])
		}
	}
	le.PutUint32(block[s.group-1:], le.Uint32(block[s.group-1:])+16)
	s.block = le.AppendUint64(block, uint64(word)|uint64(math.Float32bits(min(0, s.logs.log10(prob))))<<32)
	s.rows++
	if !s.closed && len(path) > 1 { // all unigrams are listed anyway
		s.suffixes = append(inTextOrder(s.suffixes, path[:len(path)-1]), word, present)
	}
}

// endContext takes the backoff of the rows just added. once says that their context
// occurs only once.
func (s *shelf) endContext(path []trie.Word, weight float64, once bool) {
	s.group = 0
	bits := math.Float32bits(s.logs.log10(weight))
	if usual := &s.sections[len(path)].usual; s.complete && len(path) > 1 {
		if once && usual.Load() == 0 {
			usual.CompareAndSwap(0, bits)
		}
		if bits != 0 && usual.Load() == bits {
			return
		}
	}
	if s.contexts = append(inTextOrder(s.contexts, path), bits); len(s.contexts) >= blockSize {
		s.flush()
	}
}

// flush hands over all that the shelf holds, and returns its first failure.
func (s *shelf) flush() error {
	section, below := &s.sections[s.order], &s.sections[s.order-1]
	if len(s.block) > 0 && s.err == nil {
		b := block{size: len(s.block)}
		b.at, s.err = s.spill.Append(s.block)
		section.blocks[s.share] = append(section.blocks[s.share], b)
		section.rows.Add(s.rows)
	}
	s.err = cmp.Or(s.err, below.contexts.add(s.contexts, s.order-1), below.suffixes.add(s.suffixes, s.order-1))
	s.block, s.group, s.rows, s.contexts, s.suffixes = s.block[:0], 0, 0, s.contexts[:0], s.suffixes[:0]
	return s.err
}
