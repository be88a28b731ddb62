package main

import (
	"io"
	"time"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
)

const (
	// Quick statements are written together, which is faster and lines them up in a table.
	flushInterval = 100 * time.Millisecond
	// After this long without input, a session lets go of its snapshot.
	restAfter = time.Second
)

// A sink takes the results of statements to standard output.
type sink struct {
	*output.Writer
	status  *status
	check   func() error // if set, may refuse a result
	flushed time.Time
}

func newSink(w *output.Writer, status *status) *sink {
	return &sink{Writer: w, status: status, flushed: time.Now()}
}

func (s *sink) Columns(names []string) error {
	if s.check != nil {
		if err := s.check(); err != nil {
			return err
		}
	}
	s.status.clear()
	return s.Writer.Columns(names)
}

func (s *sink) EndStatement() error {
	if time.Since(s.flushed) < flushInterval {
		return nil
	}
	return s.Flush()
}

func (s *sink) Flush() error {
	s.status.clear()
	s.flushed = time.Now()
	return s.Writer.Flush()
}

// Reset ends the output before a prompt.
func (s *sink) Reset() error {
	s.status.clear()
	return s.Writer.Reset()
}

// notice keeps a notice in its place among the results.
func (s *sink) notice(message string) {
	s.Flush() // a failed write is remembered, and the next reports it
	s.status.notice(message)
}

// A dialogue reads from someone who may be waiting for answers before going on.
type dialogue struct {
	in    io.Reader
	flush func() error // is called before each read
	rest  func()       // is called during a read that takes long
}

func (d *dialogue) Read(p []byte) (int, error) {
	if err := d.flush(); err != nil {
		return 0, err
	}
	rested := make(chan struct{})
	timer := time.AfterFunc(restAfter, func() {
		d.rest()
		close(rested)
	})
	n, err := d.in.Read(p)
	if !timer.Stop() {
		<-rested
	}
	return n, err
}
