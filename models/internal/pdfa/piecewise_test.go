package pdfa_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// harmonic draws words in which s and ʃ never meet.
func harmonic(r *rand.Rand) func() string {
	return func() (word string) {
		consonants := []string{[]string{"s", "ʃ"}[r.IntN(2)], "t", "k"}
		for range 2 + r.IntN(5) {
			word += consonants[r.IntN(3)] + " " + []string{"a", "i", "o"}[r.IntN(3)] + " "
		}
		return word
	}
}

func TestPiecewiseLearnsHarmony(t *testing.T) {
	w := newWorld(t, store.Options{})
	sample := lines(2000, harmonic(rand.New(rand.NewPCG(1, 2))))
	w.corpus(sample)
	w.must(w.train("p", "piecewise", nil, sample))
	piecewise, trigram := w.build(models.Named("p")), w.build(models.Spec{Kind: "kn", Options: options{"order": 3}})
	for _, gap := range []int{1, 3, 2000} {
		for first, other := range map[string]string{"s": "ʃ", "ʃ": "s"} {
			stem := first + " a " + strings.Repeat("t o ", gap)
			preference := func(m *models.Model) float64 { return w.log10(m, stem+first+" i") - w.log10(m, stem+other+" i") }
			if p, n := preference(piecewise), preference(trigram); !(p > 2.5) || !(n < 0.2 && n > -0.2) {
				t.Errorf("across %d syllables, agreeing with %s gains %v in log10 under piecewise and %v under a trigram", gap, first, p, n)
			}
		}
	}
}

func TestFittingReportsAndStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := newWorld(t, store.Options{Progress: func(stage string, _ float64) {
		if stage == "fitting" {
			cancel()
		}
	}})
	sample := text.String(lines(100, harmonic(rand.New(rand.NewPCG(3, 4)))))
	_, err := models.Train(ctx, w.db, models.Training{Name: "p", Kind: "piecewise", On: []text.Source{sample}})
	if kept, _ := w.snapshot().Artefacts(); !errors.Is(err, context.Canceled) || len(kept) > 0 {
		t.Errorf("got %v, and the store holds %q", err, kept)
	}
}
