package trie

import "github.com/gramdb/gramdb/trie/paged"

// A Level is what one node on a backoff path says of a word.
type Level struct {
	Count  uint64 // the word's, or 0
	Totals        // of all the node's followers, in the same kind of count
}

// A Walker reads backoff paths. It keeps its last path, so contexts that end
// alike are cheapest one after another. It is for one goroutine at a time.
type Walker struct {
	shape
	reader
	rawFrom int

	levels [MaxOrder]Level
	steps  [MaxOrder]step
	path   [MaxOrder]Word
	// The first nodes steps are nodes. If stopped, path[nodes-1] has been looked
	// up in the last of them, and led to bucket or to nothing.
	nodes   int
	stopped bool
	bucket  []byte
}

// A step is a node on the path.
type step struct {
	followers, children table
	raw                 bool
	word                Word // the follower whose count is in the level
}

// Walker returns a Walker that gives raw counts for contexts of at least rawFrom
// words, and adjusted counts for shorter ones.
func (t Trie) Walker(pages paged.Reader, rawFrom int) *Walker {
	w := &Walker{shape: t.shape(), reader: reader{pages: pages}, rawFrom: min(rawFrom, t.Order-1)}
	if root := w.root(t); root != nil {
		w.push(root)
	}
	return w
}

// Err returns the first failure to read a page. Results mean nothing after one.
func (w *Walker) Err() error { return w.err }

func (w *Walker) push(n node) {
	depth := w.nodes
	s := &w.steps[depth]
	s.followers, s.children = n.tables()
	s.raw, s.word = depth >= w.rawFrom || depth > 0 && w.path[depth-1] == Begin, None
	w.levels[depth] = Level{Totals: n.totals(s.raw)}
	w.nodes++
}

// Walk returns a level for each suffix of context that is in the trie, shortest
// first. The context is in the order of the text, and is read back to Begin or
// None at most. The levels are valid until the next call.
func (w *Walker) Walk(context []Word, word Word) []Level {
	if w.nodes == 0 {
		return nil
	}
	length, inBucket := w.descend(context)
	nodes := min(w.nodes, length+1)
	absent := false
	for depth := range nodes {
		s, level := &w.steps[depth], &w.levels[depth]
		if s.word != word {
			s.word, level.Count = word, 0
			// What follows a context also follows its suffixes.
			if !absent {
				c := w.follower(s.followers, word)
				absent = c == Counts{} && w.kind != Opaque
				if level.Count = c.Continuation; s.raw {
					level.Count = c.Raw
				}
			}
		} else {
			absent = level.Count == 0 && w.kind == Derived
		}
	}
	if inBucket {
		nodes = w.walkBucket(context[len(context)-length:], word)
	}
	return w.levels[:nodes]
}

// descend follows context through the nodes. It returns the length of the
// context, and whether that goes on into w.bucket.
func (w *Walker) descend(context []Word) (length int, inBucket bool) {
	for end := min(len(context), w.last); length < end; {
		word := context[len(context)-1-length]
		if word == None {
			break
		}
		known := length+1 < w.nodes || length+1 == w.nodes && w.stopped
		if length < w.nodes && !(known && w.path[length] == word) {
			w.path[length], w.nodes = word, length+1
			child := w.child(w.steps[length].children, word)
			if w.stopped = !isNode(child); w.stopped {
				w.bucket = child
			} else {
				w.push(child)
			}
		}
		if length++; word == Begin {
			break
		}
	}
	return length, length >= w.nodes && len(w.bucket) > 0
}

// walkBucket derives the levels that lie in w.bucket, and returns how many
// levels there are in all.
func (w *Walker) walkBucket(context []Word, word Word) int {
	type match struct {
		count                   uint64
		matched, agreed, length int8
		wanted                  bool
	}
	var (
		matches [maxBucket + 1]match
		b       bucketReader
		n       int
	)
	depth, deepest := w.nodes, w.nodes
	for leftmost := w.path[depth-1] == Begin; b.next(w.bucket, w.shape, depth, leftmost); n++ {
		matched := depth
		for end := min(b.length, len(context)); matched < end && b.context[matched] == context[len(context)-1-matched]; {
			matched++
		}
		matches[n] = match{b.count, int8(matched), int8(b.agreed), int8(b.length), b.follower == word}
		deepest = max(deepest, matched)
	}
	matches[n].agreed = -1
	for d := depth; d <= deepest; d++ {
		raw := d >= w.rawFrom || context[len(context)-d] == Begin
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
		w.levels[d] = level
	}
	return deepest + 1
}
