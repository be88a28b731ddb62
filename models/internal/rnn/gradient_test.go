package rnn

import (
	"math"
	"slices"
	"testing"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/learn"
	"github.com/gramdb/gramdb/models/internal/vec"
	"github.com/gramdb/gramdb/store/text"
)

// tinyWindow has dropout, and streams that start afresh midway.
func tinyWindow(t *testing.T) (w *window, weights []float32) {
	job := &family.Job{Sources: []text.Source{text.String("a b c d\nb a e\nf f c a\ne d")}, Threads: 1, Memory: 1 << 26, Progress: func(string, float64) {}}
	course, err := learn.NewCourse(t.Context(), job, 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	s, random := shape{course.Layer, vec.Lanes}, course.Random()
	for range s.size() {
		weights = append(weights, random.Float32()-0.5)
	}
	w = s.newWindow(weights, 5, 3, 2)
	for row := range w.inputs {
		w.inputs[row], w.targets[row], w.fresh[row] = course.Text[row], course.Text[row+1], row%7 == 6
		w.keepIn[row], w.keepOut[row] = []float32{2, 0, 2, 2, 2, 0, 2, 2}, []float32{0, 2, 2, 2, 0, 2, 2, 2}
		random.Shuffle(s.hidden, func(i, j int) { w.keepIn[row][i], w.keepOut[row][j] = w.keepOut[row][j], w.keepIn[row][i] })
	}
	return w, weights
}

func loss(w *window) (sum float64) {
	w.forget()
	w.run()
	for row, word := range w.targets {
		output := w.layer.Output(func(from int, scores []float32) {
			w.score(vec.Over(scores, 1, len(scores)), w.out.Slice(row, row+1), from)
		})
		sum -= math.Log(output.Prob(word))
	}
	return sum
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	w, weights := tinyWindow(t)
	gradient := make([]float32, len(weights))
	loss(w)
	w.backward(w.view(gradient), 1)
	for i, weight := range weights {
		const h = 0.01
		weights[i] = weight + h
		above := loss(w)
		weights[i] = weight - h
		want := (above - loss(w)) / (2 * h)
		if weights[i] = weight; !(math.Abs(float64(gradient[i])-want) <= 3e-4+1e-3*math.Abs(want)) {
			t.Errorf("the derivative by weight %d is %v, want %v", i, gradient[i], want)
		}
	}
}

func TestDescentInPlaceFollowsTheGradient(t *testing.T) {
	w, weights := tinyWindow(t)
	want := slices.Clone(weights)
	loss(w)
	w.backward(w.view(want), -0.5)
	loss(w)
	if w.backward(w.weights, -0.5); !slices.Equal(weights, want) {
		t.Error("backward read a weight that it had changed")
	}
}
