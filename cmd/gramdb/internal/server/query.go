package server

import (
	"net/http"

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
