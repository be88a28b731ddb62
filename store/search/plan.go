package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A source is what a plan needs of a corpus.
type source interface {
	Cursor() *trie.Cursor
	Order() int
	Sentences() int64
	Limit() trie.Word
}

// A plan is a way to find the n-grams that fit some slots. A matcher follows it.
type plan struct {
	source
	slots   []slot
	threads int
	// least returns the lowest count that is wanted. It may rise meanwhile.
	least func() uint64
	// newJudge, if set, is called once for each thread. Its result sets the rank
	// of a hit, which is otherwise the count, or rejects the hit.
	newJudge func() judge

	derived bool
	anchor  int     // the slot to start from
	cost    float64 // an estimate, in n-grams read one after another
}

type judge func(*hit) (keep bool, err error)

func newPlan(c *store.Corpus, slots []slot) *plan {
	return &plan{source: c, slots: slots, threads: c.Snapshot().DB().Options().Threads, least: func() uint64 { return 0 }}
}

// What an occurrence of the anchor costs, beside 1 in a scan: for each step to
// the right, which descends afresh from the root; and where the first word of a
// longest n-gram must be found by trying all that precede the words between.
const (
	stepCost  = 6
	trialCost = 40
)

// parallelCost is the cost from which a search is shared among threads.
const parallelCost = 20_000

// chooseAnchor picks the cheapest slot to start from. The last but one is always
// possible: its words are the root's children, and starting there is a scan of
// their subtrees. Any other relies on an n-gram's parts being in the trie too.
func (p *plan) chooseAnchor() error {
	root, last := p.Cursor(), len(p.slots)-1
	p.derived = root.Kind() == trie.Derived
	p.anchor, p.cost = max(last-1, 0), math.Inf(1)
	for i := range p.slots {
		s, weight := &p.slots[i], float64(1+stepCost*(last-1-i))
		switch {
		case !s.any && len(s.words) == 0:
			p.anchor, p.cost = i, 0
			return root.Err()
		case last == 0:
			if p.cost = float64(len(s.words)); s.any {
				p.cost = float64(p.Limit())
			}
			continue
		case !p.derived, i == last && (s.any || s.has(trie.End)):
			continue
		case i == last && last == p.Order()-1:
			weight = trialCost
		case i == last:
			weight = 1
		}
		if cost := weight * float64(p.occurrences(root, s)); cost < p.cost {
			p.anchor, p.cost = i, cost
		}
	}
	return root.Err()
}

func (p *plan) occurrences(root *trie.Cursor, s *slot) (n uint64) {
	if s.any {
		return root.Sum()
	}
	for _, w := range s.words {
		if n += root.Count(w); w == trie.Begin {
			n += uint64(p.Sentences())
		}
	}
	return n
}

// divide returns the first slot that the matcher fills and that has many words,
// and the bounds of ranges of them. Low numbers are common words, so their
// ranges are narrow; they come first, which soon raises the bar of a top k.
func (p *plan) divide() (at int, bounds []trie.Word) {
	last := len(p.slots) - 1
	var order []int
	for i := p.anchor; i < last || i == p.anchor; i++ {
		order = append(order, i)
	}
	for i := p.anchor - 1; i >= 0; i-- {
		order = append(order, i)
	}
	order = append(order, last)
	first := slices.IndexFunc(order, func(i int) bool { return !p.slots[i].few() })
	if first < 0 || p.threads == 1 || p.cost < parallelCost {
		return 0, nil
	}
	growth := uint64(min(max(p.cost/parallelCost, 1), 16))
	for w := uint64(0); w < uint64(p.Limit()); w += 1 + w/growth {
		bounds = append(bounds, trie.Word(w))
	}
	return order[first], append(bounds, p.Limit())
}

// run calls use for each hit, on the caller's goroutine.
func (p *plan) run(ctx context.Context, use func(*hit) error) error {
	if err := p.chooseAnchor(); err != nil {
		return err
	}
	return p.follow(ctx, use)
}

func (p *plan) follow(ctx context.Context, use func(*hit) error) error {
	if at, bounds := p.divide(); bounds != nil {
		return p.share(ctx, at, bounds, use)
	}
	return p.matcher(ctx, use).match()
}

const batchSize = 256

// share is run on all threads, with a task for each range of one slot's words.
func (p *plan) share(ctx context.Context, at int, bounds []trie.Word, use func(*hit) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	full, empty := make(chan []hit, 4*p.threads), make(chan []hit, 4*p.threads)
	for range cap(empty) {
		empty <- nil
	}
	var next atomic.Int64
	work := func() error {
		batch := <-empty
		flush := func() {
			full <- batch
			batch = <-empty
		}
		m := p.matcher(ctx, func(h *hit) error {
			if batch = append(batch, *h); len(batch) == batchSize {
				flush()
			}
			return nil
		})
		for i := next.Add(1); i < int64(len(bounds)); i = next.Add(1) {
			m.slots[at] = p.slots[at].within(bounds[i-1], bounds[i])
			if err := m.match(); err != nil {
				return err
			}
			if len(batch) > 0 {
				flush()
			}
		}
		return nil
	}
	for range p.threads {
		group.Go(work)
	}
	go func() {
		_ = group.Wait() // asked again below
		close(full)
	}()
	// However this ends, no worker may outlive it: the snapshot may be closed next.
	defer func() {
		cancel()
		for range full {
			empty <- nil
		}
		err = cmp.Or(err, group.Wait())
	}()
	for batch := range full {
		for i := 0; i < len(batch) && err == nil; i++ {
			err = use(&batch[i])
		}
		if empty <- batch[:0]; err != nil {
			break
		}
	}
	return err
}
