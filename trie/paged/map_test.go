package paged_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/trie/paged"
	"github.com/gramdb/gramdb/trie/paged/pagedtest"
)

func update(t *testing.T, m *paged.Map, pages *pagedtest.Pages, pageSize int, changes map[string]string) (written int) {
	t.Helper()
	keys := slices.Sorted(maps.Keys(changes))
	var err error
	m.Index, err = m.Update(pages, pageSize, len(keys), func(i int) (string, []byte) { return keys[i], []byte(changes[keys[i]]) })
	if err == nil {
		written, err = pages.Settle(true)
	}
	if err != nil {
		t.Fatal(err)
	}
	return written
}

func TestMapEqualsAGoMap(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		key := func() string {
			b := make([]byte, rng.IntN(7))
			for i := range b {
				b[i] = "ab\xff"[rng.IntN(3)]
			}
			return strings.Repeat(string(b), 1+40*(rng.IntN(50)/49))
		}
		pages, want := pagedtest.New(), map[string]string{}
		m := paged.Map{Pages: pages}
		for step := range 20 {
			changes, deletions := map[string]string{}, rng.Float64()
			for range 1 << rng.IntN(11) {
				if k := key(); rng.Float64() < deletions {
					changes[k] = ""
					delete(want, k)
				} else {
					changes[k] = fmt.Sprint(step)
					want[k] = changes[k]
				}
			}
			update(t, &m, pages, 64<<(seed%5), changes)

			got := map[string]string{}
			err := pages.Audit(func() error {
				return m.Scan("", func(k, v []byte) bool { got[string(k)] = string(v); return true })
			})
			if err != nil || !maps.Equal(got, want) {
				t.Fatalf("seed %d: scan gave %d rows, want %d: %v", seed, len(got), len(want), err)
			}
			keys, heard := make([]string, 200), 0
			for i := range keys {
				keys[i] = key()
			}
			slices.SortStableFunc(keys, func(a, b string) int { return strings.Compare(a[:min(len(a), step)], b[:min(len(b), step)]) })
			err = m.GetAll(keys, func(i int, v []byte) {
				if heard++; string(v) != want[keys[i]] {
					t.Fatalf("seed %d: GetAll gave %q for %q, want %q", seed, v, keys[i], want[keys[i]])
				}
			})
			if err != nil || heard != len(keys) {
				t.Fatalf("seed %d: GetAll answered %d of %d keys: %v", seed, heard, len(keys), err)
			}
			for range 20 {
				k := key()
				if v, err := m.Get(k); err != nil || string(v) != want[k] {
					t.Fatalf("seed %d: Get(%q) = %q, %v; want %q", seed, k, v, err, want[k])
				}
				var under []string
				err := m.Scan(k, func(k, _ []byte) bool { under = append(under, string(k)); return true })
				maps.DeleteFunc(got, func(other, _ string) bool { return !strings.HasPrefix(other, k) })
				if err != nil || !slices.Equal(under, slices.Sorted(maps.Keys(got))) {
					t.Fatalf("seed %d: Scan(%q) = %q, %v", seed, k, under, err)
				}
				got = maps.Clone(want)
			}
		}
	}
}

func TestOneChangeRewritesOnePath(t *testing.T) {
	pages, all := pagedtest.New(), map[string]string{}
	m := paged.Map{Pages: pages}
	for i := range 50_000 {
		all[fmt.Sprint(i)] = "x"
	}
	update(t, &m, pages, 256, all)
	for i := range 2000 {
		if written := update(t, &m, pages, 256, map[string]string{fmt.Sprint(i * 37): "y"}); written > 10 {
			t.Fatalf("change %d wrote %d pages", i, written)
		}
	}
}
