package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// A matcher fills a plan's slots from the anchor outwards. Followers extend the
// words to the right until they are a context for the last slot; that node's
// children extend them to the left; and the followers of each whole context are
// the matches. So every n-gram that it reads has the anchor in it.
//
// An anchor in the last slot is in no such context. But in text a word is always
// followed, if only by </s>, so the n-gram is itself a context, and is found by
// going left from its last word. Only one of the trie's full order is too long
// for that; see tryFirst.
//
// In a derived trie no n-gram is commoner than a part of it, so whatever is
// rarer than the least count wanted is not extended.
type matcher struct {
	*plan
	ctx     context.Context
	slots   []slot
	last    int
	hit     hit
	cursors [trie.MaxOrder + 1]*trie.Cursor
	judge   judge
	use     func(*hit) error
	floor   uint64 // a recent value of least, and at least 1
	steps   int
	err     error
}

func (p *plan) matcher(ctx context.Context, use func(*hit) error) *matcher {
	m := &matcher{plan: p, ctx: ctx, slots: slices.Clone(p.slots), last: len(p.slots) - 1, use: use}
	m.hit.n = len(p.slots)
	if p.newJudge != nil {
		m.judge = p.newJudge()
	}
	return m
}

func (m *matcher) match() error {
	m.steps = 0
	switch root := m.seek(0, 0, 0); {
	case !m.step() || m.cost == 0:
	case m.last == 0:
		if s := &m.slots[0]; s.has(trie.Begin) && s.from <= trie.Begin && trie.Begin < s.to {
			m.hit.words[0] = trie.Begin
			m.emit(uint64(m.Sentences()))
		}
		m.finish(root)
	case m.anchor >= m.last-1:
		m.left(root, m.anchor)
	default:
		m.children(root, m.anchor, func() { m.right(root, m.anchor+1) })
	}
	for _, c := range m.cursors {
		if c != nil {
			m.err = cmp.Or(m.err, c.Err())
		}
	}
	return m.err
}

// step reports whether to go on, and now and then looks at the world outside.
func (m *matcher) step() bool {
	if m.steps%64 == 0 && m.err == nil {
		m.floor, m.err = max(1, m.least()), m.ctx.Err()
	}
	m.steps++
	return m.err == nil
}

// seek returns the ith cursor, on the context words[from:to], or nil.
func (m *matcher) seek(i, from, to int) *trie.Cursor {
	if m.cursors[i] == nil {
		m.cursors[i] = m.Cursor()
	}
	if !m.cursors[i].Seek(m.hit.words[from:to]) {
		return nil
	}
	return m.cursors[i]
}

// right fills slot i and on, with c on the words from the anchor up to there.
func (m *matcher) right(c *trie.Cursor, i int) {
	m.followers(c, i, func(uint64) {
		next := m.seek(i, m.anchor, i+1)
		if next == nil {
			return
		} else if i+1 < m.last {
			m.right(next, i+1)
		} else {
			m.left(next, m.anchor-1)
		}
	})
}

// left fills slot i and those before it, with c on the words after.
func (m *matcher) left(c *trie.Cursor, i int) {
	endsHere := m.anchor == m.last
	switch {
	case i < 0 && endsHere:
		m.emit(c.Sum())
	case i < 0:
		m.finish(c)
	case endsHere && len(c.Path()) == m.Order()-1:
		m.tryFirst(c.Sum())
	case endsHere || m.canFinish(c):
		m.children(c, i, func() { m.left(c, i-1) })
	}
}

func (m *matcher) finish(c *trie.Cursor) { m.followers(c, m.last, m.emit) }

// canFinish reports whether the last slot might follow a context below c.
func (m *matcher) canFinish(c *trie.Cursor) bool {
	s := &m.slots[m.last]
	return !m.derived || !s.few() || slices.ContainsFunc(s.words, func(w trie.Word) bool { return c.Count(w) >= m.floor })
}

// tryFirst finds the first word of a full-length n-gram whose others are known
// and occur so many times. It tries the words that precede all but the last,
// until too few of those occurrences are left.
func (m *matcher) tryFirst(occurrences uint64) {
	c, s := m.seek(1, 1, m.last), &m.slots[0]
	if c == nil {
		return
	}
	try := func() {
		count := c.Count(m.hit.words[m.last])
		occurrences -= count
		m.emit(count)
	}
	if !s.any {
		m.children(c, 0, try)
		return
	}
	for w := range c.Children(s.from) {
		if m.hit.words[0] = w; w >= s.to {
			break
		} else if s.has(w) {
			try()
		} else {
			occurrences -= c.Count(m.hit.words[m.last])
		}
		if occurrences < m.floor || !m.step() {
			break
		}
	}
}

// probes reports whether it is quicker to look up each of a slot's words at c
// than to read all that is there.
func (s *slot) probes(c *trie.Cursor) bool {
	return !s.any && (len(s.words) <= 1 || uint64(len(s.words))*8 <= c.Sum())
}

// children puts in slot i each word that fits it and precedes c's context, and
// calls visit with c on that child.
func (m *matcher) children(c *trie.Cursor, i int, visit func()) {
	s := &m.slots[i]
	enter := func(w trie.Word) {
		if m.floor == 1 || !m.derived || c.Sum() >= m.floor {
			m.hit.words[i] = w
			visit()
		}
	}
	if s.probes(c) {
		for _, w := range s.words {
			if m.step() && c.Down(w) {
				enter(w)
				c.Up()
			}
		}
		return
	}
	for w := range c.Children(s.from) {
		if w >= s.to || !m.step() {
			break
		}
		if s.has(w) {
			enter(w)
		}
	}
}

// followers puts in slot i each word that fits it and follows c's context often
// enough, and calls visit with its count.
func (m *matcher) followers(c *trie.Cursor, i int, visit func(count uint64)) {
	s := &m.slots[i]
	if s.probes(c) {
		for _, w := range s.words {
			if count := c.Count(w); count >= m.floor && m.step() {
				m.hit.words[i] = w
				visit(count)
			}
		}
		return
	}
	for w, counts := range c.Followers(s.from) {
		if w >= s.to || !m.step() {
			break
		}
		if counts.Raw >= m.floor && s.has(w) {
			m.hit.words[i] = w
			visit(counts.Raw)
		}
	}
}

func (m *matcher) emit(count uint64) {
	if count < m.floor || m.err != nil {
		return
	}
	m.hit.count, m.hit.rank = count, count
	keep := true
	if m.judge != nil {
		keep, m.err = m.judge(&m.hit)
	}
	if keep && m.err == nil {
		m.err = m.use(&m.hit)
	}
}
