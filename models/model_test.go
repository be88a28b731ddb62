package models_test

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store/text"
)

var allOrders = []int{1, 2, 3, 4, 5, 6, 16}

func TestCounts(t *testing.T) {
	eachWorld(t, allOrders, func(t *testing.T, w *world) {
		c, m := must(w.snapshot.Corpus("a")), w.build(spec("kn", "a"))
		raw, adjusted := count(w.lines["a"], w.order)
		distinct := make([]int64, w.order+1)
		for context, followers := range raw {
			_, total := adjusted.after([]string{context})
			for word, want := range followers {
				distinct[len(strings.Fields(context))+1]++
				_, path, err := m.Backoff(ctx, word, context)
				check(err)
				got, top := must(c.Count(context+" "+word)), path[0]
				if got != uint64(want) || top.Count != got || top.Adjusted != uint64(adjusted[context][word]) || top.Total != uint64(total) {
					t.Fatalf("%q after %q: count %d and %+v; want %v, adjusted %v of %v", word, context, got, top, want, adjusted[context][word], total)
				}
			}
		}
		for order := 2; order <= w.order; order++ {
			if got := c.NGrams(order); got != distinct[order] {
				t.Errorf("%d n-grams of order %d, want %d", got, order, distinct[order])
			}
		}
	})
}

func TestProbabilities(t *testing.T) {
	eachWorld(t, allOrders, func(t *testing.T, w *world) {
		for _, s := range w.specs() {
			m, r := w.build(s), w.reference(s)
			if got := m.Vocabulary().Size(); got != len(r.vocabulary) {
				t.Fatalf("%v has %d words, want %q", s, got, r.vocabulary)
			}
			for _, history := range w.histories() {
				sum, context := 0.0, strings.Join(history, " ")
				for _, word := range r.vocabulary {
					got, want := must(m.Prob(ctx, word, context)).Prob, r.of(history, word)
					_, path, err := m.Backoff(ctx, word, context)
					check(err)
					if sum += got; !near(got, want) || !near(multiplyOut(path), want) {
						t.Fatalf("%v: P(%s | %s) = %v, want %v; path %+v", s, word, context, got, want, path)
					}
				}
				if !near(sum, 1) && s.Kind != "stupid" {
					t.Fatalf("%v sums to %v after %q", s, sum, context)
				}
			}
		}
	})
}

// multiplyOut returns what a backoff path comes to, or NaN if its rows disagree.
func multiplyOut(path []models.Term) (sum float64) {
	for i, t := range path {
		below := 0.0
		if i+1 < len(path) && path[i+1].Order < t.Order {
			below = path[i+1].Prob
		} else if t.Weight != 0 {
			return math.NaN()
		}
		if !near(t.Prob, t.Direct+t.Weight*below) {
			return math.NaN()
		}
		if t.Component == "" && i == 0 {
			sum = t.Prob
		} else if t.Component != "" && (i == 0 || path[i-1].Order <= t.Order || path[i-1].Component != t.Component) {
			sum += t.Share * t.Prob
		}
	}
	return sum
}

func TestWaysOfScoringAgree(t *testing.T) {
	eachWorld(t, []int{1, 3, 5, 16}, func(t *testing.T, w *world) {
		for _, s := range w.specs() {
			m, r, lines := w.build(s), w.reference(s), w.probes()
			tokens := strings.Fields(bos + " " + strings.Join(lines, " </s> <s> ") + " " + eos)
			want := make([]float64, len(tokens))
			for i, token := range tokens {
				if token != bos {
					want[i] = r.of(tokens[:i], token)
				}
			}
			var group sync.WaitGroup
			for range 2 {
				for name, score := range ways {
					group.Go(func() {
						got := score(m, lines, must(m.IDs(tokens...)))
						if !slices.EqualFunc(got, want, func(p models.Prediction, want float64) bool { return near(p.Prob, want) }) {
							t.Errorf("%v by %s on %q:\n got %v\nwant %v", s, name, lines, got, want)
						}
					})
				}
			}
			group.Wait()
		}
	})
}

func predict(m *models.Model, words []models.Word) []models.Prediction {
	out := make([]models.Prediction, len(words))
	check(m.Predict(ctx, words, out))
	return out
}

