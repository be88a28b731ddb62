package trie

import "context"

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

// Records visits what a Sorter would need to rebuild the cursor's subtree. The
// n-gram is in the order of the text, and valid only during the call.
func (c *Cursor) Records(visit func(ngram []Word, count uint64) error) error {
	var buf [MaxOrder]Word
	here := &c.places[c.depth]
	for i := range here.records {
		if err := visit(c.ngram(buf[:0], &here.records[i]), uint64(here.records[i].count)); err != nil {
			return err
		}
	}
	if here.node == nil {
		return c.err
	}
	if c.kind != Derived || c.leftmost(c.Path()) {
		var r record
		copy(r.key[:], c.Path())
		for word, counts := range c.Followers(0) {
			if r.key[c.last] = word; counts.Raw > 0 {
				if err := visit(c.ngram(buf[:0], &r), counts.Raw); err != nil {
					return err
				}
			}
		}
	}
	for range c.Children(0) {
		if err := c.Records(visit); err != nil {
			return err
		}
	}
	return c.err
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
