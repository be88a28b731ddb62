package trie

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/trie/bulk"
	"golang.org/x/sync/errgroup"
)

// ErrOverflow reports counts that would add up to more than a count can hold.
var ErrOverflow = errors.New("the counts would add up to more than 2^63")

// A DuplicateError reports an n-gram that a Distinct Sorter was given twice.
type DuplicateError struct{ NGram []Word }

func (e *DuplicateError) Error() string { return "an n-gram is listed twice" }

// Resources are what a Sorter, and the merge of its records, may use.
type Resources struct {
	Memory  int64 // bytes for sorting, besides what Spill holds
	Threads int
	Spill   Spill
	// Words is about how many words will be added, if that is known. It helps
	// to share the work evenly.
	Words int64
}

// A Sorter takes n-grams in any order, and sorts and sums them for a merge. It
// sorts chunks of its input in the background, into runs. One goroutine adds
// to it, and must end with Close.
type Sorter struct {
	shape
	Resources
	// Distinct, if set before the first Add, makes an n-gram that is added twice
	// a [DuplicateError] from any later call or the merge, and not a sum.
	Distinct bool

	ctx                         context.Context
	chunkSize, blockSize, fanIn int

	text, listed chunk
	total        uint64 // of all counts

	group *errgroup.Group
	idle  chan *sortWorker // a nil stands for a worker not made yet
	mu    sync.Mutex
	runs  []run
}

type sortWorker struct {
	chunkSorter
	chunk chunk
}

// NewSorter starts a batch for tries of t's order.
func NewSorter(ctx context.Context, t Trie, res Resources) *Sorter {
	res.Threads = max(1, res.Threads)
	s := &Sorter{shape: t.shape(), Resources: res, idle: make(chan *sortWorker, res.Threads)}
	s.group, s.ctx = errgroup.WithContext(ctx)
	for range res.Threads {
		s.idle <- nil
	}
	// A word takes 4 bytes while its chunk fills, and 20 while it is sorted.
	threads := int64(res.Threads)
	size := min(res.Memory/(20*threads+8), 1<<23)
	if res.Words > 1<<16 {
		rounds := res.Words/max(1, size*threads) + 1
		size = min(size, res.Words/(rounds*threads)+4*MaxOrder)
	}
	s.chunkSize = int(max(size, 4*MaxOrder))
	s.blockSize = int(min(max(res.Memory>>13, 64), 32<<10))
	s.fanIn = int(min(max(res.Memory/(8*threads*int64(s.blockSize)), 2), 512))
	s.text = chunk{words: []Word{None}, first: 1}
	s.listed = chunk{words: []Word{None}, first: 1, listed: true}
	return s
}

// AddText counts once the longest n-gram that ends at each word of text, which
// continues that of the previous call.
func (s *Sorter) AddText(text []Word) error {
	s.total += uint64(len(text))
	for len(text) > 0 {
		n := min(len(text), s.chunkSize-len(s.text.words))
		s.reserve(&s.text, n)
		s.text.words, text = append(s.text.words, text[:n]...), text[n:]
		if len(s.text.words) == s.chunkSize {
			if err := s.dispatch(&s.text); err != nil {
				return err
			}
		}
	}
	return nil
}

// Add adds a positive count for an n-gram no longer than the order.
func (s *Sorter) Add(ngram []Word, count int64) error {
	if s.total += uint64(count); s.total > math.MaxInt64 {
		return ErrOverflow
	}
	// Listed n-grams have fewer positions to sort, which leaves room for words.
	if len(s.listed.words)+len(ngram)+4 > s.chunkSize {
		if err := s.dispatch(&s.listed); err != nil {
			return err
		}
	}
	s.reserve(&s.listed, len(ngram)+4)
	s.listed.list(ngram, count)
	return nil
}

// reserve takes a whole chunk at once when the input proves not to be small.
func (s *Sorter) reserve(c *chunk, n int) {
	if need := len(c.words) + n; need > cap(c.words) && need > 1<<16 {
		c.words = append(bulk.Make[Word](0, s.chunkSize), c.words...)
	}
}

// dispatch hands a chunk to a worker, and leaves an empty one in its place.
func (s *Sorter) dispatch(c *chunk) error {
	if len(c.words) == c.first {
		return nil
	}
	var w *sortWorker
	select {
	case w = <-s.idle:
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
	if w == nil {
		w = new(sortWorker)
	}
	w.chunk, c.words = *c, append(w.chunk.words[:0], None)
	if !c.listed {
		c.words = append(c.words, w.chunk.words[max(1, len(w.chunk.words)-s.last):]...)
	}
	c.first = len(c.words)
	s.group.Go(func() error {
		defer func() { s.idle <- w }()
		out := s.newRun(0)
		w.write(s.shape, &w.chunk, out)
		return s.keep(out)
	})
	return nil
}

func (s *Sorter) newRun(level int) *runWriter {
	return &runWriter{shape: s.shape, run: run{level: level, distinct: s.Distinct}, spill: s.Spill, blockSize: s.blockSize << min(level, 4)}
}

// keep ends a run. When a level has too many to read side by side, they become
// one run of the next.
func (s *Sorter) keep(out *runWriter) error {
	if out.flush(); out.err != nil {
		return out.err
	}
	s.mu.Lock()
	s.runs = append(s.runs, out.run)
	other := func(r run) bool { return r.level != out.level }
	peers := slices.DeleteFunc(slices.Clone(s.runs), other)
	full := len(peers) >= max(2, s.fanIn>>min(out.level, 4))
	if full {
		s.runs = slices.DeleteFunc(s.runs, func(r run) bool { return !other(r) })
	}
	s.mu.Unlock()
	if !full {
		return nil
	}
	in, merged := mergeRuns(s.shape, s.Spill, peers, 0, math.MaxUint64), s.newRun(out.level+1)
	var records [64]record
	for n := len(records); n == len(records) && merged.err == nil; {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		n = in.read(records[:])
		for i := range n {
			merged.write(&records[i])
		}
	}
	if in.err != nil {
		return in.err
	}
	return s.keep(merged)
}

// Close sorts what is left, waits for the workers and frees their memory. It
// may be called again.
func (s *Sorter) Close() error {
	var err error
	if s.idle != nil {
		if err = s.dispatch(&s.text); err == nil {
			err = s.dispatch(&s.listed)
		}
	}
	if failed := s.group.Wait(); failed != nil {
		err = failed
	}
	s.idle, s.text, s.listed = nil, chunk{}, chunk{}
	return err
}

// splitters returns ascending first words that cut the records into parts of
// about equal size: several for each thread, since parts differ in cost.
func (s *Sorter) splitters() []Word {
	var firsts, splitters []Word
	for _, r := range s.runs {
		for _, b := range r.blocks {
			firsts = append(firsts, b.first)
		}
	}
	parts := min(16*s.Threads, len(firsts)/(2*len(s.runs)+1))
	if s.Threads == 1 || parts < 2 {
		return nil
	}
	slices.Sort(firsts)
	for i := 1; i < parts; i++ {
		splitters = append(splitters, max(1, firsts[i*len(firsts)/parts]))
	}
	return slices.Compact(splitters)
}
