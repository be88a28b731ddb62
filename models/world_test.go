package models_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func near(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-12*max(math.Abs(a), math.Abs(b)) }

// A world is a store, and the lines that each of its corpora should hold.
type world struct {
	*rand.Rand
	t        testing.TB
	db       *store.DB
	snapshot *store.Snapshot
	order    int
	lines    map[string][]string
}

func newWorld(t testing.TB, order int) *world {
	db := trial.Open(t, store.Options{})
	return &world{Rand: rand.New(rand.NewPCG(uint64(order), 1)), t: t, db: db, order: order, lines: map[string][]string{}}
}

func source(lines []string) text.Source { return text.String(strings.Join(lines, "\n")) }

func (w *world) refresh() *world {
	w.snapshot = trial.Snapshot(w.t, w.db)
	return w
}

func (w *world) add(corpus string, lines ...string) *world {
	must(w.db.Add(ctx, store.Update{Corpus: corpus, Settings: store.Settings{Order: w.order}}, source(lines)))
	w.lines[corpus] = append(w.lines[corpus], lines...)
	return w.refresh()
}

func (w *world) remove(corpus string, from, to int) {
	must(w.db.Remove(ctx, store.Update{Corpus: corpus}, source(w.lines[corpus][from:to])))
	w.lines[corpus] = slices.Delete(w.lines[corpus], from, to)
	w.refresh()
}

func (w *world) build(spec models.Spec) *models.Model { return must(models.Build(w.snapshot, spec)) }

// text makes lines in which the first words are the commonest, and some lines recur.
func (w *world) text(n int, words string) (lines []string) {
	list := strings.Fields(words)
	for range n {
		line := make([]string, 1+w.IntN(w.order+4))
		for i := range line {
			line[i] = list[w.IntN(1+w.IntN(len(list)))]
		}
		if len(lines) > 0 && w.IntN(5) == 0 {
			line = append(strings.Fields(lines[w.IntN(len(lines))]), line[:w.IntN(2)]...)
		}
		lines = append(lines, strings.Join(line, " "))
	}
	return lines
}

// probes returns some lines that were seen and some that were not.
func (w *world) probes() []string {
	return slices.Concat(w.lines["a"][:2], w.text(2, "a b never c x gone <unk> ab"))
}

// histories returns contexts of all lengths, with and without <s>.
func (w *world) histories() [][]string {
	all := [][]string{nil, {bos}, {"a", eos}, {"a", bos, "b"}}
	for _, line := range w.probes() {
		words := strings.Fields(bos + " " + line)
		end := 2 + w.IntN(len(words)-1)
		all = append(all, words[:end], words[1+w.IntN(end-1):])
	}
	return all
}

// eachWorld tests random corpora of several orders, as first built and after updates.
func eachWorld(t *testing.T, orders []int, test func(*testing.T, *world)) {
	for _, order := range orders {
		t.Run(fmt.Sprint("order", order), func(t *testing.T) {
			t.Parallel()
			w, words := newWorld(t, order), "a b c ab abc e f g h"+strings.Repeat(" <unk>", order%2)
			w.add("a", w.text(4, words)...).add("b", w.text(20, "x a y <unk> b z")...)
			test(t, w)
			w.add("a", "gone a gone").add("a", w.text(400/(order+4), words+" i j k l m n")...)
			w.remove("a", 3, 7)
			test(t, w)
		})
	}
}

func spec(kind, corpus string, options ...any) models.Spec {
	s := models.Spec{Kind: kind, Corpus: corpus, Options: map[string]any{}}
	for pair := range slices.Chunk(options, 2) {
		s.Options[pair[0].(string)] = pair[1]
	}
	return s
}

func mix(weight float64, first, second models.Spec) models.Spec {
	return models.Spec{Kind: "mix", Parts: []models.Spec{first, second}, Weights: []float64{weight, 1 - weight}}
}

func bySentence(s models.Spec) models.Spec {
	s.Options = map[string]any{"level": "sentence"}
	return s
}

// specs returns every kind of model, and Kneser-Ney at every order.
func (w *world) specs() (all []models.Spec) {
	for order := range w.order {
		all = append(all, spec("kn", "a", "order", float64(order+1)))
	}
	a, b := spec("kn", "a"), spec("kn", "b")
	for _, kind := range []string{"mle", "addk", "wb", "absolute", "katz", "jm", "stupid"} {
		all = append(all, spec(kind, "a"), spec(kind, "a", "order", float64(1+w.IntN(min(w.order, 3)))))
	}
	lambdas := make([]any, w.order)
	for i := range lambdas {
		lambdas[i] = w.Float64()
	}
	cache := spec("cache", "a", "size", 3.0)
	all = append(all, spec("uniform", "a"), cache, spec("addk", "b", "k", 0.1), spec("absolute", "b", "discount", 0.9),
		spec("jm", "a", "lambda", lambdas), spec("stupid", "b", "alpha", 0.7), spec("katz", "b"),
		mix(0.8, a, cache), mix(0.3, spec("addk", "b"), spec("katz", "a")), bySentence(mix(0.4, a, b)), mix(0.9, bySentence(mix(0.5, b, cache)), a))
	return append(all, mix(0.25, a, all[0]), mix(0.7, a, b), mix(0.5, b, mix(0.1, all[0], b)))
}

// candidates returns all the words that may follow a context.
func candidates(m *models.Model, context, prefix string) (all []models.Candidate) {
	for c, err := range m.Next(ctx, context, prefix) {
		all = append(all, must(c, err))
	}
	return all
}
