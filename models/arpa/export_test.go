package arpa_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func kind(name, corpus string, order int) models.Spec {
	return models.Spec{Kind: name, Corpus: corpus, Options: map[string]any{"order": order}}
}

func mix(first float64, a, b models.Spec) models.Spec {
	return models.Spec{Kind: "mix", Parts: []models.Spec{a, b}, Weights: []float64{first, 1 - first}}
}

// count returns how often each n-gram of some lines occurs.
func count(order int, lines []string) map[string]uint64 {
	counts := map[string]uint64{}
	for _, line := range lines {
		words := strings.Fields("<s> " + line + " </s>")
		for i := range words {
			for n := 1; n <= min(order, len(words)-i); n++ {
				counts[strings.Join(words[i:i+n], " ")]++
			}
		}
	}
	return counts
}

// checkExport demands that the file is valid, that each listed n-gram has the
// model's probability, and that every context sums to 1.
func checkExport(t *testing.T, m *models.Model, pruning arpa.Pruning) *plain {
	t.Helper()
	file := readStrictly(t, export(m, pruning))
	for g, log := range file.probs {
		words := strings.Fields(g)
		if last := len(words) - 1; g != "<s>" && g != "<unk>" && !near(power(log), prob(m, words[:last], words[last]), 2e-6) {
			t.Fatalf("%v with %+v: %q has %v; want %v", m.Spec(), pruning, g, power(log), prob(m, words[:last], words[last]))
		}
	}
	words := file.words()
	for _, history := range file.contexts() {
		sum := 0.0
		for _, word := range words {
			p, _ := file.prob(history, word)
			sum += p
		}
		if !near(sum, 1, 1e-5) {
			t.Fatalf("%v with %+v: after %q the sum is %v", m.Spec(), pruning, history, sum)
		}
	}
	return file
}

func checkSameModel(t *testing.T, m *models.Model, file *plain) {
	t.Helper()
	words := file.words()
	for _, history := range file.contexts() {
		for _, word := range words {
			if got, _ := file.prob(history, word); !near(got, prob(m, history, word), 5e-6) {
				t.Fatalf("%v: %q after %q has %v; want %v", m.Spec(), word, history, got, prob(m, history, word))
			}
		}
	}
}

var prunings = []arpa.Pruning{
	{Counts: []uint64{0, 0, 1}},
	{Counts: []uint64{9, 9, 12}},
	{Counts: []uint64{1000}},
	{Entropy: 1e-3},
	{Entropy: 0.9},
	{Vocabulary: []string{"a", "c", "x", "unheard"}},
	{Vocabulary: []string{}},
	{Vocabulary: []string{"a", "b", "d"}, Entropy: 1e-4, Counts: []uint64{0, 1}},
}

func TestExportsAreExactAndNormalised(t *testing.T) {
	for seed, order := range []int{1, 2, 3, 5} {
		w := newWorld(t, seed)
		a, b := w.text(70, "a b c d e a_word_too_long_for_any_slot"), w.text(40, "x c <unk> a y")
		w.add("a", order, append(a, "soon gone")...)
		must(w.db.Remove(ctx, store.Update{Corpus: "a"}, text.String("soon gone")))
		w.add("b", order, b...)
		w.load("pruned", export(w.build(kind("kn", "b", order)), arpa.Pruning{Entropy: 1e-3}))

		// A table in which n-grams lack their contexts and suffixes.
		var table strings.Builder
		counts := count(order, a)
		for _, g := range slices.Sorted(maps.Keys(counts)) {
			if !strings.Contains(g, " ") || w.IntN(3) > 0 {
				fmt.Fprintf(&table, "%s\t%d\n", g, counts[g])
			}
		}
		rows := text.String(table.String())
		rows.Format = "counts"
		must(w.db.Add(ctx, store.Update{Corpus: "table"}, rows))

		lower := max(1, order-1)
		singles := []models.Spec{kind("kn", "a", lower), kind("addk", "a", 1), {Kind: "uniform", Corpus: "a"}, models.Named("pruned"), kind("wb", "table", order)}
		for _, name := range []string{"kn", "wb", "absolute", "jm", "katz", "mle"} {
			singles = append(singles, kind(name, "a", order), kind(name, "b", order))
		}
		for _, name := range []string{"kn", "absolute", "jm", "katz", "mle"} {
			// Some refuse a table with cut-offs.
			if _, err := models.Build(w.snapshot(), kind(name, "table", order)); err == nil {
				singles = append(singles, kind(name, "table", order))
			}
		}
		mixtures := []models.Spec{
			mix(0.3, kind("kn", "a", order), kind("katz", "a", lower)),
			mix(0.6, kind("kn", "a", lower), kind("wb", "b", order)),
			mix(0.5, kind("kn", "b", order), mix(0.2, models.Named("pruned"), kind("jm", "a", order))),
			mix(0.9, mix(0.5, kind("kn", "a", order), kind("mle", "a", order)), models.Named("pruned")),
		}
		for i, spec := range slices.Concat(singles, mixtures) {
			m := w.build(spec)
			if file := checkExport(t, m, arpa.Pruning{}); i < len(singles) {
				checkSameModel(t, m, file)
			}
			for _, pruning := range prunings {
				if pruning.Counts == nil || !strings.Contains(spec.String(), "pruned") {
					checkExport(t, m, pruning)
				}
			}
		}

		want := count(order, slices.Concat(a, b))
		if got := checkExport(t, w.build(mix(0.5, kind("kn", "a", order), kind("kn", "b", order))), arpa.Pruning{}); !slices.Equal(got.ngrams(), slices.Sorted(maps.Keys(want))) {
			t.Errorf("order %d: a mixture lists %d n-grams, but its corpora have %d", order, len(got.probs), len(want))
		}
	}
}

