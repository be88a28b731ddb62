package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	barDelay    = 300 * time.Millisecond // quick work shows no bar
	barInterval = 100 * time.Millisecond
	barLength   = 30
)

// A status is standard error: notices and, on a terminal, a progress bar that
// gives way to them. It is safe for concurrent use.
type status struct {
	out   io.Writer
	width func() int // of the terminal; nil if there is none
	now   func() time.Time

	mu    sync.Mutex
	began time.Time // of the work that the bar is for
	due   time.Time // of the next drawing
	drawn int       // columns
}

func newStatus(f *os.File) *status {
	s := &status{out: f, now: time.Now}
	if isTerminal(f) && os.Getenv("TERM") != "dumb" {
		s.width = func() int {
			if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return s
}

// notice tells the user something that is not a result.
func (s *status) notice(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	fmt.Fprintln(s.out, "gramdb:", message)
}

// progress shows that a share of a stage is done, or with -1 only that it goes on.
func (s *status) progress(stage string, done float64) {
	if s.width == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if s.began.IsZero() {
		s.began, s.due = now, now.Add(barDelay)
	}
	if now.Before(s.due) {
		return
	}
	s.due = now.Add(barInterval)
	width, elapsed := s.width()-1, now.Sub(s.began).Truncate(time.Second)
	line := fmt.Sprintf("%-8s %v", stage, elapsed)
	if done >= 0 {
		done = min(done, 1)
		length := max(0, min(barLength, width-25))
		full := int(done * float64(length))
		line = fmt.Sprintf("%-8s %3d%% %s%s %v", stage, int(100*done), strings.Repeat("█", full), strings.Repeat("░", length-full), elapsed)
	}
	// Spaces cover the last line, since not every console knows escape codes.
	s.drawn = min(width, max(s.drawn, len([]rune(line))))
	fmt.Fprintf(s.out, "\r%-*.*s", s.drawn, s.drawn, line)
}

// busy shows the time taken by work that does not report its progress, until the
// function that it returns is called.
func (s *status) busy(stage string) (stop func()) {
	if s.width == nil {
		return func() {}
	}
	done, ticker := make(chan struct{}), time.NewTicker(barInterval)
	go func() {
		for {
			select {
			case <-ticker.C:
				s.progress(stage, -1)
			case <-done:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		done <- struct{}{}
		s.clear()
	}
}

// busyStreaming is busy for work that reads FILE arguments and writes as it goes. It
// shows nothing if the results may reach the terminal, or the input is typed there.
func (s *status) busyStreaming(stage string, files []string) (stop func()) {
	if !isRegular(os.Stdout) || isStdin(files) && isTerminal(os.Stdin) {
		return func() {}
	}
	return s.busy(stage)
}

// clear ends the bar, as must be done before results go to the same terminal.
func (s *status) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.began = time.Time{}
}

func (s *status) erase() {
	if s.drawn > 0 {
		fmt.Fprintf(s.out, "\r%*s\r", min(s.drawn+len("^C"), s.width()-1), "")
		s.drawn = 0
	}
}

// A meter is a writer that shows how much of an expected total has passed.
type meter struct {
	w           io.Writer
	status      *status
	stage       string
	done, total int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	m.status.progress(m.stage, float64(m.done)/float64(max(1, m.total)))
	return m.w.Write(p)
}
