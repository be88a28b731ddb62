// Package trie is the reverse trie of n-gram counts: its page format, and how
// to walk, sort into and merge it. It knows words only as numbers and storage
// only as pages.
//
// A path from the root spells a context backwards, most recent word first, and
// each node lists the words that followed its context. One descent therefore
// meets every order of a backoff path, shortest first:
//
//	root             followers: every word
//	└─ black         followers: cat 9, hole 4
//	   ├─ the        followers: cat 5, hole 4     "the black ..."
//	   └─ a          followers: cat 4             "a black ..."
//
// A [Trie] is a small immutable value that points at pages. A [Sorter] takes in
// text or n-grams, and [Trie.Merge] returns a new Trie that shares every
// untouched page with the old. A [Walker] reads backoff paths quickly, and a
// [Cursor] explores. docs/storage.md has the bytes.
//
// Programs get a Cursor or a Walker from a corpus of package store. The rest of
// this package, and those below it, are for store's use.
package trie

// The files, by job:
//
//	format     node, leaf, block, bucket (as a grid or a list), bits
//	sorting    sorter, chunk, radix, run, sorted, record
//	merging    merge, merger, editors, changes
//	walking    walk, walknode, walkgrid, walklist, lanes, search, shortcuts, group
//	exploring  cursor, enumerate, reader
//	checking   check, checker, digest

// Kind says how a trie's orders relate.
type Kind uint8

const (
	// Derived tries take n-grams of full length, or that start at Begin. The
	// count of a shorter one is the sum over its extensions to the left. They
	// must be given all the n-grams of whole sentences.
	Derived Kind = iota
	// Explicit tries take n-grams of any length, each with its own count.
	Explicit
	// Opaque tries are explicit, but hold positive values that are not counts,
	// and so keep no totals or continuation counts. The follower Begin is free to
	// carry a value for the context itself. That is not counted as an n-gram, and
	// stands in the place of the sum of the raw counts.
	Opaque
)

// A Trie is one version of a trie. Give Order and Kind for an empty one.
type Trie struct {
	Order int     `json:"order"`
	Kind  Kind    `json:"kind,omitempty"`
	Root  uint64  `json:"root,omitempty"`  // page of the root node, or 0
	Stats []Stats `json:"stats,omitempty"` // by order, from 1
}

// Counts are what a node holds for a follower.
type Counts struct {
	Raw uint64
	// Continuation is how many children also have the follower: the number of
	// distinct words seen before the n-gram.
	Continuation uint64
}

// Totals sum up one kind of count over a node's followers.
type Totals struct {
	Sum    uint64
	N1, N2 uint64 // followers with a count of 1, and of 2
	N3     uint64 // followers with 3 or more
}

// Distinct is the number of followers.
func (t Totals) Distinct() uint64 { return t.N1 + t.N2 + t.N3 }

// add counts a follower in (sign 1) or out (sign -1).
func (t *Totals) add(count uint64, sign int64) {
	t.Sum += count * uint64(sign)
	t.N1 += one(count == 1) * uint64(sign)
	t.N2 += one(count == 2) * uint64(sign)
	t.N3 += one(count > 2) * uint64(sign)
}

// Stats describe the n-grams of one order.
type Stats struct {
	Total int64 `json:"total"` // sum of the raw counts
	// Raw and Adjusted are counts of counts. The adjusted count is the
	// continuation count, or the raw one where no word can come before.
	Raw      Spectrum `json:"raw"`
	Adjusted Spectrum `json:"adjusted"`
}

// A Spectrum holds at index c the number of n-grams with count c. Index 9
// takes all higher counts, and index 0 those that have only the other kind.
type Spectrum [10]int64

// Distinct is the number of n-grams with a count above zero.
func (s Spectrum) Distinct() (n int64) {
	for _, ngrams := range s[1:] {
		n += ngrams
	}
	return n
}

// add counts an n-gram in (sign 1) or out (sign -1).
func (s *Stats) add(c Counts, leftmost bool, sign int64) {
	if leftmost {
		c.Continuation = c.Raw
	}
	s.Total += int64(c.Raw) * sign
	s.Raw[min(c.Raw, 9)] += sign
	s.Adjusted[min(c.Continuation, 9)] += sign
}

func (s *Stats) merge(o *Stats) {
	s.Total += o.Total
	for i := range s.Raw {
		s.Raw[i] += o.Raw[i]
		s.Adjusted[i] += o.Adjusted[i]
	}
}

// shape is what the codecs need to know of a trie.
type shape struct {
	kind Kind
	last int // the greatest depth, and where a record keeps its follower
}

func (t Trie) shape() shape { return shape{t.Kind, t.Order - 1} }

// leftmost reports whether nothing can extend a reversed context: it starts at Begin,
// or is as long as the trie allows. Adjusted counts are raw counts there.
func (s shape) leftmost(path []Word) bool {
	return len(path) == s.last || len(path) > 0 && path[len(path)-1] == Begin
}

// summarise counts a follower in (sign 1) or out (sign -1) of its node's totals.
func (s shape) summarise(node *summary, follower Word, c Counts, sign int64) {
	if s.kind != Opaque {
		node.raw.add(c.Raw, sign)
		node.continuation.add(c.Continuation, sign)
	} else if follower == Begin {
		node.raw.Sum += c.Raw * uint64(sign)
	}
}

// tally counts the n-gram of a follower at a depth in or out of stats.
func (s shape) tally(stats *[MaxOrder]Stats, depth int, follower Word, c Counts, leftmost bool, sign int64) {
	if s.kind == Opaque {
		if follower == Begin || c.Raw == 0 {
			return
		}
		c = Counts{Raw: 1}
	}
	stats[depth].add(c, leftmost, sign)
}
