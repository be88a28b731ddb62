package disk

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
)

var background = context.Background()

// A model is what a store should hold.
type model struct {
	root  string
	pages map[uint64][]byte
}

func (m model) clone() model {
	pages := map[uint64][]byte{}
	maps.Copy(pages, m.pages)
	return model{m.root, pages}
}

func (m model) ids() []uint64 { return slices.Sorted(maps.Keys(m.pages)) }

// compare checks v and reports how it differs from the model.
func (m model) compare(v *View) error {
	var ids []uint64
	if err := v.Check(background, func(id uint64) error { ids = append(ids, id); return nil }); err != nil {
		return err
	}
	if string(v.Root()) != m.root || !slices.Equal(ids, m.ids()) {
		return fmt.Errorf("root %q with pages %v, want %q with %v", v.Root(), ids, m.root, m.ids())
	}
	var want tally
	for id, data := range m.pages {
		want.add(data)
		if got, err := v.Page(id); err != nil || !bytes.Equal(got, data) {
			return fmt.Errorf("page %d differs (error: %v)", id, err)
		}
	}
	if u := v.Usage(); u.Pages != want.pages || u.LiveBytes != want.bytes {
		return fmt.Errorf("usage %+v, want %+v", u, want)
	}
	return nil
}

// compareDir compares the model with the store as a new process would find it.
func (m model) compareDir(dir string) error { return inspect(dir, m.compare) }

// inspect opens the store at dir for one call of f, as a short process would.
func inspect(dir string, f func(*View) error) error {
	s, err := Open(dir, Options{Create: true})
	if err != nil {
		return err
	}
	defer s.Close()
	v, err := s.View()
	if err != nil {
		return err
	}
	defer v.Close()
	return f(v)
}

func randomPage(rng *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i, word := 0, uint64(0); i < size; i, word = i+1, word>>8 {
		if i%8 == 0 {
			word = rng.Uint64()
		}
		data[i] = byte(word)
	}
	return data
}

// edit puts and frees pages, without a Step, and returns the model that results.
func (m model) edit(tx *Tx, rng *rand.Rand, puts, frees, maxSize int) (model, error) {
	m = m.clone()
	m.root = fmt.Sprint(rng.Uint64())
	for range puts {
		data := randomPage(rng, 1+rng.IntN(maxSize))
		id, err := tx.Put(data)
		if err != nil {
			return m, err
		}
		m.pages[id] = data
	}
	ids := m.ids()
	for _, i := range rng.Perm(len(ids))[:min(frees, len(ids))] {
		tx.Free(ids[i])
		delete(m.pages, ids[i])
	}
	return m, nil
}

// update commits one statement, and returns the model that it aimed for.
func (m model) update(s *Store, rng *rand.Rand, puts, frees, maxSize int) (model, error) {
	tx, err := s.Begin(background)
	if err != nil {
		return m, err
	}
	defer tx.Rollback()
	if m, err = m.edit(tx, rng, puts, frees, maxSize); err != nil {
		return m, err
	}
	if err := tx.Step(background, []byte(m.root)); err != nil {
		return m, err
	}
	return m, tx.Commit(background)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func openStore(t testing.TB, dir string, memory int64) *Store {
	s := must(Open(dir, Options{Create: true, Memory: memory}))
	t.Cleanup(func() { s.Close() })
	return s
}

func newStore(t testing.TB, memory int64) *Store {
	return openStore(t, filepath.Join(t.TempDir(), "db"), memory)
}

func TestRandomOperations(t *testing.T) {
	for seed, memory := range []int64{0, 1, 1 << 20, 4 << 20} {
		t.Run(fmt.Sprint("memory ", memory), func(t *testing.T) {
			t.Parallel()
			runRandomOperations(t, seeded(uint64(seed)), memory, 30)
		})
	}
}

func TestOpeningCopies(t *testing.T) {
	defer func(was bool) { openCopies = was }(openCopies)
	openCopies = true
	runRandomOperations(t, seeded(9), 1<<20, 6)
}

func runRandomOperations(t *testing.T, rng *rand.Rand, memory int64, rounds int) {
	s := newStore(t, memory)
	var committed model
	snapshots := map[*View]model{}
	for range rounds {
		tx, m := must(s.Begin(background)), committed
		for range rng.IntN(5) {
			scale := 1 << rng.IntN(8)
			edited := must(m.edit(tx, rng, rng.IntN(scale+1), rng.IntN(scale), 8000))
			if rng.IntN(5) == 0 {
				tx.Undo()
			} else {
				ok(t, tx.Step(background, []byte(edited.root)))
				m = edited
			}
			if rng.IntN(4) == 0 {
				snapshots[tx.View()] = m
			}
		}
		if rng.IntN(5) > 0 {
			ok(t, tx.Commit(background))
			committed = m
		}
		tx.Rollback()
		switch rng.IntN(10) {
		case 0:
			ok(t, s.Compact(background))
		case 1, 2, 3:
			snapshots[must(s.View())] = committed
			s.Close()
			s = openStore(t, s.dir, memory)
		}
		ok(t, committed.compareDir(s.dir))
	}
	for v, m := range snapshots {
		ok(t, m.compare(v))
		v.Close()
	}
}
