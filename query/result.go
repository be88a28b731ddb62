package query

import (
	"errors"
	"math"
	"slices"

	"github.com/gramdb/gramdb/query/internal/syntax"
)

// A table describes a statement's rows, and what is selected of them by default.
type table struct {
	columns []string
	main    string // the column that a row stands for as a value, if any
	bars    string // the column that is a ranked probability, if any

	limit int   // the default LIMIT, or 0 for none
	floor floor // applies unless WHERE names its column
	// order is the default ORDER BY, and breaks the ties of any other.
	order []sortColumn
	// sorted says that the statement gives its rows in that order itself.
	sorted bool
}

// A floor is the condition column >= least. The zero floor admits every row.
type floor struct {
	column string
	least  float64
}

type sortColumn struct {
	name string
	desc bool
}

// A receiver takes the selected rows: the sink, a FOR, or a value in brackets.
type receiver interface {
	start(*table) error
	take(cells []any) error
}

// errEnough stops a statement whose LIMIT has been reached.
var errEnough = errors.New("no more rows are wanted")

const unlimited = math.MaxInt

// A result applies WHERE, ORDER BY and LIMIT to the rows of one statement. A
// statement need not know of them, but can ask atLeast to save work.
type result struct {
	run     *run
	to      receiver
	clauses *syntax.Rows
	current record
	floor   floor // the table's, if it applies
	limit   int
	taken   int
	sorter  *sorter // nil if rows pass as they come
	started bool
}

// begin names the columns and checks the clauses against them.
func (out *result) begin(t *table) (err error) {
	r, clauses := out.run, out.clauses
	out.current.table, out.limit = t, unlimited
	if t.limit > 0 {
		out.limit = t.limit
	}
	if out.limit, err = r.whole(clauses.Limit, "LIMIT", 0, out.limit); err != nil {
		return err
	}
	if err := r.resolve(clauses.Where, t); err != nil {
		return err
	}
	out.floor = t.floor
	for e := range operands(clauses.Where) {
		if t.column(e) == t.floor.column {
			out.floor = floor{}
		}
	}
	for _, key := range clauses.OrderBy {
		if _, constant := key.Key.(*syntax.Literal); constant {
			return key.Key.Pos().Errorf("ORDER BY needs a column, not a constant").WithHint("name the column, without quotes")
		}
		if err := r.resolve(key.Key, t); err != nil {
			return err
		}
	}
	if out.limit == 0 {
		return errEnough
	}
	if !out.inDefaultOrder() || len(t.order) > 0 && !t.sorted {
		out.sorter = newSorter(out)
	}
	return nil
}

// inDefaultOrder reports whether ORDER BY is absent or agrees with table.order.
func (out *result) inDefaultOrder() bool {
	order := out.current.order
	for i, key := range out.clauses.OrderBy {
		if i >= len(order) || key.Desc != order[i].desc || out.current.column(key.Key) != order[i].name {
			return false
		}
	}
	return true
}

// column returns the column that e is, or "".
func (t *table) column(e syntax.Expr) string {
	if name, ok := e.(*syntax.Ident); ok {
		if i := t.index(name.Name); i >= 0 {
			return t.columns[i]
		}
	}
	return ""
}

// atLeast returns a number below which no row's value in a column of whole
// numbers can be selected, or 0.
func (out *result) atLeast(column string) uint64 {
	least := out.bound(out.clauses.Where, column)
	if out.floor.column == column {
		least = out.floor.least
	}
	if !(least > 0) {
		return 0
	}
	return uint64(math.Ceil(min(least, 1<<53)))
}

// bound returns the lower bound that a condition puts on a column, or 0.
func (out *result) bound(condition syntax.Expr, column string) float64 {
	b, ok := condition.(*syntax.Binary)
	if !ok {
		return 0
	}
	other, strict := b.Y, b.Op == syntax.Gt || b.Op == syntax.Lt
	switch {
	case b.Op == syntax.And:
		return max(out.bound(b.X, column), out.bound(b.Y, column))
	case b.Op == syntax.Or:
		return min(out.bound(b.X, column), out.bound(b.Y, column))
	case out.current.column(b.X) == column && (b.Op == syntax.Gt || b.Op == syntax.Ge || b.Op == syntax.Eq):
	case out.current.column(b.Y) == column && (b.Op == syntax.Lt || b.Op == syntax.Le || b.Op == syntax.Eq):
		other = b.X
	default:
		return 0
	}
	for e := range operands(other) {
		if _, nested := e.(*syntax.Subquery); nested || out.current.column(e) != "" {
			return 0
		}
	}
	least, err := out.run.number(other, column, 0)
	if err != nil {
		return 0 // WHERE itself will report it
	}
	if strict {
		return math.Floor(least) + 1
	}
	return least
}

// row offers a row, which it does not keep. It returns errEnough after the last
// that is wanted.
func (out *result) row(cells ...any) error {
	if err := out.run.ctx.Err(); err != nil {
		return err
	}
	out.current.cells = cells
	if ok, err := out.selects(); !ok {
		return err
	}
	if out.sorter != nil {
		return out.sorter.add(&out.current)
	}
	return out.pass(cells)
}

func (out *result) selects() (bool, error) {
	if f := out.floor; f.column != "" {
		if n, _ := toFloat(fromCell(out.current.cells[slices.Index(out.current.columns, f.column)])); n < f.least {
			return false, nil
		}
	}
	if where := out.clauses.Where; where != nil {
		defer out.run.inspect(&out.current).unwind()
		return out.run.truth(where, "WHERE")
	}
	return true, nil
}

// start is put off until the first row, so that a failed statement leaves no header.
func (out *result) start() error {
	if out.started {
		return nil
	}
	out.started = true
	return out.to.start(out.current.table)
}

func (out *result) pass(cells []any) error {
	if out.taken >= out.limit {
		return errEnough
	}
	if err := out.start(); err != nil {
		return err
	}
	if err := out.to.take(cells); err != nil {
		return err
	}
	if out.taken++; out.taken == out.limit {
		return errEnough
	}
	return nil
}

// end takes the statement's error, and passes on the rows held for sorting.
func (out *result) end(err error) error {
	if out.sorter != nil {
		defer out.sorter.close()
		if err == nil {
			err = out.sorter.drain()
		}
	}
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return out.start()
}

// only gives a result of one row.
func (out *result) only(t *table, cells ...any) error {
	if err := out.begin(t); err != nil {
		return err
	}
	return out.row(cells...)
}
