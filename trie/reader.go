package trie

import "github.com/gramdb/gramdb/trie/paged"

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
	if _, b, bit := findRow(r.leaf(t, word), word); bit != 0 {
		return b.counts(bit)
	}
	return Counts{}
}

func (r *reader) child(t table, word Word) []byte {
	if rest, b, bit := findRow(r.leaf(t, word), word); bit != 0 {
		start, end := b.data(bit)
		return rest[start:end]
	}
	return nil
}

// scan visits a table's rows from a key on, until visit returns false.
func (r *reader) scan(t table, from Word, visit func(Word, Counts, []byte) bool, children bool) {
	each := func(leaf []byte) bool {
		rows := readLeaf(leaf)
		for rows.seek(from); rows.next(); {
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
