package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func failure[T any](_ T, err error) error { return err }

func TestFailedUpdatesChangeNothing(t *testing.T) {
	ctx, db, none := t.Context(), newStore(t), store.Update{}
	wantError(t, failure(db.Add(ctx, none, file(t, "blank.txt", "\n \n"))), "blank.txt holds no words")
	wantError(t, failure(db.Add(ctx, store.Update{Settings: store.Settings{Order: 17}}, text.String("a"))), "1 to 16")
	if _, err := os.Stat(db.Dir()); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("a failed first add left a folder: %v", err)
	}

	must(db.Add(ctx, none, text.String("a b c\nb a")))
	before := files(db.Dir())
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wantError(t, failure(db.Remove(ctx, none, text.String("b a\na c"))), `the count of "`, `a c`, "become -1")
	wantError(t, failure(db.Remove(ctx, none, text.String("a zebra"))), `"zebra"`)
	wantError(t, failure(db.Remove(ctx, store.Update{Corpus: "news"}, text.String("a"))), `no corpus named "news"`, "main")
	wantError(t, failure(db.Add(ctx, none, text.String("fine"), file(t, "bad.txt", "ok\n\xff\n"))), "bad.txt", "2")
	wantError(t, failure(db.Add(ctx, store.Update{Settings: store.Settings{Order: 3}}, text.String("a"))), "order=5", "order=3")
	wantError(t, failure(db.Add(ctx, none, weighted("a b c d\n", 1<<61))), "2^63")
	wantError(t, failure(db.Add(cancelled, none, text.String("a"))), "canceled")
	wantError(t, db.Update(ctx, func(tx *store.Tx) error {
		must(tx.Add(ctx, none, text.String("never seen")))
		return tx.Create(ctx, "main", store.Settings{})
	}), "taken")
	if !maps.Equal(before, files(db.Dir())) {
		t.Error("the store's files changed")
	}
}

func TestHistoryLetsJobsBeRetried(t *testing.T) {
	var notices []string
	ctx, once := t.Context(), store.Update{Once: true}
	db := open(t, t.TempDir(), store.Options{Notice: func(s string) { notices = append(notices, s) }})
	day, copied, other := file(t, "day.txt", "a b\n"), file(t, "copy.txt", "a b\n"), file(t, "other.txt", "c\n")
	expect := func(want uint64, skipped int) {
		t.Helper()
		if got := count(t, db, "a b"); got != want || len(notices) != skipped {
			t.Fatalf("the count is %d with notices %q, want %d with %d", got, notices, want, skipped)
		}
		notices = nil
	}
	must(db.Add(ctx, once, day, copied))
	expect(1, 1)
	must(db.Add(ctx, once, other, day))
	expect(1, 1)
	must(db.Add(ctx, store.Update{}, text.String("a b")))
	must(db.Remove(ctx, once, copied))
	expect(1, 0)
	must(db.Remove(ctx, once, day))
	expect(1, 1)
	wantError(t, failure(db.Remove(ctx, store.Update{}, day)), "already removed", "--force")
	must(db.Remove(ctx, store.Update{Force: true}, day))
	expect(0, 0)
	must(db.Add(ctx, once, day))
	expect(1, 0)

	var history []string
	ok(snapshot(t, db).History(func(e store.Event) error {
		history = append(history, fmt.Sprint(e.Batch, " ", e.Action, " ", filepath.Base(e.Source), " ", e.Tokens, " ", len(e.Hash)))
		return nil
	}))
	want := []string{"1 add day.txt 3 64", "2 add other.txt 2 64", "3 add text 3 0", "4 remove copy.txt 3 64", "5 remove day.txt 3 64", "6 add day.txt 3 64"}
	if !slices.Equal(history, want) {
		t.Errorf("the history is %q, want %q", history, want)
	}

	// A merged corpus brings its files along, and a dropped one forgets them.
	from := must(snapshot(t, db).Corpus(""))
	ok(db.Update(ctx, func(tx *store.Tx) error {
		must(tx.Merge(ctx, from, "both"))
		return tx.Drop(ctx, "main")
	}))
	must(db.Add(ctx, once, day))
	expect(1, 1)
	must(db.Add(ctx, store.Update{Corpus: "main", Once: true}, day))
	expect(1, 0)
	ok(snapshot(t, db).Check(ctx))
}

