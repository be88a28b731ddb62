package search

import (
	"fmt"
	"iter"
	"os"
	"testing"

	"github.com/gramdb/gramdb/store"
)

// benchCorpus is the default corpus of $GRAMDB_STORE: English, at order 5.
func benchCorpus(b *testing.B) *store.Corpus {
	dir := os.Getenv("GRAMDB_STORE")
	if dir == "" {
		b.Skip("set GRAMDB_STORE to a store of English text at order 5")
	}
	db := must(store.Open(dir, store.Options{}))
	b.Cleanup(func() { db.Close() })
	return corpusOf(b, db, "")
}

// measure times a search once its pages are warm.
func measure(b *testing.B, name string, search iter.Seq2[Row, error]) {
	b.Run(name, func(b *testing.B) {
		count := func() (rows float64) {
			for _, err := range search {
				rows += must(1.0, err)
			}
			return rows
		}
		rows := count()
		for b.Loop() {
			count()
		}
		if rows > 0 {
			b.ReportMetric(rows, "rows")
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		}
	})
}

// The time for a row must not grow with the word's count, nor with the corpus.
func BenchmarkFixedWord(b *testing.B) {
	c := benchCorpus(b)
	for _, shape := range []string{"%s * * * *", "* * %s * *", "* * * %s", "* * * * %s"} {
		for _, word := range []string{"kettle", "strong", "which", "the"} {
			pattern := fmt.Sprintf(shape, word)
			measure(b, pattern, Find(b.Context(), c, pattern, Options{Unranked: true}))
		}
	}
}

// The first pattern is one parallel scan, and none should be slower. Matches are
// not spelled, since that costs the same for a row of any pattern.
func BenchmarkWorstPatterns(b *testing.B) {
	c := benchCorpus(b)
	for _, pattern := range []string{
		"* * * * *", "* * * * </s>", "<s> * * * *", "[the|of] * * * *", "the * * * *", "*e* * * * *",
		"* * * * *ing", "* * * * *e*", "* * * * [,|.|the|of|and|to]", "*e* *e* *e* *e* *e*",
	} {
		measure(b, pattern, func(func(Row, error) bool) {
			p := newPlan(c, must(compile(b.Context(), c, pattern)))
			must(0, p.run(b.Context(), func(*hit) error { return nil }))
		})
	}
}

func BenchmarkRanked(b *testing.B) {
	c, ctx, top := benchCorpus(b), b.Context(), Options{Limit: 20}
	for _, pattern := range []string{"as * as", "the *", "*ing the *", "* * * * the", "* * * * *"} {
		measure(b, "top "+pattern, Find(ctx, c, pattern, top))
	}
	measure(b, "all * *", Find(ctx, c, "* *", Options{}))
	measure(b, "collocates of strong", Collocates(ctx, c, "strong", 0, LogDice, top))
	measure(b, "collocates of the", Collocates(ctx, c, "the", 0, LogDice, top))
	small := sentences{"of the people , by the people , for the people"}.addTo(b, openStore(b, store.Options{}), "", c.Settings())
	measure(b, "keyness", Keyness(ctx, c, small, 2, top))
}
