package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

const (
	smallWrite = 1 << 20                // bytes; a larger change has a commit to itself
	gathering  = 100 * time.Millisecond // after which a commit takes in no more changes

	// Other processes look at the write lock every 16 ms, so a busy writer leaves it
	// free for longer than that now and then.
	longestRun, pause = 500 * time.Millisecond, 25 * time.Millisecond

	// While reads come thick and fast, the writer rests after a commit for twice as
	// long as that took. They keep most of the cores, and more changes share the next.
	thickAndFast, longestRest = time.Millisecond, 100 * time.Millisecond
)

// A change is a request's work, to be done on a T by the writer.
type change[T any] struct {
	x     *exchange
	apply func(T) error
	done  chan error
}

// A writer makes all of a server's changes, one at a time. The queues have no
// buffers, so a request can leave until the moment that its change is taken.
type writer struct {
	db         *store.DB
	texts      chan change[*store.Tx]
	statements chan change[*session]
	alone      chan change[struct{}] // which make their own commits
	reads      atomic.Int64          // since the last commit began

	mu       sync.Mutex
	current  *exchange
	operator func(string)
}

func newWriter(operator func(string)) *writer {
	return &writer{
		texts:      make(chan change[*store.Tx]),
		statements: make(chan change[*session]),
		alone:      make(chan change[struct{}]),
		operator:   operator,
	}
}

// submit returns nil once the change is durable.
func submit[T any](x *exchange, queue chan<- change[T], apply func(T) error) error {
	c := change[T]{x, apply, make(chan error, 1)}
	select {
	case queue <- c:
		return <-c.done
	case <-x.ctx.Done():
		return x.ctx.Err()
	}
}

func (w *writer) run(ctx context.Context) {
	var ended time.Time
	var held time.Duration // with no pause between
	for work := w.next(ctx); work != nil; work = w.next(ctx) {
		began := time.Now()
		if began.Sub(ended) >= pause {
			held = 0
		}
		w.reads.Store(0)
		work()
		ended = time.Now()
		took, rest := ended.Sub(began), time.Duration(0)
		if time.Duration(w.reads.Load())*thickAndFast > took {
			rest = min(2*took, longestRest)
		}
		if held += took; held >= longestRun {
			rest = max(rest, pause)
		}
		time.Sleep(rest)
	}
}

// next waits for a change, and returns the work of its commit, or nil at the end.
func (w *writer) next(ctx context.Context) (work func()) {
	select {
	case c := <-w.texts:
		return func() {
			share(w, c, w.texts, w.db.Begin, func(tx *store.Tx) error {
				defer tx.Rollback()
				return tx.Commit(ctx)
			})
		}
	case c := <-w.statements:
		return func() {
			share(w, c, w.statements, w.beginSession, func(s *session) error {
				defer s.Close()
				s.notice = w.operator
				return s.Exec(ctx, "COMMIT", nil)
			})
		}
	case c := <-w.alone:
		return func() { c.done <- w.on(c.x, func() error { return c.apply(struct{}{}) }) }
	case <-ctx.Done():
		return nil
	}
}

func (w *writer) beginSession(ctx context.Context) (*session, error) {
	s := newSession(w.db, query.Options{Interactive: true})
	return s, s.Exec(ctx, "BEGIN", nil)
}

// share makes a change, and those that wait behind it, in one transaction. One
// that fails leaves the transaction as it was.
func share[T any](w *writer, first change[T], queue <-chan change[T], begin func(context.Context) (T, error), commit func(T) error) {
	var tx T
	err := w.on(first.x, func() (err error) {
		tx, err = begin(first.x.ctx)
		return err
	})
	if err != nil {
		first.done <- err
		return
	}
	var made []change[T]
	for c, began, more := first, time.Now(), true; more; {
		if err := w.on(c.x, func() error { return c.apply(tx) }); err != nil {
			c.done <- err
		} else {
			made = append(made, c)
		}
		if more = false; time.Since(began) < gathering {
			select {
			case c, more = <-queue:
			default:
			}
		}
	}
	err = commit(tx)
	for _, c := range made {
		c.done <- err
	}
}

// on does work whose notices from the store are for one client.
func (w *writer) on(x *exchange, work func() error) error {
	w.listen(x)
	defer w.listen(nil)
	return work()
}

func (w *writer) listen(x *exchange) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current = x
}

func (w *writer) notice(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current != nil {
		w.current.notice(message)
	} else {
		w.operator(message)
	}
}
