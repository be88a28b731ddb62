package trie

import "github.com/gramdb/gramdb/trie/paged"

// A Level is what one node on a backoff path says of a word.
type Level struct {
	Count  uint64 // the word's, or 0
	Totals        // of all the node's followers, in the same kind of count
}

// Lanes is how many paths a Walker can follow at once.
const Lanes = 64

// A Walker reads backoff paths. It is for one goroutine at a time.
//
// A walk spends most of its time waiting for memory, so a Walker takes many
// paths down together, a depth at a time, and their waits overlap. Neighbouring
// lanes whose contexts end alike share the work of finding their nodes.
type Walker struct {
	shape
	prober
	rawFrom int
	top     node

	lanes  []lane
	levels []Level // last+1 for each lane
	groups []group
	walked int
	hot    *hotRoot

	// These save clearing memory on each call.
	text    [MaxOrder]Word
	bucket  bucketReader
	matches [maxBucket + 1]match
}

type lane struct {
	context [MaxOrder]Word // most recent word first
	word    Word
	length  uint8 // of the context
	depth   uint8 // how many levels it has so far
	found   uint8 // and how many of them have the word
	follows bool  // its word comes right after the previous lane's
}

// A group is neighbouring lanes that have reached the same subtree.
type group struct {
	subtree  []byte
	from, to uint8
}

// A hotRoot remembers look-ups in the root and in its largest children, which
// every path makes and which mostly concern the same few words.
type hotRoot struct {
	subtrees [1 << 16][]byte
	words    [1 << 18]uint32 // counts, or 0 if not known
	pairs    [1 << 15]hotPair
}

type hotPair struct {
	context, word Word
	count         uint64
}

func (h *hotRoot) pair(l *lane) *hotPair {
	return &h.pairs[(l.word+l.context[0]*0x9E3779B1>>17)%Word(len(h.pairs))]
}

// recall returns a lane's count at a depth, or 0.
func (h *hotRoot) recall(depth int, l *lane) uint64 {
	if depth == 0 && int(l.word) < len(h.words) {
		return uint64(h.words[l.word])
	}
	if p := h.pair(l); depth == 1 && p.word == l.word && p.context == l.context[0] {
		return p.count
	}
	return 0
}

func (h *hotRoot) remember(depth int, l *lane, count uint64) {
	if depth == 1 {
		*h.pair(l) = hotPair{l.context[0], l.word, count}
	} else if int(l.word) < len(h.words) && count < 1<<32 {
		h.words[l.word] = uint32(count)
	}
}

// Walker returns a Walker that gives raw counts for contexts of at least rawFrom
// words, and adjusted counts for shorter ones.
func (t Trie) Walker(pages paged.Reader, rawFrom int) *Walker {
	w := &Walker{shape: t.shape(), rawFrom: min(rawFrom, t.Order-1)}
	w.pages = pages
	w.top = w.root(t)
	return w
}

// Err returns the first failure to read a page. Results mean nothing after one.
func (w *Walker) Err() error { return w.err }

// Walk follows one path, and returns its Levels.
func (w *Walker) Walk(context []Word, word Word) []Level {
	text := append(append(w.text[:0], context[max(0, len(context)-w.last):]...), word)
	w.WalkAll(text, []uint32{uint32(len(text) - 1)}, w.last)
	return w.Levels(0)
}

// Levels returns a level for each suffix of a lane's context that is in the trie,
// shortest first. They are valid until the next walk.
func (w *Walker) Levels(lane int) []Level {
	return w.levels[lane*(w.last+1):][:w.lanes[lane].depth]
}

// WalkAll follows the paths of the words at up to Lanes positions in text. A
// context has at most reach words, and goes back to Begin or None at most.
func (w *Walker) WalkAll(text []Word, positions []uint32, reach int) {
	w.start(text, positions, min(reach, w.last))
	for depth := 0; len(w.groups) > 0; depth++ {
		w.readNodes(depth)
		w.descend(depth)
	}
}

func (w *Walker) start(text []Word, positions []uint32, reach int) {
	if n := len(positions); n > len(w.lanes) {
		n = min(Lanes, 2*n-1)
		w.lanes, w.levels = make([]lane, n), make([]Level, n*(w.last+1))
	}
	if w.walked += len(positions); w.hot == nil && w.walked > 1<<12 {
		w.hot = new(hotRoot)
	}
	var sink Word
	for _, at := range positions {
		sink += text[at] + text[max(0, int(at)-reach)]
	}
	w.sink += byte(sink)
	previous := -2
	for i, position := range positions {
		l, at := &w.lanes[i], int(position)
		length, live := uint64(0), uint64(1)
		for j := range min(reach, at) {
			word := text[at-1-j]
			l.context[j&(MaxOrder-1)] = word
			length += live & one(word != None)
			live &= one(word > Begin)
		}
		l.word, l.length, l.depth, l.found = text[at], uint8(length), 0, 0
		l.follows, previous = at == previous+1 && w.kind == Derived, at
	}
	if w.groups = w.groups[:0]; w.top != nil {
		w.groups = append(w.groups, group{w.top, 0, uint8(len(positions))})
	}
}

