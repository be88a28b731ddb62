package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store/text"
)

func (s *Server) score(x *exchange) error {
	sources, size, err := x.readInput(scoreFields)
	if err != nil {
		return err
	}
	if x.Texts != nil {
		sources = []text.Source{asRecords(x.Texts)}
	}
	out, err := x.newOutput(writerFunc(func(p []byte) (int, error) {
		x.results = true
		n, err := x.Write(p)
		if x.Live {
			err = x.flush()
		}
		return n, err
	}))
	if err != nil {
		return err
	}
	// Long jobs keep to the streams, so that short requests find a slot.
	if x.Live || size > smallBuffer {
		if err := s.takeStream(x); err != nil {
			return err
		}
	}
	x.mayStream = true
	return s.inSlot(x, func() error {
		return s.read(x, x.notice, true, func(session *query.Session) (err error) {
			job := records.Job{Sources: sources, NoEnd: x.NoEnd, SLOR: x.SLOR, Options: s.db.Options()}
			job.Options.Notice = x.notice
			if job.Model, err = session.Model(x.ctx, ""); err != nil {
				return err
			}
			if x.AsWritten {
				return x.inRecord(records.ScoreWritten(x.ctx, job, out))
			}
			return x.inRecord(records.Score(x.ctx, job, x.Words, out))
		})
	})
}

// takeStream waits for a stream, but not behind live requests alone, which last
// for as long as their clients like.
func (s *Server) takeStream(x *exchange) error {
	full := s.live.Load() >= s.budget.streams
	if x.Live {
		if full = s.live.Add(1) > s.budget.live; full {
			s.live.Add(-1)
		} else {
			x.cleanup = append(x.cleanup, func() { s.live.Add(-1) })
		}
	}
	if full {
		return refusal(http.StatusServiceUnavailable, "the server is scoring as many pipes (live requests) as it can, which is %d; send a file, try again when one ends, or raise the server's --memory and --threads", s.budget.live)
	}
	err := x.acquire(s.streams, 1)
	x.streaming = err == nil
	return err
}

// inRecord names the text in an error about the source that asRecords made.
func (x *exchange) inRecord(err error) error {
	bad, ok := err.(*text.LineError)
	if !ok || x.Texts == nil {
		return err
	}
	return fmt.Errorf("%s: %w", x.textName(bad.Line-1), bad.Err)
}

// asRecords makes each text one record, whatever lines it has.
func asRecords(texts []string) text.Source {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, t := range texts {
		encoder.Encode(struct { // which cannot fail
			Text string `json:"text"`
		}{t})
	}
	source := text.String(lines.String())
	source.Name, source.Format = "texts", "jsonl"
	return source
}
