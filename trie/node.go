package trie

import (
	"math/bits"

	"github.com/gramdb/gramdb/trie/paged"
)

// A subtree is a bucket or a node. A node is
//
//	tag        0xF0, plus 1 if the followers are paged and 2 if the children are
//	width      one byte
//	totals     eight fields of that many bits: sum, N1, N2 and N3 of the raw
//	           counts, then of the continuation counts
//	followers  a varint length and a table
//	children   a table
//
// A table is a leaf, or if paged the index of its leaves. Tables move to pages
// as they grow, so a node stays small and can live inside its parent's leaf.

const (
	nodeTag        = 0xF0
	pagedFollowers = 1
	pagedChildren  = 2
)

func isNode(subtree []byte) bool { return len(subtree) > 0 && subtree[0] >= nodeTag }

type node []byte

type table struct {
	bytes []byte
	paged bool
}

// totals returns those of the raw counts, or else of the continuation counts.
func (n node) totals(raw bool) Totals {
	width, bit := uint(n[1]), uint(16)
	if !raw {
		bit += 4 * width
	}
	if width <= 14 {
		all, mask := load(n, bit>>3)>>(bit&7), uint64(1)<<width-1
		return Totals{all & mask, all >> width & mask, all >> (2 * width) & mask, all >> (3 * width) & mask}
	}
	return Totals{field(n, bit, width), field(n, bit+width, width), field(n, bit+2*width, width), field(n, bit+3*width, width)}
}

func (n node) tables() (followers, children table) {
	size, at := wordAt(n, 2+uint(n[1]))
	end := at + uint(size)
	return table{n[at:end], n[0]&pagedFollowers != 0}, table{n[end:], n[0]&pagedChildren != 0}
}

func appendNode(dst []byte, raw, continuation Totals, followers, children table) []byte {
	width := uint(bits.Len64(raw.Sum | continuation.Sum))
	tag := nodeTag + pagedFollowers*one(followers.paged) + pagedChildren*one(children.paged)
	out := bitWriter{out: append(dst, byte(tag), byte(width))}
	for _, t := range [...]Totals{raw, continuation} {
		for _, v := range [...]uint64{t.Sum, t.N1, t.N2, t.N3} {
			out.write(v, width)
		}
	}
	dst = appendVarint(out.close(), uint64(len(followers.bytes)))
	return append(append(dst, followers.bytes...), children.bytes...)
}

// A reader looks things up in tables. It remembers the first error, after which
// anything may seem absent: callers check once, when they are done.
type reader struct {
	pages paged.Reader
	err   error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// root returns the root node, or nil.
func (r *reader) root(t Trie) node {
	if t.Root == 0 {
		return nil
	}
	page, err := r.pages.Page(t.Root)
	if err != nil {
		r.fail(err)
		return nil
	}
	return page[:len(page)-padding]
}

func (r *reader) leaf(t table, key Word) []byte {
	if !t.paged {
		return t.bytes
	}
	leaf, err := paged.NumberLeaf(r.pages, t.bytes, key)
	if err != nil {
		r.fail(err)
	}
	return leaf
}

func (r *reader) follower(t table, word Word) Counts {
	if p, h, bit := findRow(r.leaf(t, word), word); p != nil {
		return h.counts(p, bit)
	}
	return Counts{}
}

func (r *reader) child(t table, word Word) []byte {
	if p, h, bit := findRow(r.leaf(t, word), word); p != nil {
		return h.data(p, bit)
	}
	return nil
}

// scan visits a table's rows from a key on, until visit returns false.
func (r *reader) scan(t table, from Word, visit func(Word, Counts, []byte) bool, children bool) {
	each := func(leaf []byte) bool {
		for rows := readLeaf(leaf); rows.next(); {
			switch {
			case rows.key < from:
			case children && !visit(rows.key, Counts{}, rows.data()):
				return false
			case !children && !visit(rows.key, rows.counts(), nil):
				return false
			}
		}
		return r.err == nil
	}
	if !t.paged {
		each(t.bytes)
	} else if _, err := paged.Leaves(r.pages, t.bytes, from, each); err != nil {
		r.fail(err)
	}
}
