package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %v mentioning %q", err, kind, words)
	}
}

func wantNothingAt(t *testing.T, path string) {
	t.Helper()
	if entries, err := os.ReadDir(path); !os.IsNotExist(err) {
		t.Errorf("%s was left behind with %v", path, entries)
	}
}

func TestOpenExplainsWhatIsThere(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	newer := binary.LittleEndian.AppendUint32([]byte(manifestMagic), 7)
	for name, data := range map[string][]byte{
		"notes/todo.txt": nil,
		"bin/GRAMDB":     []byte("#!/bin/sh"),
		"newer/GRAMDB":   binary.LittleEndian.AppendUint32(newer, checksum(0, newer)),
	} {
		ok(t, os.Mkdir(filepath.Dir(at(name)), 0o777))
		ok(t, os.WriteFile(at(name), data, 0o666))
	}
	for _, c := range []struct {
		path   string
		create bool
		kind   error
		words  string
	}{
		{at("typo"), false, ErrNoStore, "check the path"},
		{t.TempDir(), false, ErrNoStore, "empty"},
		{at("typo/db"), true, ErrNoStore, "no folder"},
		{at("notes"), true, ErrNotStore, "todo.txt"},
		{at("notes/todo.txt"), true, ErrNotStore, "is a file"},
		{at("bin"), true, ErrNotStore, "other kind of file"},
		{at("newer"), true, ErrNewerFormat, "format 7"},
	} {
		_, err := Open(c.path, Options{Create: c.create})
		wantError(t, err, c.kind, c.words)
	}
}

func TestManifestFormat(t *testing.T) {
	g := &segment{name: "s", first: 1, end: 300, files: []file{{"f", 9, 2, 8, 5}}}
	m := manifest{3, 300, []byte("root"), []part{{g, tally{4, 40}, tally{1, 10}, 6}}}
	const want = "GRAMDB\r\n\x01\x00\x00\x00" + "\x03\xac\x02\x04root\x01" +
		"\x01s\x01\xac\x02\x04\x28\x01\x0a\x06\x01" + "\x01f\x09\x02\x08\x05"
	if raw := m.encode(); string(raw[:len(raw)-crcSize]) != want {
		t.Errorf("encoded as %q", raw)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte("\x03\xac\x02\x04root\x01\x01s\x01\x02\x04\x28\x01\x0a\x06\x01\x01f\x09\x02\x08\x05"))
	f.Fuzz(func(t *testing.T, body []byte) {
		raw := append([]byte(manifestMagic+"\x01\x00\x00\x00"), body...)
		m, err := decodeManifest("", binary.LittleEndian.AppendUint32(raw, checksum(0, raw)))
		if err != nil {
			wantError(t, err, ErrCorrupt, "parsed")
		} else if again := must(decodeManifest("", m.encode())); !bytes.Equal(again.encode(), m.encode()) {
			t.Error("the manifest changed in a round trip")
		}
	})
}

func TestNothingIsLeftWithoutACommit(t *testing.T) {
	s := newStore(t, 1)
	spill := must(s.Scratch())
	defer spill.Close()
	must(spill.WriteString("run"))
	if got := must(io.ReadAll(io.NewSectionReader(spill, 0, 9))); string(got) != "run" {
		t.Errorf("the spill file holds %q", got)
	}
	tx := must(s.Begin(background))
	must(model{}.edit(tx, seeded(1), 5, 0, 100))
	ok(t, tx.Step(background, nil))
	tx.Rollback()
	ok(t, spill.Close())
	if left := must(os.ReadDir(filepath.Dir(s.dir))); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestEndedThingsSaySo(t *testing.T) {
	s := newStore(t, 0)
	m := must(model{}.update(s, seeded(1), 3, 0, 100))
	v, tx := must(s.View()), must(s.Begin(background))
	ok(t, s.Close())
	ok(t, m.compare(v))
	v.Close()
	v.Close()
	tx.Rollback()
	_, page := v.Page(1)
	_, put := tx.Put([]byte("x"))
	_, view := s.View()
	_, begin := s.Begin(background)
	for _, err := range []error{v.Err(), page, put, view, begin, tx.View().Err(), tx.Commit(background)} {
		wantError(t, err, ErrClosed, "")
	}
}

func TestWritersTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	ctx, cancel := context.WithCancel(background)
	notices := 0
	waiter := must(Open(dir, Options{Create: true, Notice: func(string) { notices++; cancel() }}))
	defer waiter.Close()
	tx := must(openStore(t, dir, 0).Begin(background))
	_, err := waiter.Begin(ctx)
	if wantError(t, err, context.Canceled, ""); notices != 1 {
		t.Errorf("%d notices, want 1", notices)
	}
	tx.Rollback()

	// Creators race, half of them giving up, and two share each Store.
	var writers errgroup.Group
	for i := range 12 {
		if i%2 == 0 {
			waiter = openStore(t, dir, 0)
		}
		s := waiter
		writers.Go(func() error {
			tx, err := s.Begin(background)
			if err != nil {
				return err
			}
			defer tx.Rollback()
			if i%4 < 2 {
				return nil
			}
			must(tx.Put([]byte("page")))
			return errors.Join(tx.Step(background, nil), tx.Commit(background))
		})
	}
	ok(t, writers.Wait())
	visit(dir, func(v *View) {
		if v.Generation() != 6 || v.Usage().Pages != 6 {
			t.Errorf("generation %d with %+v, want 6 commits of a page", v.Generation(), v.Usage())
		}
	})
}

