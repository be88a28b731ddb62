package query

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store/text"
)

// A loop runs the body of a FOR on each row that it receives.
type loop struct {
	*run
	of    *syntax.For
	table *table
}

func (r *run) loop(s *syntax.For) error {
	// The whole loop is one statement: it sees no change but its own.
	if _, err := r.snapshot(); err != nil {
		return err
	}
	hidden, hides := r.variables[s.Var]
	r.loops++
	defer func() {
		r.loops--
		if r.variables[s.Var] = hidden; !hides {
			delete(r.variables, s.Var)
		}
	}()
	l := &loop{run: r, of: s}
	switch in := s.In.(type) {
	case *syntax.Subquery:
		return r.rows(in.Query, l)
	case *syntax.File:
		return at(in, l.overFile(in))
	}
	v, err := r.eval(s.In)
	if err != nil {
		return err
	}
	list, ok := v.([]any)
	if !ok {
		return mismatch(s.In, "FOR", "a statement in brackets, a FILE or a list", v)
	}
	r.letGo()
	for _, item := range list {
		if err := l.once(item); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) once(v any) error {
	l.variables[l.of.Var] = v
	for _, s := range l.of.Body {
		if err := l.statement(s); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) start(t *table) error {
	l.table = t
	return nil
}

func (l *loop) take(cells []any) error { return l.once(&record{l.table, slices.Clone(cells)}) }

// overFile loops over the lines or records that are not blank.
func (l *loop) overFile(file *syntax.File) error {
	sources, err := l.sources(file, "FOR")
	if err != nil {
		return err
	}
	l.letGo()
	return l.eachRecord(sources, text.Rules{}, func(line string, record text.Record, from text.Source) error {
		if strings.TrimSpace(line) == "" {
			return nil
		}
		var v any = line
		if len(record.Fields) > 0 {
			v = rowOf(line, record.Fields)
		}
		err := l.once(v)
		if fault, ok := err.(*Error); ok {
			fault.Message += fmt.Sprintf(" (at line %d of %s)", record.Line, from.Name)
		}
		return err
	})
}

// rowOf makes a row of a record's text and other fields.
func rowOf(line string, fields []text.Field) *record {
	row := &record{&table{columns: []string{"text"}, main: "text"}, []any{line}}
	for _, f := range fields {
		var v any = untyped(f.Value)
		var decoded any
		if f.JSON && json.Unmarshal(f.Value, &decoded) == nil {
			switch decoded.(type) {
			case nil, string, bool:
				v = decoded
			default: // a number, or an array or object as written
				v = typed(v)
			}
		}
		row.columns, row.cells = append(row.columns, f.Name), append(row.cells, v)
	}
	return row
}
