package search

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/internal/budget"
	"github.com/gramdb/gramdb/trie"
)

// neighbours counts each word that is near another. It is a table by word
// number, in pieces that are made when first needed, so a rare word's is small.
type neighbours []*[pieceSize]uint64

const (
	pieceSize     = 64
	neighbourCost = 9 // bytes a word, at most
)

func newNeighbours(c *store.Corpus) neighbours { return make(neighbours, c.Limit()/pieceSize+1) }

func (n neighbours) add(w trie.Word, count uint64) {
	if n[w/pieceSize] == nil {
		n[w/pieceSize] = new([pieceSize]uint64)
	}
	n[w/pieceSize][w%pieceSize] += count
}

// all yields the words that were counted, in order.
func (n neighbours) all() iter.Seq2[trie.Word, uint64] {
	return func(yield func(trie.Word, uint64) bool) {
		for i, piece := range n {
			for j := 0; piece != nil && j < pieceSize; j++ {
				if piece[j] > 0 && !yield(trie.Word(i*pieceSize+j), piece[j]) {
					return
				}
			}
		}
	}
}

// findNeighbours counts the words within a window of one that occurs so often, in
// time that follows that count.
func findNeighbours(ctx context.Context, c *store.Corpus, word trie.Word, count uint64, window int) (neighbours, error) {
	opts, size := c.Snapshot().DB().Options(), int64(c.Limit())*neighbourCost
	if err := budget.Fit(opts.Memory, tableShare, int64(c.Size()), size); err != nil {
		return nil, err
	}
	near := newNeighbours(c)
	for distance := 1; distance <= window; distance++ {
		places := []int{distance}
		if c.Listed() { // a table may lack an n-gram's prefix, which a sweep would start from
			places = append(places, 0)
		}
		for _, at := range places {
			slots := anyWords(distance + 1)
			slots[at] = oneOf(word)
			err := newPlan(c, slots).run(ctx, func(h *hit) error {
				near.add(h.words[distance-at], h.count)
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	if c.Listed() {
		return near, nil
	}
	threads := min(opts.Threads, int(tableShare*float64(opts.Memory)/float64(size)), 1+int(count/parallelCost))
	batch := int(min(opts.Memory/128/int64(threads*window), 1<<20))
	return near, near.sweep(ctx, c, word, window, threads, batch)
}

// sweep adds the words that come after one in a corpus of text. Each thread has
// a table of its own.
func (n neighbours) sweep(ctx context.Context, c *store.Corpus, word trie.Word, window, threads, batch int) error {
	tables := []neighbours{n}
	group, ctx := errgroup.WithContext(ctx)
	for i := range threads {
		if i > 0 {
			tables = append(tables, newNeighbours(c))
		}
		s := &sweep{ctx: ctx, cursor: c.Cursor(), near: tables[i], share: i, shares: threads, levels: make([][]uint64, window), batch: batch}
		s.levels[0] = []uint64{uint64(word) << 32}
		group.Go(func() error { return s.extend(0) })
	}
	err := group.Wait()
	for _, table := range tables[1:] {
		for w, count := range table.all() {
			n.add(w, count)
		}
	}
	return err
}

// A sweep counts what comes after a word, by extending it to the right a word at
// a time. Each longer phrase is another descent from the root, so phrases are
// gathered and visited in the trie's order, which reads each page once.
type sweep struct {
	ctx           context.Context
	cursor        *trie.Cursor
	near          neighbours
	share, shares int // which of the word's followers this thread takes
	// levels[i] are phrases of i+1 words: each its last word, and in the low half
	// the place of the rest in the level before. As numbers, they sort as in the trie.
	levels [][]uint64
	batch  int // about the most that a level holds
}

// extend counts the followers of one level's phrases, and empties it.
func (s *sweep) extend(level int) error {
	slices.Sort(s.levels[level])
	var phrase [trie.MaxOrder]trie.Word
	goesOn := level+1 < len(s.levels)
	for at, entry := range s.levels[level] {
		for i := level; i >= 0; i-- {
			if phrase[i] = trie.Word(entry >> 32); i > 0 {
				entry = s.levels[i-1][uint32(entry)]
			}
		}
		if s.cursor.Seek(phrase[:level+1]) {
			for w, counts := range s.cursor.Followers(trie.Unknown) {
				if level > 0 || int(w)%s.shares == s.share {
					if s.near.add(w, counts.Raw); goesOn {
						s.levels[level+1] = append(s.levels[level+1], uint64(w)<<32|uint64(at))
					}
				}
			}
		}
		if err := cmp.Or(s.cursor.Err(), s.ctx.Err()); err != nil {
			return err
		}
		if goesOn && (len(s.levels[level+1]) >= s.batch || at+1 == len(s.levels[level])) {
			if err := s.extend(level + 1); err != nil {
				return err
			}
		}
	}
	s.levels[level] = s.levels[level][:0]
	return nil
}
