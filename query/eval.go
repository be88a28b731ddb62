package query

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

// eval returns the value of an expression. A row stays a row.
func (r *run) eval(e syntax.Expr) (any, error) {
	switch e := e.(type) {
	case *syntax.Literal:
		return e.Value, nil
	case *syntax.Ident:
		return r.lookUp(e)
	case *syntax.Param:
		return r.param(e)
	case *syntax.List:
		return r.list(e)
	case *syntax.Field:
		return r.field(e)
	case *syntax.Unary:
		return r.unary(e)
	case *syntax.Binary:
		return r.binary(e)
	case *syntax.Call:
		if f, ok := findFunction(e.Func); ok {
			return r.call(e, f)
		}
		return r.modelCall(e)
	case *syntax.Tuned:
		return r.tuned(e)
	case *syntax.Subquery:
		return r.subquery(e)
	}
	return nil, e.Pos().Errorf("expected a value")
}

// value is eval, but a row stands for its main value.
func (r *run) value(e syntax.Expr) (any, error) {
	v, err := r.eval(e)
	row, ok := v.(*record)
	if !ok {
		return v, err
	}
	if row.main == "" {
		return nil, e.Pos().Errorf("this is a whole row; pick one of its columns: %s", strings.Join(row.columns, ", ")).
			WithHint("add ." + row.columns[0] + ", for example")
	}
	return fromCell(row.cells[row.index(row.main)]), nil
}

// cell evaluates to what a row can hold.
func (r *run) cell(e syntax.Expr) (any, error) {
	v, err := r.value(e)
	if _, isList := v.([]any); isList || isModel(v) {
		return format(v), err
	}
	return asTyped(v), err
}

// lookUp finds a column, a variable or a stored model, in that order.
func (r *run) lookUp(e *syntax.Ident) (any, error) {
	if v, ok := r.find(e.Name); ok {
		return v, nil
	}
	return r.storedModel(e)
}

func (r *run) find(name string) (v any, ok bool) {
	for _, row := range slices.Backward(r.inspected) {
		if i := row.index(name); i >= 0 {
			return fromCell(row.cells[i]), true
		}
	}
	v, ok = r.variables[name]
	return v, ok
}

// names returns all that find can find.
func (r *run) names() (names []string) {
	for _, row := range r.inspected {
		names = append(names, row.columns...)
	}
	return append(names, slices.Sorted(maps.Keys(r.variables))...)
}

// inspect makes a row's columns known by name, until unwind.
func (r *run) inspect(row *record) *run {
	r.inspected = append(r.inspected, row)
	return r
}

func (r *run) unwind() { r.inspected = r.inspected[:len(r.inspected)-1] }

func (r *run) param(e *syntax.Param) (any, error) {
	v, ok := r.params[e.Name]
	if !ok {
		return nil, e.Pos().Errorf("the parameter $%s has no value", e.Name).
			WithHint("give it one, as with --set "+e.Name+"=VALUE").Suggest(e.Name, slices.Sorted(maps.Keys(r.params)))
	}
	v, err := fromGo(v, false)
	return v, at(e, err)
}

func (r *run) list(e *syntax.List) (_ any, err error) {
	list, size := make([]any, len(e.Items)), int64(0)
	for i, item := range e.Items {
		if list[i], err = r.value(item); err != nil {
			return nil, err
		}
		if _, nested := list[i].([]any); nested {
			return nil, item.Pos().Errorf("a list cannot hold a list")
		}
		size += sizeOf(list[i])
		if err := r.afford(size, "list"); err != nil {
			return nil, at(item, err)
		}
	}
	return list, nil
}

// afford refuses values that a script has made too large for the memory budget.
func (r *run) afford(size int64, what string) error {
	if most := r.db.Options().Memory / 16; size > most {
		return fmt.Errorf("%w for this %s, which would pass %d bytes; keep long text in a FILE, or allow more memory", store.ErrMemory, what, most)
	}
	return nil
}

func (r *run) field(e *syntax.Field) (any, error) {
	v, err := r.eval(e.X)
	if err != nil {
		return nil, err
	}
	row, ok := v.(*record)
	if !ok {
		return nil, e.NamePos.Errorf("only a row has columns, and this is %s", describe(v))
	}
	i := row.index(e.Name)
	if i < 0 {
		return nil, unknown(e.NamePos, "column", e.Name, row.columns)
	}
	return fromCell(row.cells[i]), nil
}

// onlyRow receives the row of a statement that is used as a value.
type onlyRow struct{ record }

func (o *onlyRow) start(t *table) error {
	o.table = t
	return nil
}

func (o *onlyRow) take(cells []any) error {
	if o.cells != nil {
		return errors.New("this statement gives several rows where one value is needed; add LIMIT 1, or loop over them with FOR")
	}
	o.cells = slices.Clone(cells)
	return nil
}

func (r *run) subquery(e *syntax.Subquery) (any, error) {
	var only onlyRow
	if err := r.rows(e.Query, &only); err != nil {
		return nil, err
	}
	if only.cells == nil {
		return nil, e.Query.Pos().Errorf("this statement gives no row where one value is needed")
	}
	return &only.record, nil
}

// operands yields an expression and all that its operators and functions apply to.
func operands(e syntax.Expr) iter.Seq[syntax.Expr] {
	return func(yield func(syntax.Expr) bool) {
		for todo := []syntax.Expr{e}; len(todo) > 0; {
			e, todo = todo[len(todo)-1], todo[:len(todo)-1]
			if !yield(e) {
				return
			}
			switch e := e.(type) {
			case *syntax.Field:
				todo = append(todo, e.X)
			case *syntax.Unary:
				todo = append(todo, e.X)
			case *syntax.Binary:
				todo = append(todo, e.Y, e.X)
			case *syntax.Call:
				todo = append(todo, e.Args...)
			}
		}
	}
}

// resolve finds the unknown names in a clause before any row is made.
func (r *run) resolve(clause syntax.Expr, t *table) error {
	if clause == nil {
		return nil
	}
	for e := range operands(clause) {
		switch e := e.(type) {
		case *syntax.Param:
			if _, err := r.param(e); err != nil {
				return err
			}
		case *syntax.Ident:
			if _, ok := r.find(e.Name); !ok && t.index(e.Name) < 0 {
				return unknown(e.Pos(), "column", e.Name, t.columns).Suggest(e.Name, slices.Concat(t.columns, r.names()))
			}
		}
	}
	return nil
}
