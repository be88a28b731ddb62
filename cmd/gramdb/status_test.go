package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressBarGivesWayToNotices(t *testing.T) {
	var screen strings.Builder
	now := time.Unix(1, 0)
	s := &status{out: &screen, width: func() int { return 30 }, now: func() time.Time { return now }}
	s.progress("reading", 0) // too early
	now = now.Add(time.Second)
	s.progress("reading", 0.5)
	s.progress("reading", 0.6) // too soon after
	now = now.Add(time.Second)
	s.progress("sorting", -1)
	s.notice("hello")
	s.clear()
	want := "\rreading   50% ██░░ 1s" + "\rsorting  2s          " + "\r" + strings.Repeat(" ", 23) + "\r" + "gramdb: hello\n"
	if screen.String() != want {
		t.Errorf("got  %q\nwant %q", screen.String(), want)
	}
}

func TestBusyShowsTimeUntilStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		s := &status{out: &screen, width: func() int { return 30 }, now: time.Now}
		stop := s.busy("checking")
		time.Sleep(2500 * time.Millisecond)
		stop()
		time.Sleep(time.Minute)
		if want := "\rchecking 2s\r" + strings.Repeat(" ", 13) + "\r"; !strings.HasSuffix(screen.String(), want) {
			t.Errorf("got %q, want it to end with %q", screen.String(), want)
		}
	})
}