// readNodes fills in the levels at one depth, and all that lie in buckets.
func (w *Walker) readNodes(depth int) {
	w.probes = w.probes[:0]
	stride, nodes := w.last+1, w.groups[:0]
	for _, g := range w.groups {
		if !isNode(g.subtree) {
			for i := g.from; i < g.to; i++ {
				w.readBucketLevels(g.subtree, depth, &w.lanes[i], w.levels[int(i)*stride:][:stride])
			}
			continue
		}
		nodes = append(nodes, g)
		raw := w.isRaw(&w.lanes[g.from], depth)
		totals := node(g.subtree).totals(raw)
		followers, _ := node(g.subtree).tables()
		hot := w.hot != nil && depth <= 1 && followers.paged
		for i := g.from; i < g.to; i++ {
			l, level := &w.lanes[i], &w.levels[int(i)*stride+depth]
			l.depth++
			level.Count, level.Totals = 0, totals
			if hot {
				level.Count = w.hot.recall(depth, l)
			}
			if level.Count > 0 {
				l.found++
			} else if int(l.found) == depth || w.kind == Opaque {
				// Otherwise the word does not even follow a suffix of this context.
				w.ask(followers, probe{key: l.word, from: i, raw: raw, hot: hot})
			}
		}
	}
	w.groups = nodes
	w.resolve()
	for _, i := range w.hits {
		p := &w.probes[i]
		c, l := p.h.counts(p.block, uint(p.bit)), &w.lanes[p.from]
		if !p.raw {
			c.Raw = c.Continuation
		}
		w.levels[int(p.from)*stride+depth].Count = c.Raw
		l.found++
		if p.hot {
			w.hot.remember(depth, l, c.Raw)
		}
	}
}

func (w *Walker) isRaw(l *lane, depth int) bool {
	return depth >= w.rawFrom || depth > 0 && l.context[(depth-1)&(MaxOrder-1)] == Begin
}

// descend replaces the groups, which are all at nodes, by those a depth below.
func (w *Walker) descend(depth int) {
	w.probes = w.probes[:0]
	nodes, at := len(w.groups), depth&(MaxOrder-1)
	for _, g := range w.groups[:nodes] {
		_, children := node(g.subtree).tables()
		for i := g.from; i < g.to; {
			l, from := &w.lanes[i], i
			// A context occurs only where the previous lane found it as an n-gram.
			if i++; int(l.length) <= depth || l.follows && int(w.lanes[from-1].found) <= depth {
				continue
			}
			word := l.context[at]
			for i < g.to && w.lanes[i].context[at] == word && int(w.lanes[i].length) > depth {
				i++
			}
			if depth == 0 && w.hot != nil && int(word) < len(w.hot.subtrees) && w.hot.subtrees[word] != nil {
				w.groups = append(w.groups, group{w.hot.subtrees[word], from, i})
			} else {
				w.ask(children, probe{key: word, from: from, to: i})
			}
		}
	}
	w.groups = w.groups[:copy(w.groups, w.groups[nodes:])]
	w.resolve()
	for _, i := range w.hits {
		p := &w.probes[i]
		subtree := p.h.data(p.block, uint(p.bit))
		w.groups = append(w.groups, group{subtree, p.from, p.to})
		if word := w.lanes[p.from].context[0]; depth == 0 && w.hot != nil && int(word) < len(w.hot.subtrees) {
			w.hot.subtrees[word] = subtree
		}
	}
	sink := byte(0)
	for i := range w.groups {
		sink += touch(w.groups[i].subtree)
	}
	w.sink += sink
}

// A match is how a record of a bucket compares with a lane.
type match struct {
	count                   uint64
	matched, agreed, length int8 // how far its context is the lane's; see bucketReader
	wanted                  bool // its follower is the lane's word
}

// readBucketLevels derives a lane's levels from the bucket that it has reached.
func (w *Walker) readBucketLevels(bucket []byte, depth int, l *lane, levels []Level) {
	matches, b, n := &w.matches, &w.bucket, 0
	b.at = 0
	deepest := depth
	for leftmost := l.context[depth-1] == Begin; b.next(bucket, w.shape, depth, leftmost); n++ {
		matched := depth
		for end := min(b.length, int(l.length)); matched < end && b.context[matched] == l.context[matched]; {
			matched++
		}
		matches[n] = match{b.count, int8(matched), int8(b.agreed), int8(b.length), b.follower == l.word}
		deepest = max(deepest, matched)
	}
	matches[n].agreed = -1
	for d := depth; d <= deepest; d++ {
		raw := w.isRaw(l, d)
		var level Level
		var count uint64
		for i, m := range matches[:n] {
			in := one(int(m.matched) >= d)
			if raw {
				count += m.count * (in & one(w.kind == Derived || int(m.length) == d))
			} else {
				count += in & one(int(m.length) > d) & one(int(m.agreed) <= d)
			}
			// Each follower's records are together; this is 1 at its last.
			ends := one(matches[i+1].agreed < 0)
			level.add(count*ends, 1)
			level.Count += count * (ends & one(m.wanted))
			count *= 1 - ends
		}
		levels[d] = level
		l.found += uint8(one(level.Count > 0))
	}
	l.depth = uint8(deepest + 1)
}
