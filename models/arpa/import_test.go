package arpa_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"golang.org/x/text/encoding/unicode"
)

var oddWords = strings.Fields(`a b <unk> c -1.5 \end\ twelve_bytes thirteen_byte 8__bytes a_word_too_long_for_any_slot é`)

// randomModel is not normalised, and lists n-grams without their parts.
func (w *world) randomModel(order, rows int) *plain {
	p := newPlain(order)
	put := func(words ...string) {
		g := strings.Join(words, " ")
		p.probs[g] = []float32{-99, 0, -20 * w.Float32(), -w.Float32() / 1e4, -3 * w.Float32()}[min(4, w.IntN(20))]
		if len(words) < order && w.IntN(4) > 0 {
			p.backoffs[g] = []float32{-99, 0, w.Float32(), -w.Float32(), -0.25}[min(4, w.IntN(12))]
		}
	}
	for _, word := range append([]string{"<s>", "</s>"}, oddWords...) {
		put(word)
	}
	for i := 0; i < rows && order > 1; i++ {
		words := w.sentence(2+w.IntN(order-1), oddWords)
		if w.IntN(5) == 0 {
			words[0] = "<s>"
		}
		if w.IntN(5) == 0 {
			words[len(words)-1] = "</s>"
		}
		put(words...)
	}
	return p
}

func TestImportedModelsScoreAsTheFormatSays(t *testing.T) {
	for seed, order := range []int{1, 2, 3, 4, 5, 7, 16} {
		w := newWorld(t, seed)
		want := w.randomModel(order, []int{4000, 60}[seed%2])
		m := w.load("m", want.file(w.Rand))
		check(w.snapshot().Check(ctx))

		var tokens []string
		for listed := want.contexts(); len(tokens) < 5000; { // enough to be grouped
			opening := listed[w.IntN(len(listed))]
			tokens = slices.Concat(tokens, []string{"<s>"}, opening, w.sentence(w.IntN(6), oddWords), []string{"</s>"})
		}
		ids, batch := must(m.IDs(tokens...)), make([]models.Prediction, len(tokens))
		check(m.Predict(ctx, ids, batch))
		var history []string
		var state models.State
		for i, word := range tokens {
			if word == "<s>" {
				history, state = []string{word}, models.Start()
				continue
			}
			p, found := want.prob(history, word)
			stepped, next, err := m.Step(state, ids[i])
			if check(err); !near(batch[i].Prob, p, 1e-12) || int(batch[i].Order) != found || stepped != batch[i] {
				t.Fatalf("order %d: %q after %q is %v in a batch and %v by steps; want %v at order %d", order, word, history, batch[i], stepped, p, found)
			}
			if i < 300 {
				checkQueries(t, m, want, history, word)
			}
			history, state = append(history, word), next
		}

		again := readStrictly(t, export(m, arpa.Pruning{}))
		for g, log := range want.probs {
			if g != "<s>" && again.probs[g] != log || again.backoffs[g] != want.backoffs[g] {
				t.Fatalf("order %d: %q went in as %v, %v and came out as %v, %v", order, g, log, want.backoffs[g], again.probs[g], again.backoffs[g])
			}
		}
		for range 2000 {
			words := w.sentence(order, oddWords)
			got, found := again.prob(words[1:], words[0])
			// Positive backoffs can take a word above 1, which no row may say.
			p, _ := want.prob(words[1:], words[0])
			if backedOff, _ := want.prob(words[len(words)+1-found:], words[0]); backedOff > 1 {
				p /= backedOff
			}
			if !near(got, p, 1e-5) {
				t.Fatalf("order %d: the n-grams that export filled in changed %q from %v to %v", order, words, p, got)
			}
		}
	}
}

func checkQueries(t *testing.T, m *models.Model, want *plain, history []string, word string) {
	context := strings.Join(history, " ")
	_, path, err := m.Backoff(ctx, word, context)
	check(err)
	p, found := want.prob(history, word)
	if last := path[len(path)-1]; !near(path[0].Prob, p, 1e-12) || last.Weight != 0 || last.Order != found {
		t.Fatalf("the path of %q after %q is %+v; want %v from order %d", word, context, path, p, found)
	}
	offered, previous := 0, math.Inf(1)
	for c, err := range m.Next(ctx, context, "") {
		check(err)
		if p, found := want.prob(history, c.Word); !near(c.Prob, p, 1e-12) || int(c.Order) != found || c.Prob > previous {
			t.Fatalf("after %q comes %+v; want %v at order %d", context, c, p, found)
		}
		offered, previous = offered+1, c.Prob
	}
	for _, word := range want.words() {
		if p, _ := want.prob(history, word); p > 0 && word != "<unk>" {
			offered--
		}
	}
	if offered != 0 {
		t.Fatalf("after %q, %d words too many are offered", context, offered)
	}
}

