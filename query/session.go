package query

import (
	"context"
	"errors"
	"io"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

// An Error is a fault at a place in a script. It has the fields File, Line,
// Column, Message, Excerpt and Hint, and unwraps to its cause.
type Error = syntax.Error

// Errors to tell apart with errors.Is.
var (
	// ErrReadOnly is the cause when a statement writes under Options.ReadOnly.
	ErrReadOnly = errors.New("the store is open for reading only")
	// ErrNoFiles is the cause when a statement names a file under Options.NoFiles.
	ErrNoFiles = errors.New("statements may not read files here")
	// ErrAssertion is the cause when an ASSERT does not hold.
	ErrAssertion = errors.New("assertion failed")
)

// Options configure a Session.
type Options struct {
	ReadOnly bool // refuse statements that write
	NoFiles  bool // refuse FILE
	// Interactive lets a transaction stay open from one call to the next, and
	// after an error, as in a shell. Otherwise a script must end what it begins.
	Interactive bool
	// Notice, if set, hears what a user should know beside the results.
	Notice func(string)
}

// Params are the values of a script's $names: strings, numbers, booleans,
// models.Specs and slices of those. A string also serves as the number or
// boolean that it spells.
type Params = map[string]any

// A Sink takes results. Each statement that has one calls Columns, then Row for
// each row. A cell is nil, or a string, int, int64, uint64, float64, bool or
// time.Time. Neither slice may be changed, and cells is reused after the call.
// An error stops the script and is returned as it is.
//
// A Sink may also have these methods:
//
//	Bars(column string)   // follows Columns if rows are ranked by that probability
//	EndStatement() error  // follows each top-level statement that succeeds
type Sink interface {
	Columns(names []string) error
	Row(cells []any) error
}

// A Session runs statements on a store. It is cheap to make, and for one
// goroutine at a time.
type Session struct {
	db            *store.DB
	opts          Options
	variables     map[string]any
	sizes         map[string]int64 // of what LET last gave each variable
	held          int64            // their sum
	defaultCorpus string           // set by USE
	defaultModel  *models.Spec     // set by USE
	tx            *store.Tx
	begun         syntax.Pos // of the open transaction
	toldOfScores  bool       // that a model does not give probabilities
	latest        *view
}

// NewSession starts a session. The caller closes it.
func NewSession(db *store.DB, opts Options) *Session {
	if opts.Notice == nil {
		opts.Notice = func(string) {}
	}
	return &Session{db: db, opts: opts, variables: map[string]any{}, sizes: map[string]int64{}}
}

// Close rolls back an open transaction, with a notice, and releases the snapshot.
func (s *Session) Close() {
	if s.tx != nil {
		s.rollback()
		s.opts.Notice("the open transaction was rolled back")
	}
	s.Release()
}

func (s *Session) rollback() {
	s.Release()
	s.tx.Rollback()
	s.tx = nil
}

// Release lets go of the snapshot and models kept between statements, so that an
// idle session does not keep the store from reusing space. The session stays usable.
func (s *Session) Release() {
	s.latest.release()
	s.latest = nil
}

// InTransaction reports whether a BEGIN awaits its COMMIT or ROLLBACK.
func (s *Session) InTransaction() bool { return s.tx != nil }

// Run runs each statement of a script as soon as it has been read, in constant
// memory, and stops at the first error. Errors call the script name. To find
// syntax errors before anything runs, call [Check] first. A nil sink discards
// the results.
func (s *Session) Run(ctx context.Context, name string, script io.Reader, params Params, sink Sink) error {
	r := s.newRun(ctx, params, sink)
	r.input = &input{Reader: script}
	return r.script(syntax.NewReader(name, r.input).Next)
}

// Check reads a script to its end in constant memory, and returns its first
// syntax error. It also reports whether any statement writes to the store.
func Check(name string, script io.Reader) (writes bool, err error) {
	for reader := syntax.NewReader(name, script); ; {
		statement, err := reader.Next()
		if err == io.EOF {
			return writes, nil
		} else if err != nil {
			return false, err
		}
		writes = writes || firstWrite(statement) != nil
	}
}

// UseCorpus sets the default corpus, which need not exist yet. The empty name
// stands for the store's own default.
func (s *Session) UseCorpus(name string) { s.defaultCorpus = name }

// UseModel sets the default model from an expression, as USE MODEL does.
func (s *Session) UseModel(ctx context.Context, expr string, params Params) error {
	e, err := syntax.ParseExpr("model", expr)
	if err != nil {
		return err
	}
	r := s.newRun(ctx, params, nil)
	defer r.letGo()
	return r.useModel(e)
}

// Corpus returns the default corpus as it now is. It is valid until the
// session's next call.
func (s *Session) Corpus() (*store.Corpus, error) {
	r := s.newRun(context.Background(), nil, nil)
	defer r.letGo()
	return r.corpus(nil)
}

// Model returns the model that an expression such as "kn(order=3)" describes,
// or the default model if it is empty. It is valid until the session's next call
// other than Corpus and Model, and those too if the store has changed.
func (s *Session) Model(ctx context.Context, expr string) (_ *models.Model, err error) {
	var scope syntax.Scope
	if expr != "" {
		if scope.Using, err = syntax.ParseExpr("model", expr); err != nil {
			return nil, err
		}
	}
	r := s.newRun(ctx, nil, nil)
	defer r.letGo()
	return r.model(scope)
}
