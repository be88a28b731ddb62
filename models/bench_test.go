package models_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
)

// benchWorld opens the store of the mix corpus that GRAMDB_STORE names, or builds one.
func benchWorld(b *testing.B) *world {
	dir := os.Getenv("GRAMDB_STORE")
	if dir == "" {
		return large(b)
	}
	w := newWorld(b, 5)
	w.db = must(store.Open(dir, store.Options{}))
	b.Cleanup(func() { w.db.Close() })
	return w.refresh()
}

func BenchmarkNext(b *testing.B) {
	w, lines := benchWorld(b), linesOf(shared(b, "mix", "test"))
	var contexts []string
	for len(contexts) < 2000 {
		// Every token of the file is as likely, however long its sentence.
		words := strings.Fields(bos + " " + lines[w.IntN(len(lines))])
		if end := 1 + w.IntN(200); end <= len(words) {
			contexts = append(contexts, strings.Join(words[:end], " "))
		}
	}
	for name, s := range map[string]models.Spec{"kn": spec("kn", ""), "katz": spec("katz", ""), "kn+cache": mix(0.9, spec("kn", ""), spec("cache", ""))} {
		m := w.build(s)
		topTen := func(context string) time.Duration {
			start, n := time.Now(), 0
			for _, err := range m.Next(ctx, context, "") {
				check(err)
				if n++; n == 10 {
					break
				}
			}
			return time.Since(start)
		}
		b.Run(name, func(b *testing.B) {
			for _, context := range contexts {
				topTen(context)
			}
			var times []time.Duration
			for b.Loop() {
				times = append(times, topTen(contexts[len(times)%len(contexts)]))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

func BenchmarkGenerate(b *testing.B) {
	w := benchWorld(b)
	for _, kind := range []string{"kn", "katz"} {
		for _, opts := range []models.GenerateOptions{{Temperature: 1}, {Temperature: 0.8}, {Temperature: 1, Top: 40}} {
			b.Run(fmt.Sprintf("%s/temperature=%g/top=%d", kind, opts.Temperature, opts.Top), func(b *testing.B) {
				m, words := w.build(spec(kind, "")), 0
				opts.Random = w.Rand
				must(m.Generate(ctx, opts))
				for b.Loop() {
					words += 1 + len(strings.Fields(must(m.Generate(ctx, opts)).Text))
				}
				b.ReportMetric(float64(words)/b.Elapsed().Seconds(), "words/s")
			})
		}
	}
}

// BenchmarkPerplexity takes a new snapshot each time, so that no table is remembered.
func BenchmarkPerplexity(b *testing.B) {
	w, test := benchWorld(b), source(linesOf(shared(b, "mix", "test")))
	specs := map[string]models.Spec{}
	for kind := range models.Kinds() {
		specs[kind] = spec(kind, "")
	}
	delete(specs, "adapt")
	delete(specs, "scores")
	specs["mix"] = mix(0.9, specs["kn"], specs["cache"])
	specs["sentence"] = bySentence(specs["mix"])
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(w.refresh().build(specs[name]).Perplexity(ctx, test))
				w.snapshot.Close()
			}
		})
	}
}