func TestRemovedTextLeavesNoTrace(t *testing.T) {
	ctx, db := t.Context(), newStore(t)
	const secret = "hunter2-0f3a9c"
	must(db.Add(ctx, store.Update{}, text.String(randomText(rand.New(rand.NewPCG(1, 1)), 2000, 500)+"w1 "+secret)))
	holds := func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(files(db.Dir()))), func(s string) bool { return strings.Contains(s, secret) })
	}
	if !holds() {
		t.Fatal("the test cannot see the secret in the first place")
	}
	must(db.Remove(ctx, store.Update{}, text.String("w1 "+secret)))
	if slices.Contains(vocabulary(must(snapshot(t, db).Corpus(""))), secret) {
		t.Error("the secret is still in the vocabulary")
	}
	if ok(db.Compact(ctx)); holds() {
		t.Error("a file still holds the secret")
	}
}

func TestModelsStayNormalisedAfterRemovingTextNeverAdded(t *testing.T) {
	ctx, db := t.Context(), newStore(t)
	must(db.Add(ctx, store.Update{Settings: store.Settings{Order: 2}}, text.String("a b a b a")))
	must(db.Remove(ctx, store.Update{}, text.String("a"))) // leaves a cycle, and no sentence
	s := snapshot(t, db)
	ok(s.Check(ctx))
	m := must(models.KN(must(s.Corpus("")), 0))
	for _, context := range []string{"", "<s>", "a", "b"} {
		sum := 0.0
		for _, word := range []string{"a", "b", "</s>", "<unk>"} {
			sum += must(m.Prob(ctx, word, context)).Prob
		}
		if sum < 1-1e-12 || sum > 1+1e-12 {
			t.Errorf("after %q, the probabilities sum to %v", context, sum)
		}
	}
}

func TestReadersSeeWholeUpdates(t *testing.T) {
	ctx, db := t.Context(), newStore(t)
	must(db.Add(ctx, store.Update{}, text.String("left\nright")))
	first := snapshot(t, db)
	var writers, readers sync.WaitGroup
	for range 2 {
		writer := open(t, db.Dir(), store.Options{})
		writers.Go(func() {
			for range 10 {
				ok(writer.Update(ctx, func(tx *store.Tx) error {
					must(tx.Add(ctx, store.Update{}, text.String("left")))
					return failure(tx.Add(ctx, store.Update{}, text.String("right")))
				}))
			}
		})
		readers.Go(func() {
			for left := uint64(0); left < 21; {
				s := must(db.Snapshot())
				c := must(s.Corpus(""))
				if left = must(c.Count("left")); left != must(c.Count("right")) {
					t.Error("saw half a transaction")
				}
				s.Close()
			}
		})
	}
	writers.Wait()
	readers.Wait()
	old := must(first.Corpus(""))
	if n := must(old.Count("left")); n != 1 || first.Current() {
		t.Errorf("an old snapshot has the count %d, and Current is %t", n, first.Current())
	}
	first.Close()
	if err := failure(old.Count("<unk>")); !errors.Is(err, store.ErrClosed) {
		t.Errorf("a closed snapshot gave %v", err)
	}
}

func TestTooSmallABudgetNamesOneThatWorks(t *testing.T) {
	var words strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&words, "word%d%c", i, " \n"[i%10/9])
	}
	dir := filepath.Join(t.TempDir(), "db")
	_, err := open(t, dir, store.Options{Memory: store.MinMemory}).Add(t.Context(), store.Update{}, text.String(words.String()))
	if !errors.Is(err, store.ErrMemory) {
		t.Fatalf("got %v", err)
	}
	need := must(strconv.ParseInt(regexp.MustCompile(`--memory (\d+)M`).FindStringSubmatch(err.Error())[1], 10, 64))
	if need > 64 {
		t.Errorf("it asks for %dM", need)
	}
	must(open(t, dir, store.Options{Memory: need << 20}).Add(t.Context(), store.Update{}, text.String(words.String())))
}

