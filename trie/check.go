package trie

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/trie/paged"
	"golang.org/x/sync/errgroup"
)

// Check makes sure that a trie from anywhere is safe to look things up in, and
// recounts everything that it derives: each node's totals, each follower's counts
// from the node's children, and the statistics. It reads every page exactly once.
// Threads share out the root's children, and call visit at least once for each
// word that the trie has, Begin perhaps excepted.
func (t Trie) Check(ctx context.Context, pages paged.Reader, threads int, visit func(Word) error) error {
	if t.Order < 1 || t.Order > MaxOrder || t.Kind > Opaque || len(t.Stats) > t.Order {
		return fmt.Errorf("no trie has order %d, kind %d and statistics of %d orders", t.Order, t.Kind, len(t.Stats))
	}
	job := &checkJob{shape: t.shape(), pages: pages, threads: max(threads, 1), visit: visit, seed: rand.Uint64(), seen: map[uint64]bool{}}
	job.top = &checker{checkJob: job, ctx: ctx}
	if t.Root != 0 {
		if err := job.top.guarded(func() error { return job.top.root(t.Root) }); err != nil {
			return err
		}
	}
	var stored [MaxOrder]Stats
	copy(stored[:], t.Stats)
	for i, found := range job.top.stats {
		if stored[i] != found {
			return fmt.Errorf("the statistics of order %d are %v, but its n-grams give %v", i+1, stored[i], found)
		}
	}
	if job.top.balance.entered != job.top.balance.left {
		return errors.New("its n-grams are not those of whole sentences")
	}
	return nil
}

// A checkJob is what the threads of a check share.
type checkJob struct {
	shape
	pages   paged.Reader
	threads int
	visit   func(Word) error
	seed    uint64 // for hashes

	reading sync.Mutex
	seen    map[uint64]bool

	reporting sync.Mutex
	top       *checker // checks the root, and gathers what the others find
}

// Page refuses to read a page twice, which an update would then free twice.
func (job *checkJob) Page(id uint64) ([]byte, error) {
	job.reading.Lock()
	again := job.seen[id]
	job.seen[id] = true
	job.reading.Unlock()
	if again {
		return nil, fmt.Errorf("page %d is in two places", id)
	}
	page, err := job.pages.Page(id)
	return slices.Clip(page), err
}

// guarded turns the failure of a decoder's bounds check into an error.
func (k *checker) guarded(check func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("a page is malformed: %w", cause)
		default:
			panic(cause)
		}
	}()
	return check()
}

func (k *checker) root(id uint64) error {
	page, err := k.Page(id)
	if err != nil {
		return err
	}
	root, ok := unpad(page)
	if !ok || !isNode(root) {
		return k.fault(0, "is malformed")
	}
	return k.node(root, 0)
}

type child struct {
	word    Word
	subtree []byte
}

// shareChildren has threads check the root's children, and returns their number.
func (k *checker) shareChildren(children table) (n uint64, err error) {
	group, ctx := errgroup.WithContext(k.ctx)
	batches := make(chan []child, 4*k.threads)
	for range k.threads {
		group.Go(func() error {
			worker := &checker{checkJob: k.checkJob, ctx: ctx}
			return worker.guarded(func() error { return worker.work(batches) })
		})
	}
	var batch []child
	send := func() error {
		select {
		case batches <- batch:
			batch = nil
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	group.Go(func() error {
		defer close(batches)
		if err := k.guarded(func() error {
			return k.table(children, 0, true, func(r *row, subtree []byte) error {
				n++
				// Only a subtree with pages of its own can be large.
				if batch = append(batch, child{r.Key, subtree}); len(batch) < 64 && !(isNode(subtree) && subtree[0]&pagedChildren != 0) {
					return nil
				}
				return send()
			})
		}); err != nil {
			return err
		}
		return send()
	})
	err = group.Wait()
	return n, err
}

func (k *checker) work(batches <-chan []child) error {
	for batch := range batches {
		for _, c := range batch {
			if err := k.child(0, c.word, c.subtree); err != nil {
				return err
			}
		}
	}
	return k.report()
}

// report hands over what a thread has found.
func (k *checker) report() error {
	k.reporting.Lock()
	defer k.reporting.Unlock()
	k.top.levels[0].implied.merge(k.levels[0].implied)
	k.top.balance.entered.merge(k.balance.entered)
	k.top.balance.left.merge(k.balance.left)
	for i := range k.stats {
		if k.top.stats[i].merge(&k.stats[i]); k.top.stats[i].Total < 0 {
			return ErrOverflow
		}
	}
	return nil
}

// Touch reads every page of the trie exactly once, and little else.
func (t Trie) Touch(ctx context.Context, pages paged.Reader) error {
	r := &reader{pages: pages}
	var touch func(Word, Counts, []byte) bool
	touch = func(_ Word, _ Counts, subtree []byte) bool {
		if isNode(subtree) {
			followers, children := node(subtree).tables()
			if followers.paged {
				r.fail(ctx.Err())
				_, err := paged.Leaves(pages, followers.bytes, None, func([]byte) bool { return true })
				r.fail(err)
			}
			r.scan(children, 0, touch, true)
		}
		return r.err == nil
	}
	touch(None, Counts{}, r.root(t))
	return r.err
}
