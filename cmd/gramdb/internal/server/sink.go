package server

import (
	"io"
	"net/http"
	"time"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
)

// Results that come within this time of each other leave together.
const flushInterval = 100 * time.Millisecond

// A sink takes the results of statements to the client, within the limits.
type sink struct {
	x       *exchange
	out     *output.Writer
	rows    int64
	bytes   int64
	pending bool
	flushed time.Time
}

func (x *exchange) newSink() (s *sink, err error) {
	s = &sink{x: x, flushed: time.Now()}
	s.out, err = x.newOutput(s)
	return s, err
}

// newOutput returns a writer of rows in the format that the client asked for.
func (x *exchange) newOutput(to io.Writer) (*output.Writer, error) {
	if x.Output == "" {
		return output.NewLines(to), nil
	}
	return output.New(to, x.Output)
}

func (s *sink) Write(p []byte) (int, error) {
	s.bytes += int64(len(p))
	return s.x.Write(p)
}

func (s *sink) Columns(names []string) error {
	s.pending = true
	return s.out.Columns(names)
}

func (s *sink) Bars(column string) { s.out.Bars(column) }

func (s *sink) Row(cells []any) error {
	switch limits := s.x.server.config.Limits; {
	case s.rows == limits.MaxRows:
		return refusal(http.StatusUnprocessableEntity, "the answer has more than %d rows, which is the limit; use LIMIT, or raise the server's --max-rows", limits.MaxRows)
	case s.bytes > limits.MaxUpload:
		return refusal(http.StatusUnprocessableEntity, "the answer has more than %d bytes, which is the limit; use LIMIT", limits.MaxUpload)
	}
	s.rows, s.x.results = s.rows+1, true
	return s.out.Row(cells)
}

func (s *sink) EndStatement() error {
	s.x.results = s.x.results || s.pending
	if !s.x.results || time.Since(s.flushed) < flushInterval {
		return nil
	}
	s.flushed = time.Now()
	s.drain()
	return s.x.flush()
}

// drain passes on what the sink holds. The exchange remembers a failure.
func (s *sink) drain() { s.out.Flush() }

// notice keeps a notice in its place among the results.
func (s *sink) notice(message string) {
	s.drain()
	s.x.notice(message)
}
