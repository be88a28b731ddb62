package maxent

import (
	"math"
	"testing"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/learn"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// objective is what training minimises, by way of the reader that scores text.
func objective(t *testing.T, tr *trainer) (sum float64) {
	r := tr.NewReader()
	r.Reset(true)
	for _, word := range tr.text {
		if sum -= math.Log(r.Prob(word)); word == trie.End {
			r.Reset(true)
		} else if err := r.Read(t.Context(), word); err != nil {
			t.Fatal(err)
		}
	}
	for _, weight := range tr.weights {
		w := math.Abs(float64(weight))
		sum += float64(tr.l2)*w*w/2 + float64(tr.l1)*w
	}
	return sum
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	job := &family.Job{Threads: 1, Memory: 1 << 26, Progress: func(string, float64) {}}
	job.Sources = []text.Source{text.String("x y z x y\ny x y w\nv\nx y z u t\nz x y x y x")}
	course, err := learn.NewCourse(t.Context(), job, 1, 1)
	tr := &trainer{l1: 0.3, l2: 0.2}
	if err == nil {
		tr.model, tr.text = newModel(course.Layer, 4), course.Text
		err = tr.findFeatures(t.Context(), job)
	}
	if err != nil {
		t.Fatal(err)
	}
	random, gradient := course.Random(), make([]float64, len(tr.weights))
	for f := range tr.weights { // away from the corner of |w|
		tr.weights[f] = (0.2 + random.Float32()) * float32(2*random.IntN(2)-1)
	}
	for at, word := range tr.text {
		for _, choice := range []int{0, tr.layer.Class(word) + 1} {
			from, to := tr.layer.Range(choice)
			scores := make([]float32, to-from)
			spans := tr.score(nil, tr.path(at), from, scores)
			tr.layer.Gradient(choice, word, scores, 1)
			for _, s := range spans {
				for f := s.from; f < s.to; f++ {
					gradient[f] += float64(tr.derivative(f, scores[int(tr.units[f])-from]))
				}
			}
		}
	}
	for f, got := range gradient {
		tr.weights[f] += 0.01
		rise := objective(t, tr)
		tr.weights[f] -= 0.02
		rise -= objective(t, tr)
		if tr.weights[f] += 0.01; !(math.Abs(got-rise/0.02) < 1e-3) {
			t.Errorf("feature %d has the derivative %v, want %v", f, got, rise/0.02)
		}
	}
}
