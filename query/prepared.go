package query

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/gramdb/gramdb/query/internal/syntax"
)

// Prepared is one or more parsed statements. Any number of sessions may run it
// at once.
type Prepared struct{ statements []syntax.Statement }

// Prepare parses statements, so that they can be run often.
func Prepare(source string) (*Prepared, error) {
	statements, err := syntax.Parse("", source)
	if err != nil {
		return nil, err
	}
	return &Prepared{statements}, nil
}

// Writes reports whether any of the statements writes to the store.
func (p *Prepared) Writes() bool { return firstWrite(p.statements...) != nil }

// Run is [Session.Run] for prepared statements.
func (p *Prepared) Run(ctx context.Context, s *Session, params Params, sink Sink) error {
	rest := p.statements
	return s.newRun(ctx, params, sink).script(func() (next syntax.Statement, _ error) {
		if len(rest) == 0 {
			return nil, io.EOF
		}
		next, rest = rest[0], rest[1:]
		return next, nil
	})
}

// Query is [Session.Query] for prepared statements.
func (p *Prepared) Query(ctx context.Context, s *Session, params Params) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		sink := &yielder{yield: yield}
		if err := p.Run(ctx, s, params, sink); err != nil && !sink.stopped {
			yield(Row{}, err)
		}
	}
}

// Query runs statements, and yields their rows and then the error, if any.
// Nothing runs unless all of source parses. Leaving the loop stops the script.
func (s *Session) Query(ctx context.Context, source string, params Params) iter.Seq2[Row, error] {
	p, err := Prepare(source)
	if err != nil {
		return func(yield func(Row, error) bool) { yield(Row{}, err) }
	}
	return p.Query(ctx, s, params)
}

// Exec is Query for statements whose rows are of no interest.
func (s *Session) Exec(ctx context.Context, source string, params Params) error {
	p, err := Prepare(source)
	if err != nil {
		return err
	}
	return p.Run(ctx, s, params, nil)
}

// A Row is one row of a result, and the caller's to keep. Its values are nil, or
// a string, int64, float64, bool or time.Time. Rows share their Columns.
type Row struct {
	Columns []string
	Values  []any
}

// Get returns the value in a column, or nil if there is no such column.
func (r Row) Get(column string) any {
	if i := slices.Index(r.Columns, column); i >= 0 {
		return r.Values[i]
	}
	return nil
}

// A yielder is the Sink behind an iterator.
type yielder struct {
	yield   func(Row, error) bool
	columns []string
	stopped bool
}

func (y *yielder) Columns(names []string) error {
	if !slices.Equal(y.columns, names) {
		y.columns = slices.Clone(names)
	}
	return nil
}

func (y *yielder) Row(cells []any) error {
	values := make([]any, len(cells))
	for i, cell := range cells {
		values[i] = fromCell(cell)
	}
	if y.stopped = y.stopped || !y.yield(Row{y.columns, values}, nil); y.stopped {
		return errors.New("the caller left the loop")
	}
	return nil
}