func TestArtefactsAndBackups(t *testing.T) {
	ctx, db := t.Context(), newStore(t)
	must(db.Add(ctx, store.Update{}, text.String("a b")))
	big := store.Artefact{Name: "big", Kind: "test", Uses: []string{"main"}, Data: bytes.Repeat([]byte("0123456"), 400_000)}
	ok(db.Update(ctx, func(tx *store.Tx) error {
		ok(tx.PutArtefact(ctx, store.Artefact{Name: "big", Data: []byte("replaced")}))
		ok(tx.PutArtefact(ctx, big))
		ok(tx.PutArtefact(ctx, store.Artefact{Name: "user", Uses: []string{"big"}}))
		wantError(t, tx.PutArtefact(ctx, store.Artefact{Name: "big", Uses: []string{"user"}}), "from itself")
		wantError(t, tx.PutArtefact(ctx, store.Artefact{Name: "main"}), "name of a corpus")
		wantError(t, tx.Create(ctx, "big", store.Settings{}), "name of a model")
		wantError(t, tx.Drop(ctx, "main"), `"big" uses it`)
		wantError(t, tx.DropArtefact(ctx, "big"), `"user" uses it`)
		return tx.DropArtefact(ctx, "user")
	}))

	var backup bytes.Buffer
	ok(snapshot(t, db).Backup(ctx, &backup))
	restored := newStore(t)
	ok(restored.Restore(ctx, &backup))
	s := snapshot(t, restored)
	if got := must(s.Artefact("big")); !bytes.Equal(got.Data, big.Data) || !slices.Equal(must(s.Artefacts()), []string{"big"}) || count(t, restored, "a b") != 1 {
		t.Error("the restored store differs")
	}
}

func TestArtefactsInHistory(t *testing.T) {
	ctx, db := t.Context(), newStore(t)
	ok(db.Update(ctx, func(tx *store.Tx) error {
		for _, data := range []string{"a", "undone", "a", "bb"} {
			ok(tx.PutArtefact(ctx, store.Artefact{Name: "m", Kind: "test", Data: []byte(data)}))
		}
		return nil
	}))
	ok(db.Update(ctx, func(tx *store.Tx) error {
		ok(tx.PutArtefact(ctx, store.Artefact{Name: "m", Kind: "test", Data: []byte("a")}))
		return tx.DropArtefact(ctx, "m")
	}))
	var got []string
	ok(snapshot(t, db).History(func(e store.Event) error {
		got = append(got, fmt.Sprintf("%d %s %s %s %d", e.Batch, e.Action, e.Corpus, e.Source, e.Bytes))
		return nil
	}))
	if want := []string{"1 save m test 1", "2 save m test 2", "3 save m test 1", "4 drop m  0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	ctx, db, rng := t.Context(), newStore(t), rand.New(rand.NewPCG(5, 5))
	content := randomText(rng, 1500, 300)
	must(db.Add(ctx, store.Update{}, text.String(content)))
	score := func() (total models.Total, checked, err error) {
		db, err := store.Open(db.Dir(), store.Options{})
		if err != nil {
			return total, err, err
		}
		defer db.Close()
		s, err := db.Snapshot()
		if err != nil {
			return total, err, err
		}
		defer s.Close()
		m, err := models.Build(s, models.Spec{Kind: "kn"})
		if err == nil {
			total, err = m.Score(ctx, content)
		}
		return total, s.Check(ctx), err
	}
	want, _, err := score()
	ok(err)
	for path, intact := range files(db.Dir()) {
		for i := 0; i < 20 && len(intact) > 0; i++ {
			damaged, at := []byte(intact), rng.IntN(len(intact))
			if damaged[at] ^= 1 << rng.IntN(8); i == 0 {
				damaged = damaged[:at]
			}
			ok(os.WriteFile(path, damaged, 0o666))
			if got, checked, err := score(); checked == nil || err == nil && got != want {
				t.Errorf("with byte %d of %s damaged, the check gave %v and the score %+v, %v", at, path, checked, got, err)
			}
		}
		ok(os.WriteFile(path, []byte(intact), 0o666))
	}
}
