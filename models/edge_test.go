package models_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/search"
	"github.com/gramdb/gramdb/store/text"
)

// The pages are mapped memory, so the alternative to an error is a crash.
func TestClosingDuringCallsGivesErrors(t *testing.T) {
	dir, content := t.TempDir(), strings.Repeat("a b c d\nb a d c e\nc a\n", 2000)
	db := must(store.Open(dir, store.Options{Create: true}))
	must(db.Add(ctx, store.Update{}, text.String(content)))
	check(db.Close())
	for range 30 {
		db := must(store.Open(dir, store.Options{}))
		snapshot := must(db.Snapshot())
		corpus, m := must(snapshot.Corpus("")), must(models.Build(snapshot, models.Spec{Kind: "katz"}))
		var started, ended sync.WaitGroup
		for _, call := range []func() error{
			func() error { _, err := m.Score(ctx, content); return err },
			func() error { _, _, err := m.Step(models.Start(), 5); return err },
			func() error { _, _, err := m.Backoff(ctx, "c", "a b"); return err },
			func() error { _, _, err := m.Entropy(ctx, "a b"); return err },
			func() error { _, err := corpus.Count("a b"); return err },
			func() (err error) {
				for _, err = range search.Find(ctx, corpus, "* a *", search.Options{}) {
				}
				return err
			},
		} {
			started.Add(1)
			ended.Go(func() {
				err := call()
				for started.Done(); err == nil; {
					err = call()
				}
				if !errors.Is(err, store.ErrClosed) {
					t.Errorf("got %v, want ErrClosed", err)
				}
			})
		}
		started.Wait()
		snapshot.Close()
		check(db.Close())
		ended.Wait()
	}
}

func TestWeightedTextCountsAsOftenAsItSays(t *testing.T) {
	m, done := pets()
	defer done()
	list := text.String("the cat sat\t3\na fox\t2\n")
	list.Format = "weighted"
	got, want := must(m.Perplexity(ctx, list)), must(m.Score(ctx, strings.Repeat("the cat sat\n", 3)+strings.Repeat("a fox\n", 2)))
	if gap := got.Log10 - want.Log10; got.Tokens != want.Tokens || got.OOV != 2 || got.Sentences != 5 || gap*gap > 1e-20 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAnEmptyPartGivesUpItsWeight(t *testing.T) {
	db := must(store.Open(t.TempDir(), store.Options{Create: true}))
	defer db.Close()
	must(db.Add(ctx, store.Update{}, text.String("a b\nb c")))
	tx := must(db.Begin(ctx))
	defer tx.Rollback()
	check(tx.Create(ctx, "typed", store.Settings{}))
	snapshot := tx.Snapshot()
	defer snapshot.Close()
	full := models.Spec{Kind: "kn", Corpus: "main"}
	want := must(must(models.Build(snapshot, full)).Score(ctx, "a c d"))
	for _, kind := range []string{"kn", "wb", "katz", "addk", "mle", "jm", "absolute"} {
		empty := models.Spec{Kind: kind, Corpus: "typed"}
		check(models.Save(ctx, tx, "later", empty))
		if got := must(must(models.Build(snapshot, models.Spec{Kind: "mix", Parts: []models.Spec{empty, full}})).Score(ctx, "a c d")); got != want {
			t.Errorf("with an empty %s, got %+v, want %+v", kind, got, want)
		}
		if _, err := models.Build(snapshot, models.Spec{Kind: "mix", Parts: []models.Spec{empty, empty}}); err == nil {
			t.Errorf("built a mixture of nothing but an empty %s", kind)
		}
	}
}
