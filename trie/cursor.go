package trie

import (
	"iter"

	"github.com/gramdb/gramdb/trie/paged"
)

// A Cursor stands on one node of a trie, at first the root, and moves up and
// down. It is for one goroutine at a time.
type Cursor struct {
	shape
	reader
	depth   int
	path    [MaxOrder]Word
	places  [MaxOrder]place
	records []record // of the bucket on the path, if there is one
}

// A place is a stored node, or else some records of a bucket.
type place struct {
	node                node
	followers, children table
	records             []record
}

// Cursor returns a Cursor on the root.
func (t Trie) Cursor(pages paged.Reader) *Cursor {
	c := &Cursor{shape: t.shape(), reader: reader{pages: pages}}
	if root := c.root(t); root != nil {
		c.places[0].stand(root)
	}
	return c
}

func (p *place) stand(n node) {
	p.node, p.records = n, nil
	p.followers, p.children = n.tables()
}

// Err returns the first failure to read a page. Results mean nothing after one.
func (c *Cursor) Err() error { return c.err }

// Path returns the node's context, most recent word first, until the next move.
func (c *Cursor) Path() []Word { return c.path[:c.depth] }

// Up moves to the parent.
func (c *Cursor) Up() { c.depth = max(0, c.depth-1) }

// Down extends the context by a word on the left, if the trie has that context.
func (c *Cursor) Down(word Word) bool {
	here := &c.places[c.depth]
	if here.node != nil {
		subtree := c.child(here.children, word)
		if subtree != nil {
			c.enter(word, subtree)
		}
		return subtree != nil
	}
	if c.depth == c.last || word == None {
		return false
	}
	for i := range here.records {
		if here.records[i].key[c.depth] == word {
			c.enterRecords(here.records[i:])
			return true
		}
	}
	return false
}

// enterRecords moves to the child that the first of a bucket's records is in,
// and returns the records after that child's.
func (c *Cursor) enterRecords(records []record) []record {
	word, n := records[0].key[c.depth], 1
	for n < len(records) && records[n].key[c.depth] == word {
		n++
	}
	c.path[c.depth] = word
	c.depth++
	c.places[c.depth] = place{records: records[:n]}
	return records[n:]
}

// Seek moves to a context given in the order of the text. If the trie lacks it,
// Seek stops at its longest suffix and returns false.
func (c *Cursor) Seek(context []Word) bool {
	kept := 0
	for kept < c.depth && kept < len(context) && c.path[kept] == context[len(context)-1-kept] {
		kept++
	}
	for c.depth = kept; c.depth < len(context); {
		if !c.Down(context[len(context)-1-c.depth]) {
			return false
		}
	}
	return true
}

func (c *Cursor) enter(word Word, subtree []byte) {
	c.path[c.depth] = word
	c.depth++
	if isNode(subtree) {
		c.places[c.depth].stand(subtree)
		return
	}
	c.records = c.readBucket(c.records[:0], subtree, c.Path())
	c.places[c.depth] = place{records: c.records}
}

// Children yields, in order and from a word on, the words that extend the
// context to the left. The cursor stands on that child meanwhile; the loop's
// body may move it anywhere below.
func (c *Cursor) Children(from Word) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		depth, more := c.depth, true
		here := &c.places[depth]
		if here.node != nil {
			c.scan(here.children, from, func(word Word, _ Counts, subtree []byte) bool {
				c.enter(word, subtree)
				more = yield(word)
				c.depth = depth
				return more
			}, true)
			return
		}
		for records := here.records; len(records) > 0 && depth < c.last && more; {
			records = c.enterRecords(records)
			if word := c.path[depth]; word != None && word >= from {
				more = yield(word)
			}
			c.depth = depth
		}
	}
}

// Followers yields the node's followers in order, from a word on. The loop's
// body must not move the cursor.
func (c *Cursor) Followers(from Word) iter.Seq2[Word, Counts] {
	return func(yield func(Word, Counts) bool) {
		here, more := &c.places[c.depth], true
		if here.node != nil {
			c.scan(here.followers, from, func(word Word, counts Counts, _ []byte) bool { return yield(word, counts) }, false)
			return
		}
		order := c.byFollower(here.records)
		c.derive(here.records, &order, c.depth, func(depth int, r *record, counts Counts) {
			if word := r.key[c.last]; more && depth == c.depth && word >= from && counts != (Counts{}) {
				more = yield(word, counts)
			}
		})
	}
}

// Follower returns the counts of one follower, or zeros.
func (c *Cursor) Follower(word Word) Counts {
	if here := &c.places[c.depth]; here.node != nil {
		return c.follower(here.followers, word)
	}
	for follower, counts := range c.Followers(word) {
		if follower == word {
			return counts
		}
	}
	return Counts{}
}

// Totals sums up the raw and the continuation counts of the node's followers.
func (c *Cursor) Totals() (raw, continuation Totals) {
	var s summary
	if n := c.places[c.depth].node; n != nil {
		s = n.summary()
	} else {
		for word, counts := range c.Followers(0) {
			c.summarise(&s, word, counts, 1)
		}
	}
	return s.raw, s.continuation
}

// Sum is the sum of the raw counts of the node's followers, more cheaply than
// Totals gives it. In a Derived trie that is how often the context occurs, and
// no count below the node is greater.
func (c *Cursor) Sum() (sum uint64) {
	here := &c.places[c.depth]
	if here.node != nil || c.kind != Derived {
		raw, _ := c.Totals()
		return raw.Sum
	}
	for i := range here.records {
		sum += uint64(here.records[i].count)
	}
	return sum
}

// Count is a follower's raw count, more cheaply than Follower gives it.
func (c *Cursor) Count(word Word) (count uint64) {
	here := &c.places[c.depth]
	if here.node != nil || c.kind != Derived {
		return c.Follower(word).Raw
	}
	for i := range here.records {
		if r := &here.records[i]; r.key[c.last] == word {
			count += uint64(r.count)
		}
	}
	return count
}

// Kind returns the kind of the cursor's trie.
func (c *Cursor) Kind() Kind { return c.kind }
