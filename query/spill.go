package query

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"
)

// A spill is runs of sorted rows in a scratch file. A row is its length, and
// then its arrival and its values, each after a letter for its type.
type spill struct {
	file *os.File
	ends []int64 // of each run
	size int64
}

// add writes sorted rows as a run.
func (s *spill) add(rows []sortedRow) (err error) {
	w := bufio.NewWriterSize(s.file, 64<<10)
	var b []byte
	for _, row := range rows {
		b = binary.AppendVarint(append(b[:0], 0, 0, 0, 0), int64(row.arrival))
		for _, v := range row.values {
			if b, err = appendValue(b, fromCell(v)); err != nil {
				return err
			}
		}
		binary.LittleEndian.PutUint32(b, uint32(len(b)-4))
		w.Write(b) // Flush reports a failure
		s.size += int64(len(b))
	}
	if err := w.Flush(); err != nil {
		return fmt.Errorf("cannot write rows to be sorted: %w; free some disk space, or keep fewer rows with LIMIT or WHERE", err)
	}
	s.ends = append(s.ends, s.size)
	return nil
}

func appendValue(b []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(b, 'n', 0), nil
	case bool:
		if v {
			return append(b, 'b', 1), nil
		}
		return append(b, 'b', 0), nil
	case int64:
		return binary.AppendVarint(append(b, 'i'), v), nil
	case float64:
		return binary.AppendVarint(append(b, 'f'), int64(math.Float64bits(v))), nil
	case time.Time:
		return binary.AppendVarint(append(b, 't'), v.UnixNano()), nil
	case string:
		return append(binary.AppendVarint(append(b, 's'), int64(len(v))), v...), nil
	}
	return nil, fmt.Errorf("cannot sort so many rows that hold a %T", v)
}

func cutValue(b []byte) (v any, rest []byte) {
	n, size := binary.Varint(b[1:])
	switch rest = b[1+size:]; b[0] {
	case 'b':
		return n != 0, rest
	case 'i':
		return n, rest
	case 'f':
		return math.Float64frombits(uint64(n)), rest
	case 't':
		return time.Unix(0, n).UTC(), rest
	case 's':
		return string(rest[:n]), rest[n:]
	}
	return nil, rest
}

// A runReader stands on one row of a run.
type runReader struct {
	sortedRow
	in  *bufio.Reader
	buf []byte
}

// next moves to the next row, or returns io.EOF.
func (r *runReader) next() error {
	r.buf = slices.Grow(r.buf[:0], 4)[:4]
	if _, err := io.ReadFull(r.in, r.buf); err != nil {
		return err
	}
	size := int(binary.LittleEndian.Uint32(r.buf))
	r.buf = slices.Grow(r.buf[:0], size)[:size]
	if _, err := io.ReadFull(r.in, r.buf); err != nil {
		return fmt.Errorf("cannot read sorted rows back: %w", err)
	}
	arrival, n := binary.Varint(r.buf)
	r.arrival, r.values = int(arrival), r.values[:0]
	for rest := r.buf[n:]; len(rest) > 0; {
		var v any
		v, rest = cutValue(rest)
		r.values = append(r.values, v)
	}
	return nil
}

// merge visits the rows of all runs in order, with about so many bytes of buffers.
func (s *spill) merge(memory int64, compare func(a, b sortedRow) int, visit func(sortedRow) error) error {
	var waiting []*runReader // the best last
	advance := func(r *runReader) error {
		err := r.next()
		if err == nil {
			i, _ := slices.BinarySearchFunc(waiting, r, func(a, b *runReader) int { return compare(b.sortedRow, a.sortedRow) })
			waiting = slices.Insert(waiting, i, r)
		} else if err == io.EOF {
			return nil
		}
		return err
	}
	start, buffer := int64(0), int(min(memory/int64(len(s.ends)), 64<<10))
	for _, end := range s.ends {
		if err := advance(&runReader{in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), buffer)}); err != nil {
			return err
		}
		start = end
	}
	for len(waiting) > 0 {
		best := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if err := visit(best.sortedRow); err != nil {
			return err
		}
		if err := advance(best); err != nil {
			return err
		}
	}
	return nil
}
