package trie

import "github.com/gramdb/gramdb/trie/paged"

// A childEditor rewrites the children of the node at one depth of a merge.
type childEditor struct {
	*merger
	depth int
	from  Word // children below this belong to another thread
	out   paged.Builder[Word]
}

func (e *childEditor) Next() (word Word, ok bool) {
	if ok = e.onPath >= e.depth; ok {
		word = e.window[e.head].key[e.depth]
	}
	if carried := e.levels[e.depth].carried; len(carried) > 0 && (!ok || carried[0].key[e.depth] < word) {
		return carried[0].key[e.depth], true
	}
	return word, ok
}

func (e *childEditor) Edit(leaf []byte, bound paged.Bound[Word]) error {
	old := readLeaf(leaf)
	more := old.next()
	for more && old.key < e.from {
		more = old.next()
	}
	for {
		word, changed := e.Next()
		changed = changed && bound.Admits(word)
		// Untouched subtrees are copied as bytes.
		for ; more && bound.Admits(old.key) && (!changed || old.key < word); more = old.next() {
			e.out.Data = append(e.out.Data, old.data()...)
			if err := e.out.Add(old.key, 0, 0); err != nil {
				return err
			}
		}
		if !changed {
			return nil
		}
		var subtree []byte
		if more && old.key == word {
			subtree = old.data()
			more = old.next()
		}
		if err := e.descend(word, subtree); err != nil {
			return err
		}
	}
}

func (e *childEditor) descend(word Word, old []byte) (err error) {
	m, depth := e.merger, e.depth
	m.path[depth] = word
	if m.onPath >= depth {
		m.onPath = depth + int(one(m.window[m.head].key[depth] == word))
	}
	carried, n := m.levels[depth].carried, 0
	for n < len(carried) && carried[n].key[depth] == word {
		n++
	}
	if n > 0 {
		m.levels[depth].carried = carried[n:]
	}
	before := len(e.out.Data)
	e.out.Data, err = m.mergeSubtree(e.out.Data, old, depth+1, carried[:n])
	remains := len(e.out.Data) > before
	m.levels[depth].summary.children += one(remains) - one(len(old) > 0)
	if err != nil || !remains {
		return err
	}
	return e.out.Add(word, 0, 0)
}

// A followerEditor rewrites the followers of the node at one depth of a merge.
type followerEditor struct {
	*merger
	depth   int
	changes changeSet
	applied int
	out     paged.Builder[Word]
}

// apply adds the gathered changes to the followers of old, which may be nil.
func (e *followerEditor) apply(old node) error {
	var followers table
	if e.applied = 0; old != nil {
		followers, _ = old.tables()
	}
	e.changes.sort()
	err := update(&e.out, followers, e)
	e.changes.reset()
	return err
}

func (e *followerEditor) Next() (Word, bool) {
	if e.applied == len(e.changes.keys) {
		return 0, false
	}
	word, _ := e.changes.at(e.applied)
	return word, true
}

func (e *followerEditor) Edit(leaf []byte, bound paged.Bound[Word]) error {
	old, leftmost := readLeaf(leaf), e.leftmost(e.path[:e.depth])
	for more := old.next(); ; e.applied++ {
		word, changed := e.Next()
		changed = changed && bound.Admits(word)
		for ; more && (!changed || old.key < word); more = old.next() {
			c := old.counts()
			if err := e.out.Add(old.key, c.Raw, c.Continuation); err != nil {
				return err
			}
		}
		if !changed {
			return nil
		}
		var before Counts
		if more && old.key == word {
			before = old.counts()
			more = old.next()
		}
		if err := e.change(before, leftmost); err != nil {
			return err
		}
	}
}

// change applies the next change to a follower that had the counts before.
func (e *followerEditor) change(before Counts, leftmost bool) error {
	word, d := e.changes.at(e.applied)
	after := Counts{before.Raw + uint64(d.raw), before.Continuation + uint64(d.continuation)}
	if int64(after.Raw) < 0 {
		var r record
		copy(r.key[:], e.path[:e.depth])
		r.key[e.last] = word
		return &NegativeError{e.ngram(nil, &r), -after.Raw}
	}
	was, is := before != Counts{}, after != Counts{}
	if was {
		e.count(word, before, leftmost, -1)
	}
	if e.depth > 0 {
		e.inform(e.depth-1, word, d.raw, int64(one(is)-one(was)))
	} else if was && !is && e.job.Gone != nil {
		e.job.Gone(word)
	}
	if !is {
		return nil
	}
	e.count(word, after, leftmost, 1)
	return e.out.Add(word, after.Raw, after.Continuation)
}

func (e *followerEditor) count(word Word, c Counts, leftmost bool, sign int64) {
	e.tally(&e.stats, e.depth, word, c, leftmost, sign)
	e.summarise(&e.levels[e.depth].summary, word, c, sign)
}
