package query

import (
	"cmp"
	"container/heap"
	"slices"
)

// A sorter keeps the best rows of a result, up to its limit. Once it has that
// many they are a heap with the worst on top. If they outgrow their share of
// memory, they are spilled as a sorted run, and it starts afresh.
type sorter struct {
	out     *result
	desc    []bool // for each key: those of ORDER BY, then the table's
	columns []int  // of the table's keys
	rows    []sortedRow
	keys    []any // of the row at hand
	seen    int
	held    int64 // bytes in rows
	room    int64
	spill   spill
}

type sortedRow struct {
	values  []any // keys, then cells
	arrival int   // keeps the sort stable
	size    int64
}

func newSorter(out *result) *sorter {
	s := &sorter{out: out, room: out.run.db.Options().Memory / 4}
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
	if s.held += next.size; full {
		s.held -= s.rows[0].size
		s.rows[0] = next
		heap.Fix(s, 0)
	} else if s.Push(next); len(s.rows) == s.out.limit {
		heap.Init(s)
	}
	if s.held > s.room {
		return s.spillRows()
	}
	return nil
}

func (s *sorter) spillRows() (err error) {
	if s.spill.file == nil {
		if s.spill.file, err = s.out.run.db.Scratch(); err != nil {
			return err
		}
	}
	slices.SortFunc(s.rows, s.compare)
	err = s.spill.add(s.rows)
	clear(s.rows)
	s.rows, s.held = s.rows[:0], 0
	return err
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

// drain passes on the rows in order.
func (s *sorter) drain() error {
	pass := func(row sortedRow) error {
		if err := s.out.run.ctx.Err(); err != nil {
			return err
		}
		return s.out.pass(row.values[len(s.desc):])
	}
	if s.spill.file != nil {
		if err := s.spillRows(); err != nil {
			return err
		}
		return s.spill.merge(s.room, s.compare, pass)
	}
	slices.SortFunc(s.rows, s.compare)
	for _, row := range s.rows {
		if err := pass(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) close() {
	if s.spill.file != nil {
		s.spill.file.Close() // nothing of value can be lost
	}
}

func (s *sorter) Len() int           { return len(s.rows) }
func (s *sorter) Less(i, j int) bool { return s.compare(s.rows[i], s.rows[j]) > 0 }
func (s *sorter) Swap(i, j int)      { s.rows[i], s.rows[j] = s.rows[j], s.rows[i] }
func (s *sorter) Push(row any)       { s.rows = append(s.rows, row.(sortedRow)) }
func (s *sorter) Pop() (row any) {
	row, s.rows = s.rows[len(s.rows)-1], s.rows[:len(s.rows)-1]
	return row
}
