package paged

import (
	"bytes"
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

// Get returns the value of key, or nil. The bytes belong to a page.
func (m Map) Get(key string) ([]byte, error) {
	leaf, err := m.leaf(key)
	return valueIn(seekLeaf(leaf, key), key), err
}

// GetAll is Get for many keys. In about ascending order they need few searches.
func (m Map) GetAll(keys []string, found func(i int, value []byte)) error {
	var s stretches
	at := 0
	for i, key := range keys {
		if head := headOf([]byte(key)); s.len() > 0 && s.reaches(0, key, head) && !s.reaches(s.len()-1, key, head) {
			for !s.reaches(at, key, head) {
				at--
			}
			for s.reaches(at+1, key, head) {
				at++
			}
		} else {
			leaf, err := m.leaf(key)
			if err != nil {
				return err
			}
			s = stretchesOf(leaf)
			at = s.find(key)
		}
		found(i, valueIn(s.from(at), key))
	}
	return nil
}

// leaf returns the only one that can hold key, or nil.
func (m Map) leaf(key string) (leaf []byte, _ error) {
	_, err := Leaves(m.Pages, m.Index, key, func(first []byte) bool { leaf = first; return false })
	return leaf, err
}

// Scan visits the rows whose keys begin with prefix, in order, until visit
// returns false. The key is valid only during the call.
func (m Map) Scan(prefix string, visit func(key, value []byte) bool) error {
	var buf [64]byte
	head := []byte(prefix)
	_, err := Leaves(m.Pages, m.Index, prefix, func(leaf []byte) bool {
		for l := (mapLeaf{rest: seekLeaf(leaf, prefix), key: buf[:0]}); l.next(); {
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
	old := mapLeaf{rest: seekLeaf(leaf, "")}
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
