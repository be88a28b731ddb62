package paged

import "slices"

// An Editor holds changes to a table, in key order.
type Editor[K Key] interface {
	// Next returns the lowest key that has yet to change.
	Next() (K, bool)
	// Edit adds to the Builder the rows of leaf (nil for none) under the bound,
	// with every change under the bound applied.
	Edit(leaf []byte, bound Bound[K]) error
}

// A Part is the share of a table that one Builder updates.
type Part[K Key] struct {
	links []link[K]
	bound Bound[K]
}

// Whole is all of a table.
func Whole[K Key](x Index) Part[K] { return Part[K]{links: decodeLinks[K](x)} }

// Update takes in a part of an old table, with the editor's changes. Pages
// without changes are kept as they are, and the others are freed.
func (b *Builder[K]) Update(part Part[K], e Editor[K]) error {
	if len(part.links) == 0 {
		return e.Edit(nil, part.bound)
	}
	for i, l := range part.links {
		bound := part.bound
		if i+1 < len(part.links) {
			bound = below(part.links[i+1].first)
		}
		key, more := e.Next()
		// A few rows left over join the next leaf, so removals leave no crumbs.
		crumbs := len(b.rows) > 0 && b.size() < b.PageSize/4
		if !(more && bound.Admits(key)) && !l.shared && !crumbs {
			if err := b.flush(); err != nil {
				return err
			}
			b.links = append(b.links, l)
			continue
		}
		page, err := b.take(l)
		if err != nil {
			return err
		}
		if l.height == 0 {
			err = e.Edit(page, bound)
		} else {
			err = b.Update(Part[K]{decodeLinks[K](page), bound}, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take reads a page that is about to be replaced.
func (b *Builder[K]) take(l link[K]) ([]byte, error) {
	page, err := b.Pages.Page(l.page)
	if err == nil && !l.shared {
		b.Pages.Free(l.page)
	}
	return page, err
}

// Split divides a part at key, for two Builders to update side by side. A leaf
// that may hold rows of both goes to both: the editor of the upper part must
// pass over the rows below key.
func (b *Builder[K]) Split(part Part[K], key K) (lower, upper Part[K], err error) {
	links := part.links
	for {
		n := 0
		for n < len(links) && links[n].first < key {
			n++
		}
		if n == 0 || n < len(links) && links[n].first == key {
			return Part[K]{links[:n], below(key)}, Part[K]{links[n:], part.bound}, nil
		}
		page, err := b.take(links[n-1])
		if err != nil {
			return lower, upper, err
		}
		if links[n-1].height == 0 {
			links[n-1].shared = true
			return Part[K]{links[:n], below(key)}, Part[K]{slices.Clone(links[n-1:]), part.bound}, nil
		}
		links = slices.Concat(links[:n-1], decodeLinks[K](page), links[n:])
	}
}

// Detach writes what is left and returns the updated part, for Join.
func (b *Builder[K]) Detach() (Part[K], error) {
	defer b.Reset()
	err := b.flush()
	return Part[K]{links: slices.Clone(b.links)}, err
}

// Join appends a detached part to a Builder that holds no rows.
func (b *Builder[K]) Join(part Part[K]) { b.links = append(b.links, part.links...) }
