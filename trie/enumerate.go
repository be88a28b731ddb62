package trie

import (
	"context"
	"slices"
)

// NGrams visits every n-gram of the cursor's subtree that has a raw count, of
// all orders. The n-gram is in the order of the text, and visit may overwrite it.
func (c *Cursor) NGrams(visit func(ngram []Word, count uint64) error) (err error) {
	var buf [MaxOrder]Word
	emit := func(depth int, r *record, counts Counts) {
		if err == nil && counts.Raw > 0 {
			for i, word := range r.key[:depth] {
				buf[depth-1-i] = word
			}
			buf[depth] = r.key[c.last]
			err = visit(buf[:depth+1], counts.Raw)
		}
	}
	var own record
	var descend func()
	descend = func() {
		if here := &c.places[c.depth]; here.node == nil {
			order := c.byFollower(here.records)
			c.derive(here.records, &order, c.depth, emit)
			return
		}
		copy(own.key[:], c.Path())
		for word, counts := range c.Followers(None) {
			own.key[c.last] = word
			emit(c.depth, &own, counts)
		}
		for range c.Children(None) {
			if descend(); err != nil {
				break
			}
		}
	}
	if descend(); c.err != nil {
		return c.err
	}
	return err
}

// Lengthen returns an Explicit trie with the same pages and a higher order. It
// reads them all, since the old top order's adjusted counts were its raw ones.
func (t Trie) Lengthen(ctx context.Context, c *Cursor, order int) (Trie, error) {
	longer := Trie{Order: order, Kind: t.Kind, Root: t.Root, Stats: make([]Stats, order)}
	copy(longer.Stats, t.Stats)
	top := &longer.Stats[t.Order-1]
	*top = Stats{}
	return longer, c.NGrams(func(ngram []Word, count uint64) error {
		if len(ngram) == t.Order {
			top.add(Counts{Raw: count}, ngram[0] == Begin, 1)
		}
		return ctx.Err()
	})
}

// AddKey is Add for a Sorter that is to be read by EachKey, not merged. A key's
// words are at least FirstWord, and no key may be the start of another.
func (s *Sorter) AddKey(key []Word, count int64) error {
	// Records sort by their reversed context, and then by their follower.
	var ngram [MaxOrder]Word
	n := min(len(key), s.last)
	for i, word := range key[:n] {
		ngram[n-1-i] = word
	}
	if ngram[n] = End; n < len(key) {
		ngram[n] = key[n]
	}
	return s.Add(ngram[:n+1], count)
}

// EachKey closes the Sorter, and visits the keys of AddKey in ascending order,
// each with the sum of its counts. A key is valid only during the call.
func (s *Sorter) EachKey(ctx context.Context, visit func(key []Word, count int64) error) error {
	if err := s.Close(); err != nil {
		return err
	}
	in := s.Sorted(None)
	for i := 0; in.Key() != nil && in.Err() == nil; i++ {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		key := in.Key()
		if end := slices.IndexFunc(key, func(w Word) bool { return w < FirstWord }); end >= 0 {
			key = key[:end]
		}
		if err := visit(key, in.Count()); err != nil {
			return err
		}
		in.Next()
	}
	return in.Err()
}
