package trie

import "github.com/gramdb/gramdb/trie/bulk"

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
	// keys holds word<<32 | index into changes. So does slots, an open hash
	// table in which 0 is free, since no follower is None.
	keys, slots []uint64
	changes     []change
}

const fewestSlots = 64

func (c *changeSet) slot(word Word) *uint64 {
	mask := uint64(len(c.slots) - 1)
	for at := uint64(word) * 0x9E3779B97F4A7C15 >> 32; ; at++ {
		if slot := &c.slots[at&mask]; *slot == 0 || Word(*slot>>32) == word {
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
		*slot = uint64(word)<<32 | uint64(len(c.keys))
		c.keys, c.changes = append(c.keys, *slot), append(c.changes, d)
		return
	}
	sum := &c.changes[uint32(*slot)]
	sum.raw += d.raw
	sum.continuation += d.continuation
}

func (c *changeSet) grow() {
	size := max(fewestSlots, 2*len(c.slots))
	if size < 1<<14 {
		size *= 2
	}
	c.slots = bulk.Resize(c.slots, size)
	clear(c.slots)
	for _, key := range c.keys {
		*c.slot(Word(key >> 32)) = key
	}
}

// sort orders the changes by word, for at. Only reset may follow.
func (c *changeSet) sort() { sortKeys(c.keys, &c.slots, 32) }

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
