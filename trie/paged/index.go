package paged

import (
	"encoding/binary"
)

// An Index is an encoded list of links, in an index page or embedded elsewhere.
// An empty Index is an empty table. Integers are little-endian:
//
//	n         uint16
//	n keys    uint32  the key, or for strings where it ends in the text
//	n targets uint48  page id << 4 | height (0 for a leaf)
//	text              string keys, end to end
type Index []byte

// A link leads to the rows from first up to the next link's first.
type link[K Key] struct {
	first  K
	page   uint64
	height int
	shared bool // the leaf lies across the edge of a Part, and is already freed
}

var le = binary.LittleEndian

func (x Index) len() int {
	if len(x) == 0 {
		return 0
	}
	return int(le.Uint16(x))
}

func (x Index) number(i int) uint32 { return le.Uint32(x[2+4*i:]) }

func (x Index) text(i int) []byte {
	start := uint32(0)
	if i > 0 {
		start = x.number(i - 1)
	}
	return x[2+10*x.len():][start:x.number(i)]
}

func (x Index) target(i int) (page uint64, height int) {
	at := x[2+4*x.len()+6*i:]
	v := uint64(le.Uint32(at)) | uint64(le.Uint16(at[4:]))<<32
	return v >> 4, int(v & 15)
}

// findNumber returns the last link at or before key, or else the first.
func (x Index) findNumber(key uint32) int {
	at := 0
	for n := x.len(); n > 1; {
		half := n >> 1
		// Arithmetic, because a branch here would be mispredicted half the time.
		at += half &^ int((int64(key)-int64(x.number(at+half)))>>63)
		n -= half
	}
	return at
}

func (x Index) findText(key string) int {
	at, head := 0, headOf([]byte(key))
	for n := x.len(); n > 1; n -= n / 2 {
		if atMost(x.text(at+n/2), key, head) {
			at += n / 2
		}
	}
	return at
}

func find[K Key](x Index, key K) int {
	if number, ok := any(key).(uint32); ok {
		return x.findNumber(number)
	}
	return x.findText(any(key).(string))
}

// NumberLeaf returns the only leaf that can hold key, or nil if there is none.
func NumberLeaf(r Reader, x Index, key uint32) ([]byte, error) {
	for len(x) > 0 {
		id, height := x.target(x.findNumber(key))
		page, err := r.Page(id)
		if err != nil || height == 0 {
			return page, err
		}
		x = page
	}
	return nil, nil
}

// Leaves visits the leaves in order, from the one that can hold key, until
// visit returns false. It reports whether it reached the end.
func Leaves[K Key](r Reader, x Index, key K, visit func(leaf []byte) bool) (bool, error) {
	for i := find(x, key); i < x.len(); i++ {
		id, height := x.target(i)
		page, err := r.Page(id)
		if err != nil {
			return false, err
		}
		if height == 0 {
			if !visit(page) {
				return false, nil
			}
		} else if more, err := Leaves(r, page, key, visit); !more {
			return false, err
		}
	}
	return true, nil
}

// Links visits the first key and the page of each leaf, without reading it, until
// visit returns false. It reports whether it reached the end.
func Links(r Reader, x Index, visit func(first uint32, page uint64) bool) (bool, error) {
	for i := range x.len() {
		id, height := x.target(i)
		if height == 0 {
			if !visit(x.number(i), id) {
				return false, nil
			}
			continue
		}
		page, err := r.Page(id)
		if err != nil {
			return false, err
		}
		if more, err := Links(r, page, visit); !more {
			return false, err
		}
	}
	return true, nil
}

func decodeLinks[K Key](x Index) []link[K] {
	links := make([]link[K], x.len())
	for i := range links {
		switch first := any(&links[i].first).(type) {
		case *uint32:
			*first = x.number(i)
		case *string:
			*first = string(x.text(i))
		}
		links[i].page, links[i].height = x.target(i)
	}
	return links
}

func appendLinks[K Key](dst []byte, links []link[K]) []byte {
	if len(links) == 0 {
		return dst
	}
	dst = le.AppendUint16(dst, uint16(len(links)))
	var text []byte
	for _, l := range links {
		switch first := any(l.first).(type) {
		case uint32:
			dst = le.AppendUint32(dst, first)
		case string:
			text = append(text, first...)
			dst = le.AppendUint32(dst, uint32(len(text)))
		}
	}
	for _, l := range links {
		v := l.page<<4 | uint64(l.height)
		dst = le.AppendUint16(le.AppendUint32(dst, uint32(v)), uint16(v>>32))
	}
	return append(dst, text...)
}
