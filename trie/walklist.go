package trie

// A match is how a record of a list compares with a lane.
type match struct {
	count                   uint64
	follower                Word
	matched, agreed, length int8 // how far its context is the lane's; see listReader
}

// readList derives the rest of a lane's levels from the list that it has reached.
// It decodes the records once, and then sums those that match at each depth.
func (w *Walker) readList(lane uint8, depth uint) {
	p := &w.children.probes[lane]
	list, l, n, deepest := p.bytes(uint(p.size)), &w.list, 0, depth
	for l.at = 0; l.next(list, int(depth)); n++ {
		matched := depth
		for end := min(uint(l.length), w.reach); matched < end && l.context[matched%MaxOrder] == w.word(lane, matched+1); {
			matched++
		}
		w.matches[n] = match{l.count, l.follower, int8(matched), int8(l.agreed), int8(l.length)}
		deepest = max(deepest, matched)
	}
	w.matches[n].agreed = -1
	for word := w.word(lane, 0); depth <= deepest; depth++ {
		var level Level
		var count uint64
		d, raw := int8(depth), depth >= w.rawFrom || w.word(lane, depth) == Begin
		for i, m := range w.matches[:n] {
			if in := one(m.matched >= d); raw {
				count += m.count * (in & one(m.length == d))
			} else {
				count += in & one(m.length > d) & one(m.agreed <= d)
			}
			// Each follower's records are together; this is 1 at its last.
			ends := one(w.matches[i+1].agreed < 0)
			if w.kind == Opaque {
				level.Sum += count * (ends & one(m.follower == Begin))
			} else {
				level.add(count*ends, 1)
			}
			level.Count += count * (ends & one(m.follower == word))
			count *= 1 - ends
		}
		w.levels[depth].of[lane] = level
		w.levels[depth].reached.add(lane, 1)
	}
	w.depths[lane] = uint8(depth)
}
