package server

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// An unused session is closed after this long, since its snapshot holds disk space.
const idleSession = 10 * time.Second

// A session is a query.Session that may serve one request after another, keeping
// its snapshot and models until the store changes.
type session struct {
	*query.Session
	corpus, using string
	notice        func(string) // of the request at work
	used          time.Time
}

func newSession(db *store.DB, opts query.Options) *session {
	s := &session{notice: func(string) {}}
	opts.NoFiles, opts.Notice = true, func(message string) { s.notice(message) }
	s.Session = query.NewSession(db, opts)
	return s
}

// use sets the defaults that a request names.
func (s *session) use(x *exchange) error {
	s.corpus, s.using = x.Corpus, x.Using
	if s.UseCorpus(x.Corpus); x.Using == "" {
		return nil
	}
	return s.UseModel(x.ctx, x.Using, x.Params)
}

// sessions are those that read. With the idle ones, there are no more than slots.
type sessions struct {
	db   *store.DB
	most int

	mu   sync.Mutex
	busy int
	idle []*session // the longest unused first
}

// read calls work on a session with the request's defaults. If work may leave a
// trace in it, the session is its own. The caller holds a slot.
func (s *Server) read(x *exchange, notice func(string), traceless bool, work func(*query.Session) error) error {
	s.writer.reads.Add(1)
	reuse := traceless && isFixed(x.Using)
	session, fresh := s.sessions.take(x, reuse)
	keep := false
	defer func() { s.sessions.give(session, keep) }()
	// A session gives some notices only once, so one that has given any is not kept.
	session.notice = func(message string) {
		reuse = false
		notice(message)
	}
	if fresh {
		if err := session.use(x); err != nil {
			return err
		}
	}
	err := work(session.Session)
	keep = reuse
	return err
}

// isFixed reports whether a model expression means the same to every request. It
// may not if it has a parameter, TUNED ON, or a bracket that is not a call's and
// so could hold a statement.
func isFixed(using string) bool {
	previous := ' '
	for _, r := range using {
		if r == '$' || r == '(' && !unicode.IsLetter(previous) {
			return false
		}
		previous = r
	}
	return !strings.Contains(strings.ToUpper(using), "TUNED")
}

func (p *sessions) take(x *exchange, reuse bool) (_ *session, fresh bool) {
	var evicted *session
	p.mu.Lock()
	p.busy++
	for i, s := range slices.Backward(p.idle) {
		if reuse && s.corpus == x.Corpus && s.using == x.Using {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return s, false
		}
	}
	if len(p.idle) > 0 && p.busy+len(p.idle) > p.most {
		evicted = p.idle[0]
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.mu.Unlock()
	if evicted != nil {
		evicted.Close()
	}
	return newSession(p.db, query.Options{ReadOnly: true}), true
}

func (p *sessions) give(s *session, keep bool) {
	if s.notice, s.used = func(string) {}, time.Now(); !keep {
		s.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.busy--; keep {
		p.idle = append(p.idle, s)
	}
}

// expire closes sessions that have gone unused, and in the end all.
func (p *sessions) expire(ctx context.Context) {
	for tick := time.Tick(idleSession / 2); ctx.Err() == nil; {
		select {
		case <-tick:
		case <-ctx.Done():
		}
		p.closeUnusedSince(time.Now().Add(-idleSession))
	}
	p.closeUnusedSince(time.Now().Add(idleSession))
}

func (p *sessions) closeUnusedSince(limit time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(s *session) bool {
		unused := s.used.Before(limit)
		if unused {
			s.Close()
		}
		return unused
	})
}
