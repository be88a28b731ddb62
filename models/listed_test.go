package models_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var countedKinds = []string{"kn", "mle", "addk", "wb", "absolute", "katz", "jm", "uniform", "stupid"}

func (w *world) load(corpus string, order int, rows string) *world {
	table := text.String(rows)
	table.Format = "counts"
	must(w.db.Add(ctx, store.Update{Corpus: corpus, Settings: store.Settings{Order: order}}, table))
	return w.refresh()
}

func (w *world) export(corpus string) string {
	var rows bytes.Buffer
	check(must(w.snapshot.Corpus(corpus)).WriteCounts(ctx, &rows))
	return rows.String()
}

func TestExportedCountsGiveTheSameScores(t *testing.T) {
	w := newWorld(t, 4)
	w.add("text", w.text(400, "a b c d e f g h <unk>")...).load("table", 0, w.export("text"))
	test := source(w.text(50, "a b c d e f g h z"))
	for _, kind := range countedKinds {
		want, got := must(w.build(spec(kind, "text")).Perplexity(ctx, test)), must(w.build(spec(kind, "table")).Perplexity(ctx, test))
		if !near(got.Log10, want.Log10) || got.OOV != want.OOV {
			t.Errorf("%s gives %+v, want %+v", kind, got, want)
		}
	}
}

// gappedTable draws rows of some orders, whose counts are at least a cut-off.
func gappedTable(rng *rand.Rand, orders []int, cutoff int) (rows string) {
	for range 1 << (1 + rng.IntN(8)) {
		ngram := make([]string, orders[rng.IntN(len(orders))])
		for i := range ngram {
			ngram[i] = []string{"a", "b", "c", "</s>", "d", "<unk>", "e"}[rng.IntN(1+rng.IntN(7))]
		}
		if len(ngram) > 1 && rng.IntN(4) == 0 {
			ngram[0] = []string{"<s>", "f"}[rng.IntN(2)]
		}
		rows += fmt.Sprintln(strings.Join(ngram, " "), cutoff+rng.IntN(1+rng.IntN(2)*rng.IntN(9)))
	}
	return rows
}

func TestModelsOfTablesWithGaps(t *testing.T) {
	for seed := range 30 {
		rng := rand.New(rand.NewPCG(uint64(seed), 9))
		orders := [][]int{{1, 2, 3, 4}, {3}, {1, 4}, {2, 3}, {1, 2, 3}}[seed%5]
		w := newWorld(t, 4).load("main", 5*(seed%2), gappedTable(rng, orders, []int{1, 40, 1 << 33}[seed%3]))
		c := must(w.snapshot.Corpus(""))
		words := []models.Word{models.End}
		for word := models.Unknown; word < c.Limit(); word++ {
			words = append(words, word)
		}
		for _, kind := range countedKinds {
			m, err := models.Build(w.snapshot, spec(kind, ""))
			if refuses := kind == "stupid" && c.Tokens() == 0; refuses != (err != nil) || refuses && !strings.Contains(err.Error(), "use wb") {
				t.Fatalf("seed %d: %s gives %v", seed, kind, err)
			} else if refuses {
				continue
			}
			history, state := []models.Word{models.Begin}, models.Start()
			for range 40 {
				var spelled []string
				for _, word := range history[max(0, len(history)-4):] {
					spelled = append(spelled, must(c.Word(word)))
				}
				next := map[string]float64{}
				for _, candidate := range candidates(m, strings.Join(spelled, " "), "") {
					next[candidate.Word] = candidate.Prob
				}
				sum := 0.0
				for _, word := range words {
					var out [1]models.Prediction
					check(m.Predict(ctx, append(slices.Clip(history), word), out[:]))
					step, _, err := m.Step(state, word)
					check(err)
					p, offered := out[0].Prob, next[must(c.Word(word))]
					if sum += p; !(p >= 0 && p <= 1) || !near(step.Prob, p) || word != models.Unknown && !near(offered, p) {
						t.Fatalf("seed %d, %s: word %d after %q has %v, by Step %v and by Next %v", seed, kind, word, spelled, p, step.Prob, offered)
					}
				}
				if m.Normalised() && math.Abs(sum-1) > 1e-9 {
					t.Fatalf("seed %d, %s: the words after %q sum to %v", seed, kind, spelled, sum)
				}
				word := words[rng.IntN(len(words))]
				_, state, err = m.Step(state, word)
				check(err)
				history = append(history, word)
			}
		}
	}
}

func TestDefaultOrderOfTablesHasRows(t *testing.T) {
	w := newWorld(t, 4).load("main", 5, "a b 3\n")
	if order := w.build(spec("kn", "")).Spec().Options["order"]; order != 2.0 {
		t.Errorf("the default order is %v, want 2", order)
	}
}
