package query

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

// A run is one call of a session: a script with its parameters and its sink.
type run struct {
	*Session
	ctx       context.Context
	params    Params
	sink      Sink
	input     *input                    // nil unless the script is streamed
	sinkErr   error                     // kept so that it can be returned as it came
	view      *view                     // of the statement at work, once it has read
	inspected []*record                 // the rows that WHERE or ORDER BY is looking at, outermost first
	loops     int                       // how many FORs are at work
	patterns  map[string]*regexp.Regexp // of MATCHES, kept from row to row
}

func (s *Session) newRun(ctx context.Context, params Params, sink Sink) *run {
	return &run{Session: s, ctx: ctx, params: params, sink: sink}
}

// query runs a statement that only reads. A statement calls out.begin, then
// out.row for each row, and returns any error from those as it is.
func (r *run) query(q syntax.Query, out *result) error {
	switch q := q.(type) {
	case *syntax.Count:
		return r.count(q, out)
	case *syntax.Prob:
		return r.prob(q, out)
	case *syntax.Backoff:
		return r.backoff(q, out)
	case *syntax.Score:
		return r.score(q, out)
	case *syntax.Perplexity:
		return r.perplexity(q, out)
	case *syntax.Next:
		return r.next(q, out)
	case *syntax.Entropy:
		return r.entropy(q, out)
	case *syntax.Choose:
		return r.choose(q, out)
	case *syntax.Generate:
		return r.generate(q, out)
	case *syntax.Segment:
		return r.segment(q, out)
	case *syntax.ParseText:
		return r.parse(q, out)
	case *syntax.Find:
		return r.findNGrams(q, out)
	case *syntax.Collocates:
		return r.collocates(q, out)
	case *syntax.Keyness:
		return r.keyness(q, out)
	case *syntax.Tag:
		return r.tag(q, out)
	case *syntax.Evaluate:
		return r.evaluate(q, out)
	case *syntax.Show:
		return r.show(q, out)
	}
	return errors.ErrUnsupported
}

// command runs any other statement.
func (r *run) command(s syntax.Statement, out *result) error {
	switch s := s.(type) {
	case *syntax.Add:
		return r.add(s, out)
	case *syntax.Remove:
		return r.remove(s, out)
	case *syntax.Train:
		return r.train(s, out)
	case *syntax.Merge:
		return r.merge(s, out)
	case *syntax.Create:
		return r.create(s)
	case *syntax.Drop:
		return r.drop(s)
	case *syntax.Save:
		return r.save(s)
	case *syntax.Transaction:
		return r.transaction(s)
	case *syntax.Let:
		return r.let(s)
	case *syntax.Use:
		return r.use(s)
	case *syntax.For:
		return r.loop(s)
	case *syntax.Print:
		return r.print(s, out)
	case *syntax.Assert:
		return r.assert(s)
	case *syntax.Help:
		return r.help(s, out)
	}
	return errors.ErrUnsupported
}

// script runs statements until next gives io.EOF.
func (r *run) script(next func() (syntax.Statement, error)) error {
	outer := r.tx // that of a script whose iterator is running this one
	err := r.each(next)
	if r.tx != nil && r.tx != outer && !r.opts.Interactive {
		r.rollback()
		if err == nil {
			return r.begun.Errorf("this transaction was never committed, so it was rolled back").WithHint("end it with COMMIT")
		}
		r.opts.Notice("the open transaction was rolled back")
	}
	if r.sinkErr != nil {
		return r.sinkErr
	}
	return err
}

func (r *run) each(next func() (syntax.Statement, error)) error {
	ender, _ := r.sink.(interface{ EndStatement() error })
	for {
		s, err := next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if w := firstWrite(s); w != nil && r.opts.ReadOnly {
			return at(w, ErrReadOnly)
		}
		if err = r.statement(s); err == nil && ender != nil {
			err = ender.EndStatement()
		}
		if err != nil {
			return err
		}
	}
}

// statement runs one statement, on a snapshot of its own, into the sink.
func (r *run) statement(s syntax.Statement) error {
	if err := r.ctx.Err(); err != nil {
		return at(s, err)
	}
	outer := r.view
	r.view = nil
	defer func() {
		r.letGo()
		r.view = outer
	}()
	if q, ok := s.(syntax.Query); ok {
		return r.rows(q, r)
	}
	return at(s, r.command(s, &result{run: r, to: r, clauses: &syntax.Rows{}}))
}

// rows runs a query, and gives the rows that it selects to a receiver.
func (r *run) rows(q syntax.Query, to receiver) error {
	out := &result{run: r, to: to, clauses: q.Selection()}
	return at(q, out.end(r.query(q, out)))
}

// start and take make a run the receiver that feeds the sink.
func (r *run) start(t *table) error {
	if r.sink == nil {
		return nil
	}
	if r.sinkErr = r.sink.Columns(t.columns); r.sinkErr == nil && t.bars != "" {
		if sink, ok := r.sink.(interface{ Bars(string) }); ok {
			sink.Bars(t.bars)
		}
	}
	return r.sinkErr
}

func (r *run) take(cells []any) error {
	if r.sink != nil {
		r.sinkErr = r.sink.Row(cells)
	}
	return r.sinkErr
}

// firstWrite returns the first statement that writes, looking into blocks, or nil.
func firstWrite(statements ...syntax.Statement) syntax.Statement {
	for _, s := range statements {
		switch s := s.(type) {
		case *syntax.Add, *syntax.Remove, *syntax.Train, *syntax.Merge, *syntax.Create, *syntax.Drop, *syntax.Save, *syntax.Transaction:
			return s
		case *syntax.For:
			if w := firstWrite(s.Body...); w != nil {
				return w
			}
		}
	}
	return nil
}

// at gives an error the place of a node, unless either is nil or it has a place.
func at(node syntax.Node, err error) error {
	if err == nil || node == nil {
		return err
	}
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	e := node.Pos().Errorf("%w", err)
	if missing, ok := errors.AsType[*store.NotFoundError](err); ok {
		e.Suggest(missing.Name, missing.Known)
	}
	return e
}

// unknown reports a name that is not among those known, with the one that was
// probably meant or else all of them.
func unknown(pos syntax.Pos, what, name string, known []string) *Error {
	e := pos.Errorf("there is no %s named %q", what, name)
	if len(known) > 0 {
		e.Hint = "choose from " + strings.Join(known, ", ")
	}
	return e.Suggest(name, known)
}
