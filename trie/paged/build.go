package paged

import "slices"

// A Row is a key with two numbers and some bytes, of which a table uses what
// it needs. End is where its bytes end in the accompanying data.
type Row[K Key] struct {
	Key  K
	End  uint32
	A, B uint64
}

// A Builder collects rows in key order and cuts them into leaves. After Finish
// or Reset it can build another table.
type Builder[K Key] struct {
	Pages    Writer
	PageSize int // the usual size of a leaf; none is much over 1.5 times this
	RowSize  int // about how many bytes a row takes besides its data
	// Encode appends a leaf to dst.
	Encode func(dst []byte, rows []Row[K], data []byte) []byte

	// Data holds the bytes of the rows that are in no leaf yet. Append a row's
	// bytes here, then call Add.
	Data []byte

	rows  []Row[K]
	links []link[K]
	page  []byte
}

// Add ends a row.
func (b *Builder[K]) Add(key K, x, y uint64) error {
	b.rows = append(b.rows, Row[K]{key, uint32(len(b.Data)), x, y})
	if b.size() < 2*b.PageSize {
		return nil
	}
	return b.cut(b.PageSize)
}

// Held returns the table's rows if none has gone into a leaf and they take at
// most limit bytes, so that the caller can embed them instead.
func (b *Builder[K]) Held(limit int) ([]Row[K], bool) {
	return b.rows, len(b.links) == 0 && b.size() <= limit
}

// Reset forgets the table.
func (b *Builder[K]) Reset() {
	b.rows, b.Data, b.links = b.rows[:0], b.Data[:0], b.links[:0]
}

func (b *Builder[K]) size() int { return len(b.Data) + len(b.rows)*b.RowSize }

// cut writes the first size bytes or so as a leaf.
func (b *Builder[K]) cut(size int) error {
	n := 1
	for n < len(b.rows) && int(b.rows[n-1].End)+n*b.RowSize < size {
		n++
	}
	end := b.rows[n-1].End
	b.page = b.Encode(b.page[:0], b.rows[:n], b.Data[:end])
	id, err := b.Pages.Put(b.page)
	b.links = append(b.links, link[K]{first: b.rows[0].Key, page: id})
	b.rows, b.Data = slices.Delete(b.rows, 0, n), b.Data[:copy(b.Data, b.Data[end:])]
	for i := range b.rows {
		b.rows[i].End -= end
	}
	return err
}

// flush writes every held row, in leaves of about equal size.
func (b *Builder[K]) flush() error {
	for len(b.rows) > 0 {
		size := b.size()
		if size > b.PageSize*3/2 {
			size /= 2
		}
		if err := b.cut(size); err != nil {
			return err
		}
	}
	return nil
}

// Finish writes what is left, and appends the top of the index to dst.
func (b *Builder[K]) Finish(dst []byte) (Index, error) {
	defer b.Reset()
	if err := b.flush(); err != nil {
		return nil, err
	}
	fanout := max(3, b.PageSize/32)
	embedded := max(2, fanout/8)
	links := b.links
	for height := 0; len(links) > embedded; height++ {
		var err error
		if links, err = b.gather(links, height, fanout); err != nil {
			return nil, err
		}
	}
	return appendLinks(dst, links), nil
}

// gather puts each stretch of links up to a height into index pages. Higher
// links, to the parts of the old index that an update left alone, pass through.
func (b *Builder[K]) gather(links []link[K], height, fanout int) ([]link[K], error) {
	out := links[:0]
	for len(links) > 0 {
		n := 0
		for n < len(links) && links[n].height <= height {
			n++
		}
		if n <= 1 {
			out, links = append(out, links[0]), links[1:]
			continue
		}
		for pages := (n + fanout - 1) / fanout; pages > 0; pages-- {
			take := n / pages
			b.page = appendLinks(b.page[:0], links[:take])
			id, err := b.Pages.Put(b.page)
			if err != nil {
				return nil, err
			}
			out = append(out, link[K]{first: links[0].first, page: id, height: height + 1})
			links, n = links[take:], n-take
		}
	}
	return out, nil
}
