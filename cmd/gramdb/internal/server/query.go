package server

import (
	"net/http"
	"strings"
	"sync"

	"github.com/gramdb/gramdb/query"
)

func (s *Server) query(x *exchange) error {
	if err := x.decodeOptions(x.r.URL.RawQuery); err != nil {
		return err
	}
	if err := x.readJSON(); err != nil {
		return err
	}
	if err := x.refuseOthers("", queryFields.always); err != nil {
		return err
	}
	if x.Query == "" {
		return refusal(http.StatusBadRequest, `the body has no statements; send {"query": "..."}`)
	} else if int64(len(x.Query)) > s.budget.script {
		return refusal(http.StatusRequestEntityTooLarge, "a query may have %d bytes; send fewer statements at a time, or long texts as parameters", s.budget.script)
	}
	sink, err := x.newSink()
	if err != nil {
		return err
	}
	defer sink.drain()

	var script *script
	err = s.inSlot(x, func() (err error) {
		if script, err = s.scripts.prepare(x.Query); err != nil || script.Writes() {
			return err
		}
		x.mayStream = true
		return s.read(x, sink.notice, script.traceless, func(session *query.Session) error {
			return script.Run(x.ctx, session, x.Params, sink)
		})
	})
	if err != nil || !script.Writes() {
		return err
	}
	if !s.config.Write {
		return errReadOnly
	}
	return s.runWriting(x, script, sink)
}

func (s *Server) inSlot(x *exchange, work func() error) error {
	if err := s.slots.Acquire(x.ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)
	return work()
}

// runWriting hands a script to the writer. Its answer is spooled meanwhile, and a
// transaction that it leaves open is rolled back.
func (s *Server) runWriting(x *exchange, script *script, sink *sink) error {
	prepared := script.Prepared
	if len(x.Query) > smallScript { // waiting requests have no room for long ones, parsed
		script.Prepared, prepared = nil, nil
	}
	run := func(session *session) (err error) {
		if prepared == nil {
			if prepared, err = query.Prepare(x.Query); err != nil {
				return err
			}
		}
		session.notice = sink.notice
		if err := session.use(x); err != nil {
			return err
		}
		return prepared.Run(x.ctx, session.Session, x.Params, sink)
	}
	if script.oneChange && x.Using == "" && x.r.ContentLength >= 0 && x.r.ContentLength <= smallWrite {
		err := submit(x, s.writer.statements, run)
		x.results = err == nil // a row counts for nothing if its commit failed
		return err
	}
	return submit(x, s.writer.alone, func(struct{}) error {
		session := newSession(s.db, query.Options{})
		defer session.Close()
		return run(session)
	})
}

// A script is parsed statements, and what can be told from their first words.
// When in doubt both are false, which costs only time.
type script struct {
	*query.Prepared
	traceless bool // there is no LET or USE, which would outlast the request
	oneChange bool // it is one ADD or REMOVE, which can share a commit
}

func parse(source string) (*script, error) {
	prepared, err := query.Prepare(source)
	if err != nil {
		return nil, err
	}
	// A statement begins the source, or follows a semicolon, a brace or a comment.
	// Those within strings only add to the places that are looked at.
	s, starts := &script{Prepared: prepared, traceless: true}, 0
	for start := range strings.FieldsFuncSeq(source, func(r rune) bool { return strings.ContainsRune(";{}\r\n", r) }) {
		if start = strings.ToUpper(strings.TrimSpace(start)); start == "" {
			continue
		}
		starts++
		plain := start[0] >= 'A' && start[0] <= 'Z' && !strings.HasPrefix(start, "LET") && !strings.HasPrefix(start, "USE") && !strings.HasPrefix(start, "FOR")
		s.traceless = s.traceless && (plain || strings.HasPrefix(start, "--"))
		s.oneChange = starts == 1 && (strings.HasPrefix(start, "ADD") || strings.HasPrefix(start, "REMOVE"))
	}
	return s, nil
}

// scripts remembers short ones, since parsing costs more than a look-up.
type scripts struct {
	mu     sync.Mutex
	parsed map[string]*script
}

const smallScript, keptScripts = 512, 128

func (c *scripts) prepare(source string) (*script, error) {
	if len(source) > smallScript {
		return parse(source)
	}
	c.mu.Lock()
	s := c.parsed[source]
	c.mu.Unlock()
	if s != nil {
		return s, nil
	}
	s, err := parse(source)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parsed == nil || len(c.parsed) == keptScripts {
		c.parsed = map[string]*script{}
	}
	c.parsed[source] = s
	return s, nil
}
