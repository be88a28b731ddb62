package main

import (
	"strings"
	"testing"
	"time"
)

func TestByteSize(t *testing.T) {
	for value, want := range map[string]byteSize{
		"1G": 1 << 30, "256m": 256 << 20, "1.5GB": 3 << 29, "2 GiB": 2 << 30, "16777216": 16 << 20,
		"": 0, "G": 0, "256": 256, "1M": 1 << 20, "0": 0, "-1G": 0, "NaN": 0, "Inf": 0, "1e30T": 0, "1GG": 0,
	} {
		var got byteSize
		if err := got.Set(value); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %d, %v; want %d", value, got, err, want)
		}
	}
}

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
