package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

var errInjected = errors.New("injected failure")

// wornStore makes a store with dead pages and as many segments as it may have.
func wornStore(t *testing.T) (dir string, m model) {
	s, rng := newStore(t, 0), seeded(1)
	for range maxSegments {
		m = must(m.update(s, rng, 20, 4, 3000))
	}
	s.Close()
	return s.dir, m
}

func copyOf(t *testing.T, dir string) string {
	to := filepath.Join(t.TempDir(), "db")
	if _, err := os.Stat(dir); err == nil {
		ok(t, os.CopyFS(to, os.DirFS(dir)))
	}
	return to
}

// wantUsable commits to the store and checks that nothing stray remains.
func wantUsable(t *testing.T, s *Store, m model) {
	t.Helper()
	ok(t, must(m.update(s, seeded(3), 2, 1, 100)).compareDir(s.dir))
	visit(s.dir, func(v *View) {
		if paths, size := filesIn(t, s.dir); size != v.Usage().DiskBytes {
			t.Errorf("stray files among %v", paths)
		}
	})
}

// Each storage call fails in turn: once, and then with all that follow, which
// stops the writer from tidying up, as a crash does.
func TestFailureAtEachCall(t *testing.T) {
	worn, wornModel := wornStore(t)
	update := func(s *Store, m model) (model, error) { return m.update(s, seeded(2), 20, 5, 3000) }
	compact := func(s *Store, m model) (model, error) { return m, s.Compact(background) }
	for name, c := range map[string]struct {
		dir    string
		old    model
		memory int64
		change func(*Store, model) (model, error)
	}{
		"create":  {filepath.Join(worn, "missing"), model{}, 0, update},
		"update":  {worn, wornModel, 0, update},
		"stream":  {worn, wornModel, 1, update},
		"compact": {worn, wornModel, 0, compact},
	} {
		for _, lasting := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " lasting ", lasting), func(t *testing.T) {
				t.Parallel()
				for n := int64(1); ; n++ {
					s := openStore(t, copyOf(t, c.dir), c.memory)
					var calls atomic.Int64
					s.fault = func(string) error {
						if call := calls.Add(1); call == n || lasting && call > n {
							return errInjected
						}
						return nil
					}
					m, err := c.change(s, c.old)
					if err != nil {
						wantError(t, err, errInjected, s.dir)
						if !errors.Is(err, ErrUnsynced) {
							m = c.old
						}
					}
					ok(t, m.compareDir(s.dir))
					if calls.Load() < n {
						return
					}
					s.fault = nil
					wantUsable(t, s, m)
					s.Close()
				}
			})
		}
	}
}

func TestFailedStepLeavesEarlierSteps(t *testing.T) {
	s, rng := newStore(t, 1<<20), seeded(1)
	tx := must(s.Begin(background))
	m := must(model{}.edit(tx, rng, 5, 1, 1000))
	ok(t, tx.Step(background, []byte(m.root)))

	s.fault = func(op string) error { return map[string]error{"sync segment": errInjected}[op] }
	must(m.edit(tx, rng, 50, 30, 8000))
	wantError(t, tx.Step(background, nil), errInjected, "")
	s.fault = nil

	cancelled, cancel := context.WithCancel(background)
	cancel()
	must(m.edit(tx, rng, 50, 30, 8000))
	wantError(t, tx.Step(cancelled, nil), context.Canceled, "")

	tx.Free(1 << 40)
	wantError(t, tx.Step(background, nil), ErrCorrupt, "no page")

	ok(t, tx.Commit(background))
	ok(t, m.compareDir(s.dir))
}

func TestDamageToEveryFile(t *testing.T) {
	s, rng := newStore(t, 0), seeded(1)
	m := must(model{}.update(s, rng, 600, 10, 30)) // enough for a table of many blocks
	m = must(m.update(s, rng, 5, 5, 30))
	s.Close()
	paths, _ := filesIn(t, s.dir)
	for _, path := range paths {
		good := must(os.ReadFile(path))
		try := func(what string, err error) {
			ok(t, err)
			err = readDamaged(t, s.dir, m)
			if !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s %s: got error %v", path, what, err)
			}
		}
		try("deleted", os.Remove(path))
		for _, size := range []int{0, len(good) / 2, len(good) - 1} {
			try(fmt.Sprint("cut to ", size), os.WriteFile(path, good[:size], 0o666))
		}
		for at := 0; at < len(good); at += 1 + rng.IntN(1+len(good)/20) {
			bad := bytes.Clone(good)
			bad[at] ^= byte(1 + rng.IntN(255))
			try(fmt.Sprint("flipped at ", at), os.WriteFile(path, bad, 0o666))
		}
		ok(t, os.WriteFile(path, good, 0o666))
	}
	ok(t, m.compareDir(s.dir))
}

// readDamaged demands that no page reads wrongly, and returns what Check finds.
func readDamaged(t *testing.T, dir string, m model) error {
	return inspect(dir, func(v *View) error {
		for id, want := range m.pages {
			if got, err := v.Page(id); !errors.Is(err, ErrCorrupt) && !bytes.Equal(got, want) {
				t.Errorf("page %d is wrong (error: %v)", id, err)
			}
		}
		return v.Check(background, nil)
	})
}

func TestDamageIsNotCopied(t *testing.T) {
	dir, _ := wornStore(t)
	log := must(filepath.Glob(filepath.Join(dir, "*", "*.vlog")))[0]
	data := must(os.ReadFile(log))
	clear(data[len(data)/4 : len(data)*3/4])
	ok(t, os.WriteFile(log, data, 0o666))
	before, _ := filesIn(t, dir)
	wantError(t, openStore(t, dir, 0).Compact(background), ErrCorrupt, log)
	if after, _ := filesIn(t, dir); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("files went from %v to %v", before, after)
	}
}

func TestTooLittleDisk(t *testing.T) {
	s, rng := newStore(t, 1<<20), seeded(1)
	m := must(model{}.update(s, rng, 1000, 0, 8000))

	// The disk fills during a large write.
	var free atomic.Int64
	free.Store(spareRoom + 2<<20)
	s.freeSpace = func(string) (int64, error) { return free.Add(-batchSize), nil }
	_, err := m.update(s, rng, 1000, 0, 8000)
	wantError(t, err, ErrNoSpace, "free some space")
	ok(t, m.compareDir(s.dir))

	// There is room for small commits, but not to copy the large segment.
	s.freeSpace = func(string) (int64, error) { return spareRoom + 1<<20, nil }
	told := false
	s.opts.Notice = func(string) { told = true }
	for range 12 {
		m = must(m.update(s, rng, 2, 40, 8000))
	}
	if !told {
		t.Error("no notice of upkeep being put off")
	}
	wantError(t, s.Compact(background), ErrNoSpace, "")
	s.freeSpace = freeSpace
	wantUsable(t, s, m)
}
