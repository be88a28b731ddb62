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
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// tally is the plain reference for a corpus of count tables.
type tally map[string]uint64

func (t tally) add(o tally, sign int) {
	for ngram, n := range o {
		if t[ngram] += n * uint64(sign); t[ngram] == 0 {
			delete(t, ngram)
		}
	}
}

func (t tally) String() string {
	var lines []string
	for ngram, n := range t {
		lines = append(lines, fmt.Sprintf("%s\t%d\n", ngram, n))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func tallyText(content string, order int) tally {
	t := tally(countByHand(content, order))
	t["<s>"] = t["</s>"]
	return t
}

// randomRows draws n-grams that have nothing to do with their parts, from words
// that start each other and hold bytes on both sides of a tab and a space.
func randomRows(rng *rand.Rand, rows, longest, words int) tally {
	t := tally{}
	for range rows {
		ngram := make([]string, 1+rng.IntN(longest))
		for i := range ngram {
			n := rng.IntN(1 + rng.IntN(words))
			ngram[i] = fmt.Sprint("w", n/6, []string{"", "\x01", "\x10", "!", "\u00a0é", "-longer-than-a-key"}[n%6])
			if rng.IntN(12) == 0 {
				ngram[i] = []string{"</s>", "<unk>"}[rng.IntN(2)]
			}
		}
		if rng.IntN(6) == 0 {
			ngram[0] = "<s>"
		}
		t[strings.Join(ngram, " ")] += 1 + rng.Uint64N(1<<(2+19*rng.IntN(3)))
	}
	return t
}

func counts(t testing.TB, content string) text.Source {
	source := file(t, "counts.txt", content)
	source.Format = "counts"
	return source
}

func exported(c *store.Corpus) string {
	var out bytes.Buffer
	ok(c.WriteCounts(context.Background(), &out))
	return out.String()
}

// checkTally holds all that a corpus says of itself to the reference.
func checkTally(t *testing.T, db *store.DB, name string, want tally) {
	t.Helper()
	s := must(db.Snapshot())
	defer s.Close()
	ok(s.Check(t.Context()))
	c := must(s.Corpus(name))
	if got := exported(c); got != want.String() {
		t.Fatalf("the export is\n%.2000s\nwant\n%.2000s", got, want)
	}
	var tokens uint64
	words, ngrams := map[string]bool{"<s>": true, "</s>": true, "<unk>": true}, [17]int64{1: 3}
	for ngram, n := range want {
		parts := strings.Split(ngram, " ")
		if got := must(c.CountTokens(parts)); got != n {
			t.Fatalf("%q has the count %d, want %d", ngram, got, n)
		}
		for _, word := range parts {
			words[word] = true
		}
		if len(parts) > 1 || ngram[0] != '<' {
			ngrams[len(parts)]++
		}
		if len(parts) == 1 && ngram != "<s>" {
			tokens += n
		}
	}
	got := []int64{int64(c.Size()), c.Sentences(), c.Tokens(), c.Words()}
	if totals := []int64{int64(len(words) - 1), int64(want["<s>"]), int64(tokens), int64(tokens - want["</s>"])}; !slices.Equal(got, totals) {
		t.Fatalf("size, sentences, tokens and words are %v, want %v", got, totals)
	}
	for order := 1; order < len(ngrams); order++ {
		if c.NGrams(order) != ngrams[order] {
			t.Fatalf("order %d has %d n-grams, want %d", order, c.NGrams(order), ngrams[order])
		}
	}
}

func TestShardsAndTextAgainstAMap(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		rng, db, want := rand.New(rand.NewPCG(seed, 1)), newStore(t), tally{}
		if seed%2 == 0 {
			db.Shrink(512, 1<<20)
		}
		type shard struct {
			text.Source
			tally
		}
		var in []shard
		order, words, open := 1, 4<<rng.IntN(9), true
		for step := range 9 {
			var s shard
			switch choice := rng.IntN(7); {
			case choice < 3 && len(in) > 0:
				i := rng.IntN(len(in))
				must(db.Remove(t.Context(), store.Update{}, in[i].Source))
				want.add(in[i].tally, -1)
				in = slices.Delete(in, i, i+1)
				checkTally(t, db, "", want)
				continue
			case choice == 3 && step > 0:
				content := randomText(rng, 1+rng.IntN(30), words)
				order, open = must(snapshot(t, db).Corpus("")).Order(), false
				s = shard{text.String(content), tallyText(content, order)}
			default:
				if open {
					order = min(16, order+rng.IntN(2+2*int(seed)))
				}
				s.tally = randomRows(rng, 1<<rng.IntN(10), order, words)
				lines := strings.SplitAfter(s.String(), "\n")
				rng.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
				s.Source = counts(t, strings.Join(lines, ""))
			}
			must(db.Add(t.Context(), store.Update{}, s.Source))
			want.add(s.tally, 1)
			in = append(in, s)
			checkTally(t, db, "", want)
		}
	}
}

func TestExportPastTheMemoryBudgetImportsBack(t *testing.T) {
	t.Parallel()
	db := open(t, filepath.Join(t.TempDir(), "db"), store.Options{Memory: store.MinMemory})
	content := randomText(rand.New(rand.NewPCG(2, 3)), 20_000, 5_000)
	must(db.Add(t.Context(), store.Update{Corpus: "text"}, text.String(content)))
	derived := must(snapshot(t, db).Corpus("text"))
	table := exported(derived)
	if table != tallyText(content, 5).String() {
		t.Fatal("the export differs from a count by hand")
	}
	must(db.Add(t.Context(), store.Update{Corpus: "table"}, counts(t, table)))
	listed := must(snapshot(t, db).Corpus("table"))
	if exported(listed) != table {
		t.Error("the export of the import differs")
	}
	for order := 1; order <= 5; order++ {
		if listed.Stats(order) != derived.Stats(order) || listed.NGrams(order) != derived.NGrams(order) {
			t.Errorf("order %d has the statistics %v, want %v", order, listed.Stats(order), derived.Stats(order))
		}
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestExportFailures(t *testing.T) {
	db := newStore(t)
	must(db.Add(t.Context(), store.Update{}, text.String(randomText(rand.New(rand.NewPCG(1, 1)), 5000, 500))))
	if err := must(snapshot(t, db).Corpus("")).WriteCounts(t.Context(), failingWriter{}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a failed write gives %v", err)
	}
	must(db.Add(t.Context(), store.Update{}, file(t, "a.conllu", "1\t10 000\t_\t_\t_\t_\t_\t_\t_\t_\n")))
	var out bytes.Buffer
	if err := must(snapshot(t, db).Corpus("")).WriteCounts(t.Context(), &out); !strings.Contains(fmt.Sprint(err), `"10 000"`) || out.Len() > 0 {
		t.Errorf("a token with a space gives %v and %d bytes", err, out.Len())
	}
}

func TestMergeOfTextAndTables(t *testing.T) {
	db, rng := newStore(t), rand.New(rand.NewPCG(4, 5))
	content, long, short := randomText(rng, 50, 30), randomRows(rng, 300, 4, 900), randomRows(rng, 300, 2, 90)
	add := func(name string, order int, source text.Source) {
		must(db.Add(t.Context(), store.Update{Corpus: name, Settings: store.Settings{Order: order}}, source))
	}
	merge := func(from, into string) error {
		return db.Update(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Merge(t.Context(), must(snapshot(t, db).Corpus(from)), into)
			return err
		})
	}
	add("text", 3, text.String(content))
	add("long", 0, counts(t, long.String()))
	add("short", 0, counts(t, short.String()))
	add("fixed", 2, counts(t, short.String()))

	ok(merge("short", "new"))
	ok(merge("long", "new"))
	both := maps.Clone(short)
	both.add(long, 1)
	checkTally(t, db, "new", both)

	ok(merge("long", "fixed"))
	maps.DeleteFunc(both, func(ngram string, _ uint64) bool { return strings.Count(ngram, " ") > 1 })
	checkTally(t, db, "fixed", both)

	ok(merge("text", "short"))
	short.add(tallyText(content, 2), 1)
	checkTally(t, db, "short", short)

	for _, c := range [][3]string{{"long", "text", `merge "text" into that`}, {"text", "long", "lower order"}} {
		if err := merge(c[0], c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("merging %s into %s gives %v", c[0], c[1], err)
		}
	}
}

func TestBadTablesChangeNothing(t *testing.T) {
	db := newStore(t)
	must(db.Add(t.Context(), store.Update{Corpus: "text"}, text.String("a b")))
	must(db.Add(t.Context(), store.Update{Corpus: "open"}, counts(t, "<s>\t1\na b\t2\n")))
	must(db.Add(t.Context(), store.Update{Corpus: "fixed", Settings: store.Settings{Order: 2}}, counts(t, "a b\t2\na b c\t1\n")))
	checkTally(t, db, "fixed", tally{"a b": 2})
	before := files(db.Dir())
	for _, c := range []struct {
		corpus, content string
		remove          bool
		want            string
	}{
		{"open", "a\t1\nb\n", false, "counts.txt, line 2: no count"},
		{"open", "3\na\t1\nb\t1\n", false, "counts.txt, line 3: the table ends after 2 rows"},
		{"open", "a\t9223372036854775807\nb\t1\n", false, "2^63"},
		{"open", "<s>\t9223372036854775807\n", false, "2^63"},
		{"fixed", "a b c\t1\n", false, "leave them out with --order 2"},
		{"text", "a\t1\n", false, "was counted from text"},
		{"new", "a\t0\n", false, "holds no rows"},
		{"open", "a b\t3\n", true, `"a b" would become -1`},
		{"open", "b\t1\n", true, `"b" would become -1`},
		{"open", "<s>\t2\n", true, `"<s>" would become -1`},
		{"open", "c\t1\n", true, `no n-gram has the word "c"`},
		{"open", "a a b\t1\n", true, "has 3-grams"},
	} {
		change := db.Add
		if c.remove {
			change = db.Remove
		}
		if _, err := change(t.Context(), store.Update{Corpus: c.corpus}, counts(t, c.content)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q gives %v, want %s", c.content, err, c.want)
		}
	}
	if !maps.Equal(before, files(db.Dir())) {
		t.Error("the store changed")
	}
}

func TestImportedWordsKeepTheirBytes(t *testing.T) {
	var notices []string
	db := open(t, filepath.Join(t.TempDir(), "db"), store.Options{Notice: func(s string) { notices = append(notices, s) }})
	u := store.Update{Settings: store.Settings{Rules: text.Rules{Tokens: text.Words, Lowercase: true}}}
	must(db.Add(t.Context(), u, counts(t, "Cafe\u0301,\t2\n</s> <s>\t4\n")))
	must(db.Add(t.Context(), store.Update{}, text.String("Tea,")))
	checkTally(t, db, "", tally{"Cafe\u0301,": 2, "<s>": 1, "tea": 1, ",": 1, "</s>": 1})
	if len(notices) != 1 || !strings.HasSuffix(notices[0], "<s> follows a word: 1") {
		t.Errorf("the notices are %q", notices)
	}
}

func TestOnceTellsYearsApart(t *testing.T) {
	db, source := newStore(t), file(t, "books", "tea\t1900,1,1\t1950,10,1\t2000,100,1\n")
	source.Format = "google-books"
	for _, years := range []text.Years{{First: 1900, Last: 1900}, {First: 1901, Last: 1950}, {First: 1900, Last: 1900}} {
		source.Years = years
		must(db.Add(t.Context(), store.Update{Once: true}, source))
	}
	checkTally(t, db, "", tally{"tea": 11})
}

func TestTongramsSamples(t *testing.T) {
	data := os.Getenv("GRAMDB_DATA")
	if data == "" {
		data = filepath.Join("..", "..", "shared", "data")
	}
	paths := must(filepath.Glob(filepath.Join(data, "samples", "tongrams-*")))
	if len(paths) == 0 {
		t.Skip("the tongrams samples are not in", data)
	}
	db := newStore(t)
	for _, path := range paths {
		source := text.File(path)
		source.Format = "counts"
		must(db.Add(t.Context(), store.Update{}, source))
	}
	c := must(snapshot(t, db).Corpus(""))
	got := []int64{c.NGrams(1) - 3, c.NGrams(2), c.NGrams(3), int64(count(t, db, "the")), int64(count(t, db, "the function is"))}
	if want := []int64{8761, 38900, 61516, 3681, 22}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	ok(c.Snapshot().Check(t.Context()))
}
