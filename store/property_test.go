package store_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func TestAnyHistoryEqualsAFreshBuild(t *testing.T) {
	for seed := range uint64(21) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			ctx, rng := t.Context(), rand.New(rand.NewPCG(seed, 3))
			order, words := []int{1, 2, 3, 4, 5, 6, 16}[seed%7], 3<<rng.IntN(7)
			dir := filepath.Join(t.TempDir(), "db")
			reopen := func() *store.DB {
				db := open(t, dir, store.Options{Threads: 1 + rng.IntN(4)})
				db.Shrink(64<<rng.IntN(6), 48<<10<<rng.IntN(8))
				return db
			}
			db := reopen()
			ok(db.Update(ctx, func(tx *store.Tx) error { return tx.Create(ctx, "main", store.Settings{Order: order}) }))

			var net []string // lines
			for range 10 {
				fresh := randomText(rng, 1<<rng.IntN(9), words)
				switch rng.IntN(7) {
				case 0, 1:
					rng.Shuffle(len(net), func(i, j int) { net[i], net[j] = net[j], net[i] })
					kept := rng.IntN(len(net)+1) * rng.IntN(4) / 3
					must(db.Remove(ctx, store.Update{}, text.String(strings.Join(net[kept:], ""))))
					net, fresh = net[:kept], ""
				case 2:
					other := newStore(t)
					must(other.Add(ctx, store.Update{Settings: store.Settings{Order: min(16, order+rng.IntN(2))}}, text.String(fresh), text.String("gone")))
					must(other.Remove(ctx, store.Update{}, text.String("gone")))
					from := must(snapshot(t, other).Corpus(""))
					ok(db.Update(ctx, func(tx *store.Tx) error { _, err := tx.Merge(ctx, from, ""); return err }))
				case 3:
					must(db.Add(ctx, store.Update{}, weighted(fresh, 3)))
					must(db.Remove(ctx, store.Update{}, weighted(fresh, 2)))
				case 4:
					ok(db.Update(ctx, func(tx *store.Tx) error {
						must(tx.Add(ctx, store.Update{}, text.String(fresh), text.String("passing through")))
						if _, err := tx.Remove(ctx, store.Update{}, text.String(fresh+"through through")); err == nil {
							t.Error("removed a sentence that was not there")
						}
						_, err := tx.Remove(ctx, store.Update{}, text.String("passing through"))
						return err
					}))
				default:
					must(db.Add(ctx, store.Update{}, file(t, "more.txt", fresh)))
				}
				net = slices.AppendSeq(net, strings.Lines(fresh))
				if rng.IntN(3) == 0 {
					ok(db.Close())
					db = reopen()
				}
				if rng.IntN(8) == 0 {
					ok(db.Compact(ctx))
				}
				compareWithFresh(t, snapshot(t, db), strings.Join(net, ""), randomText(rng, 20, 2*words))
			}
		})
	}
}

func weighted(content string, weight int) text.Source {
	source := text.String(strings.ReplaceAll(content, "\n", fmt.Sprintf("\t%d\n", weight)))
	source.Format = "weighted"
	return source
}

func compareWithFresh(t *testing.T, s *store.Snapshot, content, test string) {
	t.Helper()
	ctx, got := t.Context(), must(s.Corpus(""))
	ok(s.Check(ctx))
	counts := countByHand(content, got.Order())
	if !maps.Equal(dump(got), counts) {
		t.Fatalf("the corpus has %d n-grams, and a plain count %d, or their counts differ", len(dump(got)), len(counts))
	}
	for _, phrase := range slices.Collect(maps.Keys(countByHand(test, got.Order()))) {
		if n := must(got.Count(phrase)); n != counts[phrase] {
			t.Fatalf("Count(%q) = %d, want %d", phrase, n, counts[phrase])
		}
	}
	if content == "" {
		if got.Size() != 2 || got.Sentences() != 0 {
			t.Fatalf("an empty corpus has %d words and %d sentences", got.Size(), got.Sentences())
		}
		return
	}

	// Uncommitted, a fresh build costs no disk.
	tx := must(newStore(t).Begin(ctx))
	defer tx.Rollback()
	must(tx.Add(ctx, store.Update{Settings: got.Settings()}, text.String(content)))
	built := tx.Snapshot()
	defer built.Close()
	want := must(built.Corpus(""))
	if !slices.Equal(vocabulary(got), vocabulary(want)) || got.Size() != want.Size() || got.Sentences() != want.Sentences() {
		t.Fatalf("the vocabulary is %q, want %q", vocabulary(got), vocabulary(want))
	}
	for order := 1; order <= got.Order(); order++ {
		if got.Stats(order) != want.Stats(order) || !slices.Equal(models.Discounts(got, order), models.Discounts(want, order)) {
			t.Fatalf("order %d has statistics %v, want %v", order, got.Stats(order), want.Stats(order))
		}
		if a, b := must(must(models.KN(got, order)).Score(ctx, test)), must(must(models.KN(want, order)).Score(ctx, test)); a != b {
			t.Fatalf("order %d scores %+v, want %+v", order, a, b)
		}
	}
}

func vocabulary(c *store.Corpus) (words []string) {
	ok(c.EachWord("", func(word []byte, _ uint32) bool { words = append(words, string(word)); return true }))
	return words
}