// The writer keeps one page, whose id is the root and whose bytes repeat it.
func TestReadersRaceAWriter(t *testing.T) {
	s := newStore(t, 0)
	last := uint64(0)
	replace := func() {
		tx := must(s.Begin(background))
		if last > 0 {
			tx.Free(last)
		}
		last = must(tx.Put(bytes.Repeat([]byte{byte(last + 1)}, 100_000)))
		ok(t, tx.Step(background, []byte{byte(last)}))
		ok(t, tx.Commit(background))
	}
	read := func(v *View) {
		data, err := v.Page(uint64(v.Root()[0]))
		if err = errors.Join(err, v.Check(background, nil)); err != nil || bytes.Count(data, v.Root()) != 100_000 {
			t.Errorf("generation %d is wrong (error: %v)", v.Generation(), err)
		}
	}
	replace()
	var done atomic.Bool
	var readers errgroup.Group
	for range 2 {
		readers.Go(func() error {
			for !done.Load() {
				visit(s.dir, read)
				v := must(s.View())
				read(v)
				v.Close()
			}
			return nil
		})
	}
	for range 40 {
		replace()
	}
	done.Store(true)
	readers.Wait()
}

func TestConcurrentPutsAndBulkReads(t *testing.T) {
	s := newStore(t, 1<<20)
	tx := must(s.Begin(background))
	ids := make([]uint64, 4000)
	inParallel := func(f func(i int, data []byte)) {
		var group errgroup.Group
		group.SetLimit(4)
		for i := range ids {
			group.Go(func() error { f(i, randomPage(seeded(uint64(i)), 1000)); return nil })
		}
		group.Wait()
	}
	inParallel(func(i int, data []byte) { ids[i] = must(tx.Put(data)) })
	ok(t, tx.Step(background, nil))
	ok(t, tx.Commit(background))
	visit(s.dir, func(v *View) {
		inParallel(func(i int, data []byte) {
			if !bytes.Equal(must(v.Page(ids[i])), data) {
				t.Errorf("page %d differs", ids[i])
			}
		})
		if n := testing.AllocsPerRun(10, func() { must(v.Page(ids[0])) }); n > 0 {
			t.Errorf("a cached page costs %v allocations", n)
		}
	})
}

func TestPagesFreedInMemoryAreNeverWritten(t *testing.T) {
	s := newStore(t, 1<<20)
	tx := must(s.Begin(background))
	s.fault = func(op string) error { return errors.New("nothing needs writing yet") }
	last := must(tx.Put([]byte("0")))
	for i := range 100_000 {
		tx.Free(last)
		last = must(tx.Put(fmt.Append(nil, i)))
		ok(t, tx.Step(background, nil))
	}
	s.fault = nil
	ok(t, tx.Commit(background))
	ok(t, model{pages: map[uint64][]byte{last: []byte("99999")}}.compareDir(s.dir))
}

func TestSpaceComesBack(t *testing.T) {
	s, rng := newStore(t, 0), seeded(1)
	m := must(model{}.update(s, rng, 600, 0, 16000))
	measure := func() (u Usage) {
		visit(s.dir, func(v *View) { u = v.Usage() })
		if _, size := filesIn(t, s.dir); size != u.DiskBytes {
			t.Fatalf("the folder holds %d bytes, but usage is %+v", size, u)
		}
		return u
	}
	for i := range 60 {
		m = must(m.update(s, rng, 30, 30+i/50*25, 16000))
		if u := measure(); u.Segments > maxSegments || u.DiskBytes > u.LiveBytes*14/10+deadAllowance {
			t.Fatalf("after %d updates usage is %+v", i, u)
		}
	}
	ok(t, s.Compact(background))
	if u := measure(); u.Segments != 1 || u.DiskBytes > u.LiveBytes+u.Pages*pageOverhead+1024 {
		t.Errorf("after compacting usage is %+v", u)
	}
	ok(t, m.compareDir(s.dir))
}

func TestReadingWritesNothing(t *testing.T) {
	dir, m := wornStore(t)
	stamps := func() (list []string) {
		paths, _ := filesIn(t, dir)
		for _, path := range paths {
			list = append(list, fmt.Sprint(path, must(os.Stat(path)).ModTime(), must(os.Stat(filepath.Dir(path))).ModTime()))
		}
		return list
	}
	before := stamps()
	ok(t, m.compareDir(dir))
	if after := stamps(); !slices.Equal(before, after) {
		t.Errorf("files went from %v to %v", before, after)
	}
}

func TestBackupAndRestore(t *testing.T) {
	dir, m := wornStore(t)
	var backup bytes.Buffer
	visit(dir, func(v *View) { ok(t, v.Backup(background, &backup)) })
	good := backup.Bytes()
	for _, memory := range []int64{0, 1} {
		s, rng := newStore(t, memory), seeded(2)
		restore := func(data []byte, verify func(*View) error) error {
			return s.Restore(background, bytes.NewReader(data), verify)
		}
		for range 10 {
			at := len(backupMagic) + rng.IntN(len(good)-len(backupMagic))
			flipped := bytes.Clone(good)
			flipped[at] ^= 1
			wantError(t, restore(flipped, nil), ErrCorrupt, "backup")
			wantError(t, restore(good[:at], nil), ErrCorrupt, "cut short")
		}
		wantError(t, restore(good[:len(good)-headerSize], nil), ErrCorrupt, "cut short")
		wantError(t, restore(slices.Concat(good, good), nil), ErrCorrupt, "after its end")
		wantError(t, restore(good, func(*View) error { return errInjected }), errInjected, "")
		wantNothingAt(t, s.dir)

		ok(t, restore(good, m.compare))
		wantError(t, restore(good, nil), ErrNotEmpty, "new folder")
		ok(t, must(m.update(s, rng, 5, 5, 100)).compareDir(s.dir))
	}
}
