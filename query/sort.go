package query

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/store"
)

// A sorter keeps the best rows of a result, up to its limit. Once it has that
// many they are a heap with the worst on top.
type sorter struct {
	out     *result
	desc    []bool // for each key: those of ORDER BY, then the table's
	columns []int  // of the table's keys
	rows    []sortedRow
	keys    []any // of the row at hand
	seen    int
	room    int64 // bytes left
}

type sortedRow struct {
	values  []any // keys, then cells
	arrival int   // keeps the sort stable
	size    int64
}

func newSorter(out *result) *sorter {
	s := &sorter{out: out, room: out.run.db.Options().Memory / 2}
	for _, key := range out.clauses.OrderBy {
		s.desc = append(s.desc, key.Desc)
	}
	for _, column := range out.current.order {
		s.desc = append(s.desc, column.desc)
		s.columns = append(s.columns, slices.Index(out.current.columns, column.name))
	}
	return s
}

func (s *sorter) add(row *record) error {
	r := s.out.run
	s.keys = s.keys[:0]
	for _, key := range s.out.clauses.OrderBy {
		v, err := r.inspect(row).cell(key.Key)
		if r.unwind(); err != nil {
			return err
		}
		s.keys = append(s.keys, v)
	}
	for _, i := range s.columns {
		s.keys = append(s.keys, fromCell(row.cells[i]))
	}
	s.seen++
	next, full := sortedRow{values: s.keys, arrival: s.seen}, len(s.rows) == s.out.limit
	if full && s.compare(next, s.rows[0]) > 0 {
		return nil
	}
	next.values = slices.Concat(s.keys, row.cells)
	next.size = 64 + sizeOf(next.values)
	if s.room -= next.size; full {
		s.room += s.rows[0].size
		s.rows[0] = next
		heap.Fix(s, 0)
	} else if s.Push(next); len(s.rows) == s.out.limit {
		heap.Init(s)
	}
	if s.room < 0 {
		return fmt.Errorf("%w to sort more than %d rows; keep fewer with LIMIT or WHERE, or allow more memory", store.ErrMemory, len(s.rows))
	}
	return nil
}

// compare puts missing values last, in either direction.
func (s *sorter) compare(a, b sortedRow) int {
	for i, desc := range s.desc {
		x, y := a.values[i], b.values[i]
		switch c, _ := compare(x, y); {
		case x == nil && y != nil:
			return 1
		case x != nil && y == nil:
			return -1
		case c != 0 && desc:
			return -c
		case c != 0:
			return c
		}
	}
	return cmp.Compare(a.arrival, b.arrival)
}

func (s *sorter) drain() error {
	slices.SortFunc(s.rows, s.compare)
	for _, row := range s.rows {
		if err := s.out.run.ctx.Err(); err != nil {
			return err
		}
		if err := s.out.pass(row.values[len(s.desc):]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) Len() int           { return len(s.rows) }
func (s *sorter) Less(i, j int) bool { return s.compare(s.rows[i], s.rows[j]) > 0 }
func (s *sorter) Swap(i, j int)      { s.rows[i], s.rows[j] = s.rows[j], s.rows[i] }
func (s *sorter) Push(row any)       { s.rows = append(s.rows, row.(sortedRow)) }
func (s *sorter) Pop() (row any) {
	row, s.rows = s.rows[len(s.rows)-1], s.rows[:len(s.rows)-1]
	return row
}