const small = `\data\
ngram 1=5
ngram 2=3
ngram 3=1

\1-grams:
-1	<unk>	0
-99	<s>	-0.5
-0.7	</s>	0
-0.4	tea	-0.25
-0.6	café	0.125

\2-grams:
-0.1	<s> tea	-0.75
-0.2	tea café	0
-0.3	tea <unk>	0

\3-grams:
-0.05	<s> tea café

\end\
`

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(small) }

func TestDialectsGiveTheSameModel(t *testing.T) {
	w := newWorld(t, 0)
	want := export(w.load("m", small), arpa.Pruning{})
	for name, file := range map[string]string{
		"CRLF":             edit("\n", "\r\n"),
		"CR":               edit("\n", "\r"),
		"byte-order mark":  "\ufeff" + small,
		"UTF-16":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(small)),
		"spaces":           edit("\t", "   "),
		"tabs":             edit(" ", "\t"),
		"padding":          edit("\n", " \t\n  ", "=", " =    ", "ngram", "ngram  "),
		"no blank lines":   strings.TrimSpace(edit("\n\n", "\n")),
		"more blank lines": edit("\n", "\n\n"),
		"no zero backoffs": edit("\t0\n", "\n"),
		"other numbers":    edit("-0.25", "-2.5E-001", "-0.5\n", "-.5000000000000000000000\n", "0.125", "+0.125", "-99", "-inf"),
		"decoys":           "made by: \\data\\\nngram 1=nr\n\\1-grams:\np w\n\\end\\\n" + small,
		"<UNK>":            edit("<unk>", "<UNK>"),
		"<s> predicted":    edit("2=3", "2=4", "\\2-grams:", "\\2-grams:\n-1 </s> <s> -1"),
		"backoff at top":   edit("<s> tea café", "<s> tea café\t0"),
		"empty order":      edit("3=1", "3=1\nngram 4=0", "\\end", "\\4-grams:\n\\end"),
		"no empty section": edit("3=1", "3=1\nngram 4=0"),
	} {
		if got := export(w.load("m", file), arpa.Pruning{}); got != want {
			t.Errorf("with %s, got\n%s", name, got)
		}
	}
	m := w.load("m", "\\data\\\nngram 1=1\n\\1-grams:\n0 a\n\\end\\")
	if total := must(m.Score(ctx, "a b")); !near(-total.Log10, 200, 1e-12) || total.OOV != 1 {
		t.Errorf("without <unk> and </s>, got %+v", total)
	}
	m = w.load("m", edit("café", "<UNK>"))
	if capital, unknown := prob(m, nil, "<UNK>"), prob(m, nil, "<unk>"); !near(capital, power(-0.6), 1e-12) || !near(unknown, 0.1, 1e-12) {
		t.Errorf("beside <unk> at %v, <UNK> has %v", unknown, capital)
	}
}

