package query

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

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
	for i := range sources {
		sources[i].LiteralMarkers = true // only the body can say where a marker may stand
	}
	var line []byte
	var fields *record
	opts := text.Options{Threads: 1, Memory: l.db.Options().Memory / 64, Records: true}
	summaries, err := text.Read(l.ctx, text.Rules{}, sources, opts, func(b *text.Block) error {
		for _, record := range b.Records {
			if line = append(line, record.Text...); len(record.Fields) > 0 {
				fields = fieldsOf(record)
			}
			if record.Continues {
				continue
			}
			var v any = string(line)
			if fields != nil {
				fields.cells[0], v = v, fields
			}
			if len(bytes.TrimSpace(line)) > 0 {
				if err := l.once(v); err != nil {
					return inRecord(err, sources[b.Source], record)
				}
			}
			line, fields = line[:0], nil
		}
		return nil
	})
	l.noteSkipped(sources, summaries)
	return err
}

// inRecord adds to an error the line of the file that the loop had reached.
func inRecord(err error, source text.Source, record text.Record) error {
	if fault, ok := err.(*Error); ok {
		fault.Message += fmt.Sprintf(" (at line %d of %s)", record.Line, source.Name)
	}
	return err
}

// fieldsOf makes a row of a record's other fields, after a place for its text.
func fieldsOf(from text.Record) *record {
	row := &record{&table{columns: []string{"text"}, main: "text"}, []any{nil}}
	for _, f := range from.Fields {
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
