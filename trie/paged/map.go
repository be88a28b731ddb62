package paged

import (
	"bytes"
	"encoding/binary"
	"math"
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

// seekLeaf returns a leaf's rows from at most mapStride before key.
func seekLeaf(leaf []byte, key string) []byte {
	if leaf == nil {
		return nil
	}
	n := int(le.Uint32(leaf[len(leaf)-4:]))
	rows, starts := leaf[:len(leaf)-4-4*n], leaf[len(leaf)-4-4*n:]
	at, head := 0, headOf([]byte(key))
	for ; n > 1; n -= n / 2 {
		row := rows[le.Uint32(starts[4*(at+n/2):]):]
		_, size, _, whole, ok := shortRow(row)
		if !ok {
			_, size, _, whole = longRow(row)
		}
		if order := headOf(whole[:size]); order < head || order == head && string(whole[:size]) <= key {
			at += n / 2
		}
	}
	return rows[le.Uint32(starts[4*at:]):]
}

// headOf returns the first bytes of a key as a number, which nearly always orders it.
func headOf(key []byte) (head uint64) {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (math.MaxUint64 >> (8 * uint(len(key))))
	}
	for i, c := range key {
		head |= uint64(c) << (56 - 8*i)
	}
	return head
}

// shortRow is longRow for the usual row, whose sizes take a byte each.
func shortRow(row []byte) (shared, suffix, value int, rest []byte, ok bool) {
	return int(row[0]), int(row[1]), int(row[2]), row[3:], row[0]|row[1]|row[2] < 0x80
}

// longRow returns a row's sizes, and what comes after them.
func longRow(row []byte) (shared, suffix, value int, rest []byte) {
	var sizes [3]int
	for i := range sizes {
		v, n := binary.Uvarint(row)
		sizes[i], row = int(v), row[n:]
	}
	return sizes[0], sizes[1], sizes[2], row
}

func (l *mapLeaf) next() bool {
	if len(l.rest) == 0 {
		return false
	}
	shared, suffix, value, rest, ok := shortRow(l.rest)
	if !ok {
		shared, suffix, value, rest = longRow(l.rest)
	}
	l.key, l.value, l.rest = append(l.key[:shared], rest[:suffix]...), rest[suffix:][:value], rest[suffix+value:]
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
	for rest := seekLeaf(leaf, key); len(rest) > 0; {
		shared, suffixSize, valueSize, row, ok := shortRow(rest)
		if !ok {
			shared, suffixSize, valueSize, row = longRow(rest)
		}
		if rest = row[suffixSize+valueSize:]; shared > matched {
			continue
		}
		suffix, value := row[:suffixSize], row[suffixSize:][:valueSize]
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
