package models_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func TestNoNearbyWeightsBeatTheTuned(t *testing.T) {
	w := newWorld(t, 3)
	w.add("a", w.text(60, "a b c d e")...).add("b", w.text(60, "e d x c y")...)
	held := source(slices.Concat(w.text(40, "a b c d e never"), w.text(15, "e d x c y"), w.lines["a"][:9]))
	score := func(s models.Spec) float64 { return must(w.build(s).Perplexity(ctx, held)).Log10 }
	a, b := spec("kn", "a"), spec("wb", "b")
	for _, s := range []models.Spec{mix(1, a, b), bySentence(mix(0.5, a, b)), mix(0.5, a, spec("cache", "a", "size", 9.0)), spec("jm", "a")} {
		tuned := must(models.Tune(ctx, w.snapshot, s, held))
		for i := range 6 {
			other, step := tuned, float64(i%2*2-1)/500
			if s.Kind == "mix" {
				other.Weights = []float64{tuned.Weights[0] + step, tuned.Weights[1] - step}
			} else {
				lambdas := slices.Clone(tuned.Options["lambda"].([]any))
				if lambdas[i/2] = lambdas[i/2].(float64) + step; math.Abs(lambdas[i/2].(float64)-0.5) > 0.5 {
					continue
				}
				other = spec("jm", "a", "lambda", lambdas)
			}
			if !(score(other) < score(tuned)) {
				t.Errorf("%v beats %v", other, tuned)
			}
		}
	}
	_, noWeights := models.Tune(ctx, w.snapshot, a, held)
	_, noText := models.Tune(ctx, w.snapshot, mix(0.5, a, b), text.String("\n"))
	if noWeights == nil || noText == nil {
		t.Errorf("got %v and %v, want errors", noWeights, noText)
	}
}

func TestTuneWithinMemory(t *testing.T) {
	w, notice := newWorld(t, 2).add("a", "a b"), ""
	w.db = must(store.Open(w.db.Dir(), store.Options{Memory: store.MinMemory, Notice: func(s string) { notice = s }}))
	defer w.db.Close()
	must(models.Tune(ctx, w.refresh().snapshot, spec("jm", "a"), text.String(strings.Repeat("a b\n", 100_000))))
	if !strings.Contains(notice, "first 104857 tokens") {
		t.Errorf("the notice is %q", notice)
	}
}

func TestSavedModelsFollowUpdates(t *testing.T) {
	w := newWorld(t, 3).add("a", "a b c")
	save := func(name string, s models.Spec) error {
		defer w.refresh()
		return w.db.Update(ctx, func(tx *store.Tx) error { return models.Save(ctx, tx, name, s) })
	}
	jm, cache := spec("jm", "a", "lambda", []any{0.9, 0.5, 0.25}), spec("cache", "a")
	check(save("inner", spec("kn", "")))
	check(save("outer", bySentence(mix(0.3, models.Named("inner"), jm))))
	check(save("inner", mix(0.8, models.Named("inner"), cache)))
	w.add("a", "b b a")
	want := w.reference(bySentence(mix(0.3, mix(0.8, spec("kn", "a"), cache), jm))).of([]string{bos, "b"}, "b")
	if got := must(w.build(models.Named("outer")).Prob(ctx, "b", "<s> b")).Prob; !near(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for what, err := range map[string]error{
		"a cycle":           save("inner", mix(0.5, models.Named("outer"), jm)),
		"a missing model":   save("x", models.Named("missing")),
		"dropping a model":  w.db.Update(ctx, func(tx *store.Tx) error { return tx.DropArtefact(ctx, "inner") }),
		"dropping a corpus": w.db.Update(ctx, func(tx *store.Tx) error { return tx.Drop(ctx, "a") }),
	} {
		if err == nil {
			t.Errorf("%s was allowed", what)
		}
	}
}

func TestSLOR(t *testing.T) {
	w := newWorld(t, 3).add("a", "a b c", "a a").add("b", "x a")
	one, other := spec("addk", "a", "order", 1.0), spec("addk", "b", "order", 1.0)
	line := strings.Repeat("a never x b ", 30) + eos
	for _, pair := range [][2]models.Spec{{spec("katz", "a"), one}, {mix(0.3, spec("cache", "a"), spec("kn", "b")), mix(0.3, one, other)}} {
		m := w.build(pair[0])
		total, unigram := must(m.Score(ctx, line)), must(m.UnigramLog10(ctx, must(m.IDs(strings.Fields("<s> "+line)...))))
		if want := (total.Log10 - must(w.build(pair[1]).Score(ctx, line)).Log10) / 121; !(math.Abs(total.SLOR(unigram)-want) < 1e-12) {
			t.Errorf("%v: got %v, want %v", pair[0], total.SLOR(unigram), want)
		}
	}
}
