package trie

import (
	"context"
	"fmt"

	"github.com/gramdb/gramdb/trie/paged"
)

// Check recounts everything that the trie derives: each node's totals, each
// follower's counts from the node's children, and the statistics. It reads every
// page of the trie exactly once, and calls visit for the words of every node.
func (t Trie) Check(ctx context.Context, pages paged.Reader, visit func(Word) error) error {
	k := &checker{Cursor: t.Cursor(pages), ctx: ctx, visit: visit}
	err := k.check()
	if k.err != nil {
		return k.err
	}
	if err != nil {
		return err
	}
	var stored [MaxOrder]Stats
	copy(stored[:], t.Stats)
	for i := range stored {
		if stored[i] != k.stats[i] {
			return fmt.Errorf("the statistics of order %d are %v, but its n-grams give %v", i+1, stored[i], k.stats[i])
		}
	}
	return nil
}

type checker struct {
	*Cursor
	ctx   context.Context
	visit func(Word) error
	// implied holds, for each node on the path, what its children add up to.
	implied [MaxOrder]changeSet
	stats   [MaxOrder]Stats
}

func (k *checker) check() error {
	depth, previous := k.depth, None
	if depth > 0 && k.places[depth].node == nil {
		return k.checkBucket()
	}
	if err := k.ctx.Err(); err != nil {
		return err
	}
	var found summary
	for word := range k.Children(0) {
		found.children++
		if word <= previous || k.leftmost(k.path[:depth]) {
			return k.fault("is out of place")
		}
		previous = word
		if err := k.visit(word); err != nil {
			return err
		}
		if err := k.check(); err != nil {
			return err
		}
	}

	implied := &k.implied[depth]
	defer implied.reset()
	implied.sort()
	next, leftmost := 0, k.Leftmost()
	previous = None
	for word, c := range k.Followers(0) {
		var want change
		if next < len(implied.keys) {
			if w, sum := implied.at(next); w == word {
				want, next = sum, next+1
			}
		}
		if k.kind != Derived || leftmost {
			want.raw = int64(c.Raw)
		}
		if word <= previous || c == (Counts{}) || c != (Counts{uint64(want.raw), uint64(want.continuation)}) {
			return k.fault(fmt.Sprintf("has follower %d out of place or miscounted", word))
		}
		previous = word
		k.summarise(&found, word, c, 1)
		if err := k.count(depth, word, c, leftmost, true); err != nil {
			return err
		}
	}
	if next < len(implied.keys) {
		return k.fault("lacks a follower of its children")
	}
	if n := k.places[depth].node; n != nil && n.summary() != found {
		return k.fault("has totals that its tables do not give")
	}
	return nil
}

func (k *checker) checkBucket() (err error) {
	records := k.places[k.depth].records
	if len(records) == 0 || len(records) > k.bucketSize() {
		return k.fault("has a malformed bucket")
	}
	order := k.byFollower(records)
	k.derive(records, &order, k.depth, func(d int, r *record, c Counts) {
		if err == nil {
			err = k.visit(r.key[d-1])
		}
		if err == nil {
			err = k.count(d, r.key[k.last], c, k.leftmost(r.key[:d]), d == k.depth)
		}
	})
	return err
}

// count adds an n-gram to the statistics and, if asked, to its node's parent.
func (k *checker) count(depth int, word Word, c Counts, leftmost, inform bool) error {
	k.tally(&k.stats, depth, word, c, leftmost, 1)
	if inform && depth > 0 && k.kind != Opaque {
		k.implied[depth-1].add(word, k.inherited(int64(c.Raw), 1))
	}
	return k.visit(word)
}

func (k *checker) fault(what string) error {
	return fmt.Errorf("the node for the reversed context %v %s", k.Path(), what)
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