// ways score the same text, given both as lines and as numbers.
var ways = map[string]func(m *models.Model, lines []string, words []models.Word) []models.Prediction{
	"Predict": func(m *models.Model, _ []string, words []models.Word) []models.Prediction { return predict(m, words) },
	"a batch": func(m *models.Model, _ []string, words []models.Word) []models.Prediction {
		out := predict(m, slices.Repeat(append([]models.Word{models.None}, words...), 1+4200/len(words)))
		return out[len(out)-len(words):]
	},
	"Read": func(m *models.Model, lines []string, _ []models.Word) (out []models.Prediction) {
		must(m.Read(ctx, models.ReadOptions{}, []text.Source{source(lines[:1]), source(lines[1:])}, func(blocks []*models.Scored) error {
			for _, b := range blocks {
				for i, word := range b.Tokens {
					if word != models.None {
						out = append(out, b.Predictions[i])
					}
				}
			}
			return nil
		}))
		return out
	},
	"Step": func(m *models.Model, _ []string, words []models.Word) []models.Prediction {
		out, state := make([]models.Prediction, len(words)), models.Start()
		for i, word := range words {
			var err error
			if word == models.Begin {
				state = models.Start()
			} else if out[i], state, err = m.Step(state, word); err != nil {
				if name := m.Spec().String(); !strings.Contains(name, "cache") && !strings.Contains(name, "sentence") {
					panic(err)
				}
				return predict(m, words)
			}
		}
		return out
	},
}

func TestAwkwardCorporaStayNormalised(t *testing.T) {
	t.Parallel()
	for _, lines := range [][]string{
		{"a b", "b", "c a", "a"},
		{"a n n a", "o t t o", "a d a"},
		slices.Repeat([]string{"a b c", "a c b a"}, 10),
		{"a a a b a <unk> a"}, // a is followed by the whole vocabulary
		slices.Repeat([]string{"a a a b a <unk> a"}, 2),
		{"<unk>"},
	} {
		w := newWorld(t, 3).add("a", lines...)
		for kind := range models.Kinds() {
			if slices.Contains([]string{"mix", "stupid", "adapt", "scores"}, kind) {
				continue
			}
			m, r := w.build(spec(kind, "a")), w.reference(spec(kind, "a"))
			for _, context := range []string{"", "a", "<s> a", "a a", "a b", "b b", "never seen"} {
				sum := 0.0
				for _, word := range r.vocabulary {
					p := must(m.Prob(ctx, word, context)).Prob
					if sum += p; !near(p, r.of(strings.Fields(context), word)) || p == 0 && kind != "mle" && kind != "cache" {
						t.Errorf("%s of %q: P(%s | %s) = %v", kind, lines, word, context, p)
					}
				}
				if !near(sum, 1) {
					t.Errorf("%s of %q sums to %v after %q", kind, lines, sum, context)
				}
			}
		}
	}
}

func TestBadSpecs(t *testing.T) {
	w, kn := newWorld(t, 2).add("a", "a b"), spec("kn", "a")
	for want, s := range map[string]models.Spec{
		"no kind of model":  spec("nk", "a"),
		"no option":         spec("wb", "a", "k", 1.0),
		"from 1 to 2":       spec("katz", "a", "order", 3.0),
		"k of addk":         spec("addk", "a", "k", 0.0),
		"alpha of stupid":   spec("stupid", "a", "alpha", "x"),
		"at most 1":         spec("absolute", "a", "discount", 1.5),
		"one for each":      spec("jm", "a", "lambda", []any{0.5}),
		"from 0 to 1":       spec("jm", "a", "lambda", math.NaN()),
		"size of cache":     spec("cache", "a", "size", 0.5),
		"level of mix":      spec("mix", "", "level", []any{}),
		"not probabilities": mix(0.5, kn, spec("stupid", "a")),
		"1024 parts":        {Kind: "mix", Parts: slices.Repeat([]models.Spec{kn}, 1024)},
	} {
		if _, err := models.Build(w.snapshot, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60v: got %v, want %q", s, err, want)
		}
	}
}
