package trie

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/gramdb/gramdb/trie/paged"
	"golang.org/x/sync/errgroup"
)

// DefaultPageSize is the usual size of a page.
const DefaultPageSize = 16 << 10

// MergeOptions adjust a merge.
type MergeOptions struct {
	Subtract bool
	PageSize int // at most DefaultPageSize, which 0 means
	// Progress, if set, hears the share that is done, from one goroutine at a time.
	Progress func(done float64)
	// Gone, if set, hears of each word that no longer follows anything, in order.
	Gone func(Word)
}

// A NegativeError reports a subtraction of more than there is.
type NegativeError struct {
	NGram  []Word
	Excess uint64 // how many times too often
}

func (e *NegativeError) Error() string { return "a count would become negative" }

// Merge adds the n-grams of s to t, or subtracts them, and closes s. It writes
// new pages in place of those that change, and frees the old. After an error,
// the caller must discard all that was written and freed.
//
// A first build is the same merge into an empty trie. The root's children are
// shared out among threads; only the root's followers need all of them, and are
// updated last.
func (t Trie) Merge(ctx context.Context, pages paged.Writer, s *Sorter, opts MergeOptions) (Trie, error) {
	if err := s.Close(); err != nil {
		return t, err
	}
	total := s.total
	for _, stats := range t.Stats {
		if t.Kind != Opaque && !opts.Subtract && total+uint64(stats.Total) > math.MaxInt64 {
			return t, ErrOverflow
		}
	}
	if opts.PageSize == 0 {
		opts.PageSize = DefaultPageSize
	}
	job := &mergeJob{shape: t.shape(), MergeOptions: opts, pages: pages, sorter: s}
	job.top = job.newMerger(ctx)
	r := reader{pages: pages}
	old := r.root(t)
	if r.err != nil {
		return t, r.err
	}
	children := job.top.levels[0].open(old)
	if old != nil {
		pages.Free(t.Root)
	}
	if err := job.mergeChildren(ctx, children.bytes); err != nil {
		return t, err
	}
	root, err := job.top.finishNode(nil, old, 0)
	if err != nil {
		return t, err
	}
	merged := Trie{Order: t.Order, Kind: t.Kind, Stats: make([]Stats, t.Order)}
	copy(merged.Stats, t.Stats)
	for i := range merged.Stats {
		merged.Stats[i].merge(&job.top.stats[i])
	}
	if len(root) > 0 {
		merged.Root, err = pages.Put(pad(root))
	}
	return merged, err
}

// A mergeJob is what the threads of a merge share.
type mergeJob struct {
	shape
	MergeOptions
	pages  paged.Writer
	sorter *Sorter

	mu  sync.Mutex
	top *merger // gathers the changes to the root
}

// mergeChildren updates the root's children, which are always paged.
func (job *mergeJob) mergeChildren(ctx context.Context, index paged.Index) error {
	out := &job.top.levels[0].children.out
	starts := append([]Word{0}, job.sorter.splitters()...)
	parts := []paged.Part[Word]{paged.Whole[Word](index)}
	for i, start := range starts[1:] {
		lower, upper, err := out.Split(parts[i], start)
		if err != nil {
			return err
		}
		parts = append(parts[:i], lower, upper)
	}

	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	done := 0
	for range min(job.sorter.Threads, len(parts)) {
		group.Go(func() error {
			m := job.newMerger(ctx)
			for i := int(taken.Add(1) - 1); i < len(parts); i = int(taken.Add(1) - 1) {
				limit := uint64(math.MaxUint64)
				if i+1 < len(parts) {
					limit = uint64(starts[i+1])
				}
				var err error
				if parts[i], err = m.mergePart(parts[i], starts[i], limit); err != nil {
					return err
				}
				job.mu.Lock()
				if done++; job.Progress != nil {
					job.Progress(float64(done) / float64(len(parts)))
				}
				job.mu.Unlock()
			}
			m.report()
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, part := range parts {
		out.Join(part)
	}
	return nil
}

// mergePart updates the root's children from one word up to another.
func (m *merger) mergePart(part paged.Part[Word], from Word, limit uint64) (paged.Part[Word], error) {
	m.start(mergeRuns(m.shape, m.job.sorter.Spill, m.job.sorter.runs, from, limit))
	root := &m.levels[0]
	root.children.from = from
	m.takeOwn(0)
	err := root.children.out.Update(part, &root.children)
	if err == nil {
		err = m.err
	}
	if err != nil {
		return part, err
	}
	return root.children.out.Detach()
}

// report hands over a thread's statistics and its changes to the root.
func (m *merger) report() {
	m.job.mu.Lock()
	defer m.job.mu.Unlock()
	m.levels[0].followers.changes.drainInto(&m.job.top.levels[0].followers.changes)
	m.job.top.levels[0].summary.children += m.levels[0].summary.children
	m.levels[0].summary.children = 0
	for i := range m.stats {
		m.job.top.stats[i].merge(&m.stats[i])
	}
	clear(m.stats[:])
}
