package trie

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
