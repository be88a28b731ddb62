package server

import (
	"bytes"
	"encoding/json"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store/text"
)

func (s *Server) score(x *exchange) error {
	sources, size, err := x.readInput(true)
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
		if err := x.acquire(s.streams, 1); err != nil {
			return err
		}
		x.streaming = true
	}
	x.mayStream = true
	return s.inSlot(x, func() error {
		return s.read(x, x.notice, true, func(session *query.Session) (err error) {
			job := records.Job{Sources: sources, NoEnd: x.NoEnd, Options: s.db.Options()}
			job.Options.Notice = x.notice
			if job.Model, err = session.Model(x.ctx, ""); err != nil {
				return err
			}
			return records.Score(x.ctx, job, x.Words, out)
		})
	})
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