func TestBadFilesNameTheirLineAndChangeNothing(t *testing.T) {
	w := newWorld(t, 1)
	w.load("m", small)
	before := w.snapshot()
	refused := func(file, want string) {
		t.Helper()
		_, err := arpa.Import(ctx, w.db, store.ModelImport{Name: "m", Replace: true}, source(file))
		got := fmt.Sprint(err)
		if fault, ok := errors.AsType[*text.LineError](err); ok {
			got = fmt.Sprintf("line %d: %v", fault.Line, fault.Err)
		}
		if !strings.Contains(got, want) || !before.Current() {
			t.Errorf("got %.200q; want %q and no change", got, want)
		}
	}
	for want, file := range map[string]string{
		`line 1: no line says \data\`:              "",
		"line 1: this is IRSTLM's iARPA":           "iARPA\n" + small,
		"line 1: this is IRSTLM's qARPA":           "qARPA 3 256 256 256\n" + small,
		"line 1: this is one of KenLM's binary":    "mmap lm http://kheafield.com/code format version 5\n\x00",
		"line 1: the line is over 2 MiB":           strings.Repeat("x", 3<<20),
		`line 3: expected "ngram 2="`:              edit("2=3", "2=many"),
		"line 6: the header says that there":       edit("1=5", "1=0", "1-grams", "2-grams"),
		"line 18: the 2-grams end after 3 rows":    edit("2=3", "2=4"),
		`line 13: expected \2-grams:`:              edit("\\2-", "\\3-"),
		"line 11: the 1-gram \"tea\" is listed":    edit("\tcafé", "\ttea"),
		"line 11: the word \"caf\\xe9\" is not":    edit("é", "\xe9"),
		"line 11: the word \"cafxxx":               edit("é", strings.Repeat("x", 64<<10)),
		"line 10: the line has a NUL":              edit("\ttea\t", "\tt\x00a\t"),
		"line 15: a row must begin":                edit("-0.2\t", "-0,2\t"),
		"line 14: a row must begin":                edit("-0.1\t", "nan\t"),
		"line 15: the log10 probability 0.2 is":    edit("-0.2\t", "0.2\t"),
		"line 14: after 2 words":                   edit("-0.75", "inf"),
		"line 16: the word \"milk\" is not among":  edit("tea <unk>", "tea milk"),
		"line 19: a row of the 3-grams":            edit("<s> tea café", "<s> tea"),
		`the 2-gram "tea café" is listed twice`:    edit("tea <unk>", "tea café"),
		"memory budget is too small for about 500": edit("1=5", "1=5000000"),
	} {
		refused(file, want)
	}
	tall := "\\data\\\n"
	for order := range 17 {
		tall += fmt.Sprintf("ngram %d=1\n", order+1)
	}
	refused(tall, "line 18: the order is above 16")
	for end := len(`\data\`); end < len(small)-1; end++ {
		refused(small[:end], fmt.Sprintf("line %d:", 1+strings.Count(small[:end-1], "\n")))
	}

	// These rows are in different pieces, and are sorted into different runs.
	var large strings.Builder
	const n = 400
	fmt.Fprintf(&large, "\\data\\\nngram 1=%d\nngram 2=%d\n\\1-grams:\n", n, n*n+1)
	for i := range n {
		fmt.Fprintf(&large, "-1 w%d\n", i)
	}
	large.WriteString("\\2-grams:\n")
	for i := range n * n {
		fmt.Fprintf(&large, "-1 w%d w%d\r\n", i/n, i%n)
	}
	refused(large.String()+"-1 w0 w7\n\\end\\", `the 2-gram "w0 w7" is listed twice`)
	refused(large.String()+"-1 w0 x\n\\end\\", fmt.Sprintf("line %d: the word", n*n+n+6))

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := arpa.Import(cancelled, w.db, store.ModelImport{Name: "n"}, source(small)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled import gave %v", err)
	}
}

func TestAnImportedModelIsKeptLikeAnyOther(t *testing.T) {
	w := newWorld(t, 2)
	w.add("main", 2, "tea and cake")
	try := func(into store.ModelImport, file string) string {
		into.Name = cmp.Or(into.Name, "m")
		return fmt.Sprint(arpa.Import(ctx, w.db, into, source(file)))
	}
	update := func(change func(*store.Tx) error) string { return fmt.Sprint(w.db.Update(ctx, change)) }
	save := func(name string, spec models.Spec) string {
		return update(func(tx *store.Tx) error { return models.Save(ctx, tx, name, spec) })
	}
	drop := func(name string) string {
		return update(func(tx *store.Tx) error { return tx.DropArtefact(ctx, name) })
	}
	expect := func(got, want string) {
		t.Helper()
		if check(w.snapshot().Check(ctx)); !strings.Contains(got, want) {
			t.Errorf("got %q; want %q", got, want)
		}
	}
	other := edit("-0.4\t", "-0.5\t")
	expect(try(store.ModelImport{Once: true}, other), "[5 3 1] <nil>")
	expect(try(store.ModelImport{Once: true}, other), "[] <nil>")
	expect(try(store.ModelImport{Once: true, Replace: true}, other), "[] <nil>")
	expect(try(store.ModelImport{Once: true}, small), "already a model")
	expect(try(store.ModelImport{}, other), "already a model")
	expect(try(store.ModelImport{Name: "main"}, small), "name of a corpus")
	expect(save("m", models.Spec{Kind: "kn"}), "imported model")
	expect(save("alias", models.Named("m")), "<nil>")
	expect(try(store.ModelImport{Replace: true}, small), "[5 3 1] <nil>")
	expect(drop("m"), `"alias" uses it`)

	var backup bytes.Buffer
	check(w.snapshot().Backup(ctx, &backup))
	restored := newWorld(t, 0)
	check(restored.db.Restore(ctx, &backup))
	if got := prob(restored.build(models.Named("alias")), nil, "tea"); !near(got, power(-0.4), 1e-12) {
		t.Errorf("after a restore, tea has %v", got)
	}

	expect(drop("alias")+drop("m"), "<nil><nil>")
	var history []string
	check(w.snapshot().History(func(e store.Event) error {
		history = append(history, fmt.Sprintln(e.Action, e.Corpus, e.Source, e.Bytes, e.Hash))
		return nil
	}))
	expect(fmt.Sprint(len(history), history[3:]), fmt.Sprintf("6 [import m m.arpa %d %x\n drop alias  0 \n drop m", len(small), sha256.Sum256([]byte(small))))
}

func FuzzImport(f *testing.F) {
	f.Add(small)
	f.Add(edit("\n", "\r", "<unk>", "<UNK>", "3=1", "3=1\nngram 4=0"))
	w := newWorld(f, 0)
	f.Fuzz(func(t *testing.T, file string) {
		if _, err := arpa.Import(ctx, w.db, store.ModelImport{Name: "m", Replace: true}, source(file)); err != nil {
			if !strings.Contains(err.Error(), "m.arpa") {
				t.Fatalf("%q does not name the file", err)
			}
			return
		}
		s := must(w.db.Snapshot())
		defer s.Close()
		check(s.Check(ctx))
		var out strings.Builder
		if _, err := arpa.Export(ctx, &out, must(models.Build(s, models.Named("m"))), arpa.Pruning{}); err == nil {
			readStrictly(t, out.String())
		} else if !strings.Contains(err.Error(), "white space") {
			t.Fatal(err)
		}
	})
}
