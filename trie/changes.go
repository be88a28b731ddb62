package trie

import "slices"

// A change is what to add to a follower's counts.
type change struct {
	raw, continuation int64
}

// inherited is the change to a follower in a node's parent, when its raw count
// in the node changes and it appears there (1), stays (0) or goes (-1).
func (s shape) inherited(raw, appears int64) change {
	switch s.kind {
	case Derived:
		return change{raw, appears}
	case Explicit:
		return change{0, appears}
	}
	return change{}
}

// A changeSet sums the changes to one node's followers, which arrive from its
// children in no useful order.
type changeSet struct {
	// keys holds word<<32 | index into changes, and slots is an open hash
	// table of 1 + index.
	keys, spare []uint64
	changes     []change
	slots       []uint32
}

const fewestSlots = 64

func (c *changeSet) slot(word Word) *uint32 {
	mask := uint64(len(c.slots) - 1)
	for at := uint64(word) * 0x9E3779B97F4A7C15 >> 32; ; at++ {
		if slot := &c.slots[at&mask]; *slot == 0 || Word(c.keys[*slot-1]>>32) == word {
			return slot
		}
	}
}

func (c *changeSet) add(word Word, d change) {
	if 2*len(c.keys) >= len(c.slots) {
		c.grow()
	}
	slot := c.slot(word)
	if *slot == 0 {
		c.keys = append(c.keys, uint64(word)<<32|uint64(len(c.keys)))
		c.changes = append(c.changes, d)
		*slot = uint32(len(c.keys))
		return
	}
	sum := &c.changes[*slot-1]
	sum.raw += d.raw
	sum.continuation += d.continuation
}

func (c *changeSet) grow() {
	size := max(fewestSlots, 2*len(c.slots))
	if size < 1<<16 {
		size *= 2
	}
	c.slots = slices.Grow(c.slots[:0], size)[:size]
	clear(c.slots)
	for i, key := range c.keys {
		*c.slot(Word(key >> 32)) = uint32(i + 1)
	}
}

// sort orders the changes by word, for at. Only reset may follow.
func (c *changeSet) sort() { sortKeys(c.keys, &c.spare, 32) }

func (c *changeSet) at(i int) (Word, change) {
	return Word(c.keys[i] >> 32), c.changes[uint32(c.keys[i])]
}

func (c *changeSet) reset() {
	c.keys, c.changes, c.slots = c.keys[:0], c.changes[:0], c.slots[:0]
}

// drainInto moves the changes to another set.
func (c *changeSet) drainInto(other *changeSet) {
	for i := range c.keys {
		other.add(c.at(i))
	}
	c.reset()
}
