package memm

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/lattice"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store/text"
)

// randomPoint returns a problem on sentences that use both common and rare features.
func randomPoint(t *testing.T, order int, content string) (*problem, []float64) {
	job := &family.Job{Sources: []text.Source{text.String(content)}, Threads: 1, Memory: 1 << 30, Progress: func(string, float64) {}}
	job.Values = map[string]any{"features": 2, "tag": 3, "order": order}
	p, err := newProblem(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	r, x := rand.New(rand.NewPCG(1, 2)), make([]float64, len(p.weights))
	for i := range x {
		x[i] = r.NormFloat64() / 4
	}
	return p, x
}

const sentence = "a D B-N\nCat N I-N\nsat V O\n\n"

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	p, x := randomPoint(t, 3, strings.Repeat(sentence, common/3+1)+"a N B-N\n")
	if gap := trial.GradientError(func(x, g []float64) float64 { return p.loss(t.Context(), x, g) }, x); !(gap < 1e-6) {
		t.Errorf("the gradient is off by %g", gap)
	}
}

// With tags that are no spans, the trellis holds every tagging, as training scores it.
func TestTrellisIsTheTrainedDistribution(t *testing.T) {
	for order := 1; order <= 3; order++ {
		const sentences = block/3 + 50
		p, x := randomPoint(t, order, strings.Repeat(strings.ReplaceAll(sentence, "-", ""), sentences))
		p.l2 = 0
		want := -p.loss(t.Context(), x, make([]float64, len(x))) / sentences
		trellis := p.Trellis()
		trellis.Load(&conll.Sentence{Cells: strings.Fields("a D Cat N sat V"), Width: 2}, true)
		got, state := 0.0, 0
		for i, gold := range p.gold[:3] {
			first, weights := trellis.Arcs(i, state)
			got, state = got+math.Log(weights[gold]), first+gold
		}
		if total := new(lattice.Solver).Forward(trellis); !(math.Abs(total) < 1e-12 && math.Abs(got-want) < 1e-9) {
			t.Errorf("order %d: all taggings have log-probability %g, and the true one %g; want 0 and %g", order, total, got, want)
		}
	}
}
