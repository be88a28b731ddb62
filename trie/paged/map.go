package paged

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// A Map is a table from strings to bytes, in byte order.
//
// Each row of a leaf is three uvarints (bytes shared with the previous key,
// further key bytes, value bytes), the rest of the key, and the value. Every
// 16th row shares nothing, so a search can start there. The leaf ends with
// those rows' offsets and their number, as uint32s.
type Map struct {
	Pages Reader
	Index Index
}

const mapStride = 16

// mapLeaf steps through the rows of a leaf.
type mapLeaf struct {
	rest, key, value []byte
}

// seekLeaf starts at most mapStride rows before key. It builds keys in buf.
func seekLeaf(leaf []byte, key string, buf []byte) mapLeaf {
	if leaf == nil {
		return mapLeaf{}
	}
	n := int(le.Uint32(leaf[len(leaf)-4:]))
	end := len(leaf) - 4 - 4*n
	start := func(i int) []byte { return leaf[le.Uint32(leaf[end+4*i:]):end] }
	i := sort.Search(n-1, func(i int) bool {
		_, whole, _, _ := splitRow(start(i + 1))
		return string(whole) > key
	})
	return mapLeaf{rest: start(i), key: buf}
}

func splitRow(row []byte) (shared int, suffix, value, rest []byte) {
	if a, b, c := row[0], row[1], row[2]; a|b|c < 0x80 {
		end := 3 + int(b)
		return int(a), row[3:end], row[end : end+int(c)], row[end+int(c):]
	}
	var sizes [3]int
	for i := range sizes {
		v, n := binary.Uvarint(row)
		sizes[i], row = int(v), row[n:]
	}
	return sizes[0], row[:sizes[1]], row[sizes[1]:][:sizes[2]], row[sizes[1]+sizes[2]:]
}

func (l *mapLeaf) next() bool {
	if len(l.rest) == 0 {
		return false
	}
	shared, suffix, value, rest := splitRow(l.rest)
	l.key, l.value, l.rest = append(l.key[:shared], suffix...), value, rest
	return true
}

// Get returns the value of key, or nil. The bytes belong to a page.
func (m Map) Get(key string) ([]byte, error) {
	var leaf []byte
	_, err := Leaves(m.Pages, m.Index, key, func(first []byte) bool { leaf = first; return false })
	if err != nil {
		return nil, err
	}
	// Tracking how much of key the last row matched saves building each key.
	matched := 0
	for rest := seekLeaf(leaf, key, nil).rest; len(rest) > 0; {
		shared, suffix, value, after := splitRow(rest)
		rest = after
		if shared > matched {
			continue
		}
		n := commonPrefix(suffix, key[shared:])
		matched = shared + n
		if n == len(suffix) && matched == len(key) {
			return value, nil
		}
		if n < len(suffix) && (matched == len(key) || suffix[n] > key[matched]) {
			break
		}
	}
	return nil, nil
}

// Scan visits the rows whose keys begin with prefix, in order, until visit
// returns false. The key is valid only during the call.
func (m Map) Scan(prefix string, visit func(key, value []byte) bool) error {
	var buf [64]byte
	head := []byte(prefix)
	_, err := Leaves(m.Pages, m.Index, prefix, func(leaf []byte) bool {
		for l := seekLeaf(leaf, prefix, buf[:0]); l.next(); {
			if bytes.Compare(l.key, head) >= 0 && !(bytes.HasPrefix(l.key, head) && visit(l.key, l.value)) {
				return false
			}
		}
		return true
	})
	return err
}

// Update applies n changes, which change returns in ascending order of key,
// and returns the new index. An empty value deletes its key. A value need only
// last until the next call.
func (m Map) Update(w Writer, pageSize, n int, change func(i int) (key string, value []byte)) (Index, error) {
	e := &mapEditor{n: n, change: change, at: -1}
	e.out = Builder[string]{Pages: w, PageSize: pageSize, RowSize: 8, Encode: encodeMapLeaf}
	e.advance()
	if err := e.out.Update(Whole[string](m.Index), e); err != nil {
		return nil, err
	}
	return e.out.Finish(nil)
}

type mapEditor struct {
	out    Builder[string]
	change func(int) (string, []byte)
	at, n  int
	key    string
	value  []byte
}

func (e *mapEditor) advance() {
	if e.at++; e.at < e.n {
		e.key, e.value = e.change(e.at)
	}
}

func (e *mapEditor) Next() (string, bool) { return e.key, e.at < e.n }

func (e *mapEditor) Edit(leaf []byte, bound Bound[string]) error {
	old := seekLeaf(leaf, "", nil)
	for more := old.next(); ; {
		var err error
		switch changed := e.at < e.n && bound.Admits(e.key); {
		case changed && (!more || e.key <= string(old.key)):
			if more && e.key == string(old.key) {
				more = old.next()
			}
			err = e.add(e.key, e.value)
			e.advance()
		case more:
			err = e.add(string(old.key), old.value)
			more = old.next()
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (e *mapEditor) add(key string, value []byte) error {
	if len(value) == 0 {
		return nil
	}
	// Long keys go into the data too, only so that they count towards the size.
	e.out.Data = append(append(e.out.Data, value...), key[min(len(key), 16):]...)
	return e.out.Add(key, uint64(len(value)), 0)
}

func encodeMapLeaf(dst []byte, rows []Row[string], data []byte) []byte {
	var starts []byte
	at := uint32(0)
	for i, row := range rows {
		shared := 0
		if i%mapStride == 0 {
			starts = le.AppendUint32(starts, uint32(len(dst)))
		} else {
			shared = commonPrefix(rows[i-1].Key, row.Key)
		}
		for _, size := range [...]uint64{uint64(shared), uint64(len(row.Key) - shared), row.A} {
			dst = binary.AppendUvarint(dst, size)
		}
		dst = append(append(dst, row.Key[shared:]...), data[at:][:row.A]...)
		at = row.End
	}
	return le.AppendUint32(append(dst, starts...), uint32(len(starts)/4))
}

func commonPrefix[S string | []byte](a S, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