func TestPruningKeepsWhatItShould(t *testing.T) {
	w := newWorld(t, 1)
	lines := w.text(200, "a b c d e f g")
	w.add("main", 3, lines...)
	m, counts := w.build(kind("kn", "main", 3)), count(3, lines)
	full := checkExport(t, m, arpa.Pruning{})
	tokens := 0.0
	for _, word := range full.words() {
		tokens += float64(counts[word])
	}
	// worth is the rise in perplexity if one n-gram goes, summed word by word.
	worth := func(words []string) float64 {
		history, gone := words[:len(words)-1], words[len(words)-1]
		var unlisted []string
		var upper, lower, loss float64
		for _, word := range full.words() {
			if _, listed := full.probs[join(history, word)]; !listed || word == gone {
				unlisted, upper, lower = append(unlisted, word), upper+prob(m, history, word), lower+prob(m, history[1:], word)
			}
		}
		for _, word := range unlisted {
			p := prob(m, history, word)
			loss += p * math.Log(p/(upper/lower*prob(m, history[1:], word)))
		}
		return math.Expm1(loss * float64(counts[strings.Join(history, " ")]) / tokens)
	}
	for _, c := range []struct {
		arpa.Pruning
		keep func(words []string) bool
	}{
		{arpa.Pruning{Counts: []uint64{0, 2, 3}}, func(words []string) bool { return counts[strings.Join(words, " ")] > uint64(len(words)) }},
		{arpa.Pruning{Entropy: 3e-4}, func(words []string) bool { return worth(words) >= 3e-4 }},
		{arpa.Pruning{Vocabulary: strings.Fields("a b c d")}, func(words []string) bool { return !strings.ContainsAny(strings.Join(words, ""), "efg") }},
	} {
		want := map[string]bool{}
		for _, g := range full.ngrams() {
			if words := strings.Fields(g); len(words) == 1 && c.Vocabulary == nil || c.keep(words) {
				for part := range count(3, []string{g}) {
					want[part] = want[part] || strings.Contains(g, part)
				}
			}
		}
		maps.DeleteFunc(want, func(_ string, kept bool) bool { return !kept })
		got := checkExport(t, m, c.Pruning)
		if !slices.Equal(got.ngrams(), slices.Sorted(maps.Keys(want))) || got.order != 3 || len(want) == len(full.probs) {
			t.Errorf("%+v kept %d n-grams of %d; want %d", c.Pruning, len(got.probs), len(full.probs), len(want))
		}
	}
}

func TestAwkwardCorporaExport(t *testing.T) {
	for _, lines := range [][]string{
		{"a b", "b c", "c", "a a"},
		slices.Repeat([]string{"j o h n", "j o a n"}, 10),
		{"a a", "a <unk>", "a"}, // a is followed by every word
		{"<s> a\vb c\u00a0d </s>"},
	} {
		w := newWorld(t, 0)
		w.add("main", 4, lines...)
		for _, name := range []string{"kn", "katz", "mle"} {
			m := w.build(kind(name, "main", 4))
			checkSameModel(t, m, checkExport(t, m, arpa.Pruning{}))
			checkExport(t, w.build(mix(0.5, m.Spec(), kind("wb", "main", 2))), arpa.Pruning{Entropy: 0.01})
		}
	}
}

// A full disk, after so many bytes.
type disk int

var errFull = errors.New("full")

func (d *disk) Write(p []byte) (int, error) {
	if *d -= disk(len(p)); *d < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestRefusals(t *testing.T) {
	w := newWorld(t, 1)
	w.add("main", 3, "a b c")
	w.load("m", small)
	tagged := text.String("1\tNew York\t_\t_\t_\t_\t_\t_\t_\t_\n")
	tagged.Format = "conllu"
	must(w.db.Add(ctx, store.Update{Corpus: "tagged"}, tagged))
	kn, cache := models.Spec{Kind: "kn"}, models.Spec{Kind: "cache"}
	bySentence := mix(0.5, kn, kn)
	bySentence.Options = map[string]any{"level": "sentence"}
	for _, c := range []struct {
		spec models.Spec
		arpa.Pruning
		want string
	}{
		{spec: models.Spec{Kind: "stupid"}, want: "not probabilities"},
		{spec: models.Spec{Kind: "addk"}, want: "equal shares"},
		{spec: mix(0.5, kn, cache), want: "without limit"},
		{spec: bySentence, want: "whole sentence"},
		{spec: kind("kn", "tagged", 2), want: `"New York" has white space`},
		{models.Named("m"), arpa.Pruning{Counts: []uint64{0, 1}}, "no counts"},
		{kn, arpa.Pruning{Counts: []uint64{0, 2, 1}}, "cannot decrease"},
		{kn, arpa.Pruning{Entropy: math.NaN()}, "from 0"},
	} {
		if _, err := arpa.Export(ctx, new(disk), w.build(c.spec), c.Pruning); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v gave %v; want %q before any output", c.spec, err, c.want)
		}
	}
	m := w.build(kn)
	for room := range disk(len(export(m, arpa.Pruning{}))) {
		if _, err := arpa.Export(ctx, &room, m, arpa.Pruning{}); err != errFull {
			t.Fatalf("a full disk gave %v", err)
		}
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := arpa.Export(cancelled, io.Discard, m, arpa.Pruning{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled export gave %v", err)
	}
}
