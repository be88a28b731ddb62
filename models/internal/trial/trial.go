// Package trial is what the tests of models and its sub-packages share.
package trial

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/gramdb/gramdb/store"
)

// Open returns a new store that lasts as long as a test.
func Open(t testing.TB, opts store.Options) *store.DB {
	opts.Create = true
	db, err := store.Open(t.TempDir(), opts)
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Snapshot returns one that lasts as long as a test.
func Snapshot(t testing.TB, db *store.DB) *store.Snapshot {
	s, err := db.Snapshot()
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Data returns the files of the reference data that fit a pattern, or skips the test.
func Data(t testing.TB, pattern string) []string {
	_, here, _, _ := runtime.Caller(0)
	dir := cmp.Or(os.Getenv("GRAMDB_DATA"), filepath.Join(here, "../../../../../shared/data"))
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	if t.Helper(); len(paths) == 0 {
		t.Skipf("there is no %s in %s; set GRAMDB_DATA", pattern, dir)
	}
	return paths
}

// GradientError returns the largest gap between f's gradient at x and central
// differences, relative to the gradient where that is above 1.
func GradientError(f func(x, gradient []float64) float64, x []float64) (worst float64) {
	const h = 1e-5
	x, gradient, spare := slices.Clone(x), make([]float64, len(x)), make([]float64, len(x))
	f(x, gradient)
	for i, at := range x {
		x[i] = at + h
		above := f(x, spare)
		x[i] = at - h
		below := f(x, spare)
		x[i] = at
		worst = max(worst, math.Abs((above-below)/(2*h)-gradient[i])/max(1, math.Abs(gradient[i])))
	}
	return worst
}
