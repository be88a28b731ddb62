package server

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func ownCache(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func TestPresence(t *testing.T) {
	ownCache(t)
	dir := t.TempDir()
	stale := filepath.Join(dir, recordPrefix+"killed")
	if err := os.WriteFile(stale, []byte("\x00http://127.0.0.1:1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if urls := Running(dir); urls != nil {
		t.Errorf("a record that nobody holds gave %v", urls)
	}
	want := []string{"http://127.0.0.1:2", "http://127.0.0.1:3"}
	for _, url := range want {
		withdraw, err := Announce(dir, url)
		if err != nil {
			t.Fatal(err)
		}
		defer func() {
			if err := withdraw(); err != nil || slices.Contains(Running(dir), url) {
				t.Errorf("%s was not withdrawn: %v", url, err)
			}
		}()
	}
	if got := slices.Sorted(slices.Values(Running(dir))); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := os.Stat(stale); err == nil {
		t.Error("the stale record was kept")
	}
}

func TestPresenceWhereNoRecordCanBeWritten(t *testing.T) {
	ownCache(t)
	// No user can write into a file, as root can into a read-only folder.
	dir := filepath.Join(t.TempDir(), "unwritable")
	if err := os.WriteFile(dir, nil, 0o444); err != nil {
		t.Fatal(err)
	}
	withdraw, err := Announce(dir, "http://127.0.0.1:2")
	if err != nil {
		t.Fatal(err)
	}
	defer withdraw()
	if urls := Running(dir); len(urls) != 1 {
		t.Errorf("got %v", urls)
	}
}
