package trie

import (
	"math"
	"unsafe"
)

// A walk gives each word to be scored a lane. At depth d a lane stands at the
// subtree for the d words before its own, and fills in its Level there. To score
// "the black cat sat", the lanes of cat and sat stand at
//
//	depth  cat             sat
//	0      the root        the root
//	1      black           cat
//	2      black, the      cat, black
//
// The lane of sat at depth 2 is at the context "black cat", whose count is what
// the lane of cat wants at depth 1. So it supplies that count, and only a lane
// that is not supplied searches its node's followers.
//
// Lanes pass from stage to stage in laneLists, and drop out where the trie lacks
// their context. WalkAll repeats these stages at each depth:
//
//	readRoot, readNodes  arrived -> totals; starts the searches, or -> buckets
//	findLeaves           children: index -> page
//	readGrid, readList   buckets -> all the lane's remaining levels
//	findBlocks           children: directory -> block
//	findFollowers        asking -> index -> directory -> block
//	descend              children: block -> arrived, one depth further
//	readCounts           followers: block -> count
//
// Conditions are often numbers, so that they need no branch: 0 or 1 from one, and
// negated, a mask of no bits or all.

// A Level is what one node on a backoff path says of a word.
type Level struct {
	Count  uint64 // the word's, or 0
	Totals        // of all the node's followers, in the same kind of count
}

// A Walker reads backoff paths. It is for one goroutine at a time.
//
// A walk spends most of its time waiting for memory, so a Walker takes many
// paths down together, a depth at a time, and their waits overlap.
//
// In running text it seldom looks a follower up. Wherever "the black cat" occurs
// it is also the context of the next word, whose path goes through that node
// anyway. The node's sum is the n-gram's raw count, and the number of its
// children is the n-gram's continuation count.
type Walker struct {
	shape
	reader
	rawFrom uint       // the depth from which counts are raw
	top     node       // the root, or nil
	known   *shortcuts // once enough has been walked to repay them
	paths   *Paths

	reach    uint              // the greatest depth of this walk
	supplied uint              // a lane that follows another supplies its counts below this depth
	words    [Lanes]addr       // where each lane's word is in the text
	follows  [Lanes + 1]uint64 // all ones if the lane's word is the one after the last lane's
	lasts    laneList          // those that no lane follows

	children, followers search // between depths, the probes of children are at subtrees
	// These are the lanes that have found their next subtrees, those at a bucket,
	// and those that are to look up a count.
	arrived, buckets, asking laneList

	levels []depthLevels
	depths [Lanes]uint8 // how many levels each lane has so far

	// These save clearing memory on each call.
	single, opening [2 * MaxOrder]Word
	scratch         [Lanes]uint8
	path            [MaxOrder]Level
	list            listReader
	matches         [maxBucket + 1]match
}

// depthLevels are the levels at one depth, of the lanes that have reached it.
type depthLevels struct {
	reached laneList
	of      [Lanes]Level
}

// Walker returns a Walker that gives raw counts for contexts of at least rawFrom
// words, and adjusted counts for shorter ones.
func (p *Paths) Walker(rawFrom int) *Walker {
	w := &Walker{shape: p.trie.shape(), paths: p, rawFrom: uint(max(0, min(rawFrom, p.trie.Order-1))), levels: make([]depthLevels, p.trie.Order)}
	w.pages = p.pages
	w.top = w.root(p.trie)
	return w
}

// Err returns the first failure to read a page. Results mean nothing after one.
func (w *Walker) Err() error { return w.err }

// Walk follows one path, and returns it as Path does.
func (w *Walker) Walk(context []Word, word Word) []Level {
	text := append(append(w.single[:0], context[max(0, len(context)-w.last):]...), word)
	w.WalkAll(text, []uint32{uint32(len(text) - 1)}, w.last)
	return w.Path(0)
}

// Path returns a level for each suffix of a lane's context that is in the trie,
// shortest first. They are valid until the next call.
func (w *Walker) Path(lane int) []Level {
	path := w.path[:w.depths[lane]]
	for depth := range path {
		path[depth] = w.levels[depth].of[lane]
	}
	return path
}

// Depth returns the lanes whose contexts' suffixes of a length are in the trie,
// and their levels. These are valid until the next walk.
func (w *Walker) Depth(depth int) (lanes []uint8, levels *[Lanes]Level) {
	return w.levels[depth].reached.lanes(), &w.levels[depth].of
}

// WalkAll follows the paths of the words at up to Lanes positions in text. A
// context has at most reach words, and goes back to Begin or None at most.
// Consecutive positions cost least.
func (w *Walker) WalkAll(text []Word, positions []uint32, reach int) {
	if w.start(text, positions, uint(min(reach, w.last))); w.top == nil {
		return
	}
	w.readRoot(len(positions))
	for depth := uint(0); ; depth++ {
		w.children.findLeaves(&w.reader, w.known)
		// Buckets need no more memory, and so fill the wait for it.
		for _, lane := range w.buckets.take() {
			if w.kind == Derived {
				w.readGrid(lane%Lanes, depth)
			} else {
				w.readList(lane%Lanes, depth)
			}
		}
		w.children.findBlocks()
		w.findFollowers(depth)
		w.descend(depth)
		w.readCounts(depth)
		if w.arrived.n == 0 {
			return
		}
		w.readNodes(depth + 1)
	}
}

// start gives each position a lane, notes which lanes follow one another, and
// clears the levels.
func (w *Walker) start(text []Word, positions []uint32, reach uint) {
	if w.known == nil && w.paths.walked.Add(int64(len(positions))) > 1<<12 {
		w.known = w.paths.shortcuts()
	}
	if w.reach, w.supplied = reach, 0; w.kind == Derived {
		// The deepest nodes have no children to count.
		w.supplied = min(reach, uint(w.last)-uint(one(w.rawFrom == uint(w.last))))
	}
	copy(w.opening[MaxOrder:], text) // which has None before it, as the text may not
	next := uint64(math.MaxUint64)
	for lane, at := range positions {
		word := &text[at]
		if at < MaxOrder {
			word = &w.opening[MaxOrder+at]
		}
		w.words[lane%Lanes], w.follows[lane%Lanes] = addr{unsafe.Pointer(word)}, -one(uint64(at) == next)
		// Nothing follows End, and so its n-grams are no contexts.
		next = (uint64(at) + 1) | -one(*word <= End)
	}
	w.follows[len(positions)], w.lasts.n = 0, 0
	for lane := range uint8(len(positions)) {
		w.lasts.add(lane, ^w.follows[lane+1]&1)
	}
	if w.known != nil {
		lanes := everyLane[:len(positions)]
		for _, lane := range lanes {
			w.children.probes[lane%Lanes].p = unsafe.Pointer(&w.known.stems[w.word(lane, 1)&Word(len(w.known.stems)-1)])
		}
		prefetch(&w.children.probes, lanes, 0)
	}
	for depth := range w.levels {
		levels := &w.levels[depth]
		levels.reached.n = 0
		for lane := range levels.of[:len(positions)] {
			levels.of[lane].Count = 0
		}
	}
	w.depths = [Lanes]uint8{}
}

// word returns the word that is so far back from a lane's, up to MaxOrder.
func (w *Walker) word(lane uint8, back uint) Word {
	return *(*Word)(unsafe.Add(w.words[lane%Lanes].p, -4*int(back)))
}
