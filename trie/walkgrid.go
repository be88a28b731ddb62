package trie

import "math/bits"

// readGrid derives the rest of a lane's levels from the grid that it has reached.
// It works on sets of rows, which spares it loops and their branches:
//
//	followed  have the lane's word as their follower
//	matching  have the lane's context, as far as this depth
//	repeated  agree with the row before, from the follower to the next depth
//	counted   make up this level: the matching ones, less those repeated if the
//	          level is of continuation counts
func (w *Walker) readGrid(lane uint8, depth uint) {
	g := gridAt(w.children.probes[lane%Lanes].addr)
	c := g.followers()
	followed, repeated := g.compare(c, w.word(lane, 0))
	matching := g.all()
	runs := rowRuns{firsts: matching &^ repeated}
	runs.lasts = runs.firsts>>1 | matching&^(matching>>1)
	children := g.children() // or 0 where the grid does not say
	for c = g.first(c); ; c = g.later(c) {
		levels, leftmost := &w.levels[depth], w.word(lane, depth) == Begin
		level, counted, next := &levels.of[lane%Lanes], matching, rowSet(0)
		levels.reached.add(lane, 1)
		if depth < uint(w.last) && !leftmost {
			var again rowSet
			next, again = g.compare(c, w.word(lane, depth+1))
			if repeated &= again; depth < w.rawFrom {
				counted &^= repeated
			}
		}
		level.Count, level.Sum = (counted & followed).size(), counted.size()
		var twice, thrice rowSet
		if (depth >= w.rawFrom || leftmost) && g.countWidth() > 0 {
			for rest := counted; rest != 0; rest &= rest - 1 {
				row, more := rest&-rest, g.count(rest.first())-1
				level.Count, level.Sum = level.Count+more&-one(row&followed != 0), level.Sum+more
				twice, thrice = twice|row&-rowSet(one(more > 0)), thrice|row&-rowSet(one(more > 1))
			}
		}
		level.N1, level.N2, level.N3 = runs.tally(counted, twice, thrice)
		if depth <= w.supplied {
			if depth > w.rawFrom || leftmost {
				children = level.Sum
			} else if children == 0 {
				children = g.distinct(c, counted)
			}
			w.levels[depth-1].of[(lane-1)%Lanes].Count |= children & w.follows[lane%Lanes]
		}
		if depth, matching, children = depth+1, matching&next, 0; depth > w.reach || matching == 0 {
			w.depths[lane%Lanes] = uint8(depth)
			return
		}
	}
}

// distinct returns how many different words some rows have in a column.
func (g grid) distinct(c column, rows rowSet) (n uint64) {
	for ; rows&(rows-1) != 0; n++ {
		equal, _ := g.compare(c, g.word(c, rows.first()))
		rows &^= equal
	}
	return n + one(rows != 0)
}

func (s rowSet) size() uint64 { return uint64(setSizes[s]) }
func (s rowSet) first() uint  { return uint(bits.TrailingZeros8(uint8(s))) }

var setSizes = func() (sizes [256]uint8) {
	for i := range sizes {
		sizes[i] = uint8(bits.OnesCount(uint(i)))
	}
	return sizes
}()

// rowRuns are the stretches of a grid's rows that have one follower.
type rowRuns struct{ firsts, lasts rowSet }

// having returns the last row of each run that has any of s. A carry reaches it.
func (r rowRuns) having(s rowSet) rowSet { return (s&^r.lasts + ^r.lasts | s) & r.lasts }

// rest returns s without its first row in each run. A borrow clears that.
func (r rowRuns) rest(s rowSet) rowSet { return s & ((s | r.lasts) - r.firsts) }

// tally returns how many followers have a count of 1, of 2, and of 3 or more, if
// some rows count once at least, some twice and some three times.
func (r rowRuns) tally(once, twice, thrice rowSet) (n1, n2, n3 uint64) {
	again := r.rest(once)
	one, two := r.having(once), r.having(again|twice)
	three := r.having(r.rest(again)|thrice) | r.having(again)&r.having(twice)
	return (one &^ two).size(), (two &^ three).size(), three.size()
}
