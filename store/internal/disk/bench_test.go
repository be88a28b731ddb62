package disk

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

var benchPages = flag.Int("pages", 25000, "pages of about 9.6 KB in the benchmarks' store")

// mockPage returns 3 to 16 KB of noise.
func mockPage(rng *rand.Rand, noise []byte) []byte { return noise[:3200+rng.IntN(12800)] }

// fill commits a store whose ids run from 1 to benchPages.
func fill(b *testing.B, dir string) {
	rng := seeded(1)
	noise := randomPage(rng, 16000)
	s := must(Open(dir, Options{Create: true}))
	defer s.Close()
	tx := must(s.Begin(background))
	for range *benchPages {
		must(tx.Put(mockPage(rng, noise)))
	}
	ok(b, tx.Step(background, nil))
	ok(b, tx.Commit(background))
}

func filled(b *testing.B) string {
	dir := b.TempDir()
	fill(b, dir)
	return dir
}

// visit is inspect for a store that must open.
func visit(dir string, f func(*View)) {
	must(dir, inspect(dir, func(v *View) error { f(v); return nil }))
}

func BenchmarkWrite(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		fill(b, dir)
		b.StopTimer()
		ok(b, os.RemoveAll(dir))
		b.StartTimer()
	}
}

func BenchmarkFirstRead(b *testing.B) {
	dir := filled(b)
	for b.Loop() {
		visit(dir, func(v *View) {
			var readers errgroup.Group
			for half := range 2 {
				readers.Go(func() error {
					for i := half; i < *benchPages; i += 2 {
						must(v.Page(uint64(1 + i*7919%*benchPages)))
					}
					return nil
				})
			}
			readers.Wait()
		})
	}
}

func BenchmarkOpenAndRead(b *testing.B) {
	dir, rng := filled(b), seeded(1)
	b.ReportAllocs()
	for b.Loop() {
		visit(dir, func(v *View) {
			for range 10 {
				must(v.Page(uint64(1 + rng.IntN(*benchPages))))
			}
		})
	}
}

func BenchmarkWarm(b *testing.B) {
	s := openStore(b, filled(b), 0)
	v := must(s.View())
	defer v.Close()
	b.Run("Page", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			must(v.Page(uint64(1 + i&1023)))
		}
	})
	b.Run("View", func(b *testing.B) {
		for b.Loop() {
			must(s.View()).Close()
		}
	})
	b.Run("Step", func(b *testing.B) {
		tx := must(s.Begin(background))
		defer tx.Rollback()
		data, last := make([]byte, 4000), uint64(1)
		for b.Loop() {
			tx.Free(last)
			last = must(tx.Put(data))
			ok(b, tx.Step(background, data[:100]))
			tx.View().Close()
		}
	})
}

// BenchmarkUpdate replaces 90 pages, some far more often than others, in each
// cycle of open, commit and close. Upkeep shows with -benchtime 2000x.
func BenchmarkUpdate(b *testing.B) {
	dir, rng := filled(b), seeded(1)
	noise := randomPage(rng, 16000)
	ids := make([]uint64, *benchPages)
	for i, id := range rng.Perm(len(ids)) {
		ids[i] = uint64(id + 1)
	}
	var worst time.Duration
	var space float64
	for b.Loop() {
		start := time.Now()
		s := must(Open(dir, Options{}))
		tx := must(s.Begin(background))
		for range 90 {
			x := rng.Float64()
			slot := &ids[int(x*x*x*float64(len(ids)))]
			tx.Free(*slot)
			*slot = must(tx.Put(mockPage(rng, noise)))
		}
		ok(b, tx.Step(background, nil))
		ok(b, tx.Commit(background))
		v := must(s.View())
		u := v.Usage()
		v.Close()
		s.Close()
		worst, space = max(worst, time.Since(start)), max(space, float64(u.DiskBytes)/float64(u.LiveBytes))
	}
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
	b.ReportMetric(space, "worst-space")
}

// filesIn lists the files below dir that hold data, and adds up their sizes.
func filesIn(t testing.TB, dir string) (paths []string, size int64) {
	ok(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != lockName {
			paths, size = append(paths, path), size+must(entry.Info()).Size()
		}
		return err
	}))
	return paths, size
}
