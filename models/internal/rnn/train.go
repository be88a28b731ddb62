package rnn

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/learn"
	"github.com/gramdb/gramdb/models/internal/vec"
	"github.com/gramdb/gramdb/trie"
)

const (
	mostStreams = 24
	mostSteps   = 24  // that a gradient goes back through
	fewUpdates  = 200 // a small text gets fewer streams, to have this many in an epoch
	// One sentence in freshEvery is read from an empty state, as a text's first is.
	freshEvery = 20
	memory     = 0.999 // of a gradient's mean square
	longest    = 1.0   // the norm that the gates' gradient is clipped to
	// weightCost is the bytes of a weight, its gradient, mean square and best value, and a checkpoint.
	weightCost = 40
)

// A trainer cuts the text into streams, and updates the weights by RMSProp after
// each window of them: truncated backpropagation through time.
type trainer struct {
	*window
	text                      []trie.Word
	values, gradient, squares []float32
	dropout, decay            float64
}

func train(ctx context.Context, job *family.Job) (family.Model, error) {
	hidden := (job.Int("hidden", 200, 1, mostHidden) + vec.Lanes - 1) &^ (vec.Lanes - 1)
	t := &trainer{dropout: job.Number("dropout", 0.25, 0, 0.9), decay: job.Number("decay", 0.05, 0, 1)}
	course, err := learn.NewCourse(ctx, job, 15, 0.004)
	if err != nil {
		return nil, err
	}
	job.Set("hidden", hidden)
	s := shape{course.Layer, hidden}
	if err := job.Afford(weightCost*int64(s.size()) + 8*int64(len(course.Text))); err != nil {
		return nil, err
	}
	m := newModel(s, s.initial(course.Random()))
	t.text, t.values, t.gradient, t.squares = course.Text, m.weights, make([]float32, s.size()), make([]float32, s.size())
	t.window = s.newWindow(m.weights, min(1+len(t.text)/(mostSteps*fewUpdates), mostStreams), mostSteps, job.Threads)
	return m, course.Run(ctx, learn.Learner{Estimator: m, Weights: m.weights, Squares: t.squares, Teach: t.teach})
}

func (s shape) initial(random *rand.Rand) []float32 {
	weights := make([]float32, s.size())
	fill := func(m vec.Matrix, most float32) {
		for i := range m.Rows {
			for j := range m.Cols {
				m.Row(i)[j] = most * (2*random.Float32() - 1)
			}
		}
	}
	p := s.view(weights)
	fill(p.gates.Columns(0, 2*s.hidden), float32(1/math.Sqrt(float64(s.hidden))))
	fill(p.units.Columns(0, s.hidden), 0.1)
	return weights
}

func (t *trainer) teach(e *learn.Epoch) error {
	// A row's dropout is a stretch of one long mask, which saves drawing a number for each value.
	const stretches = 1 << 16
	mask := make([]float32, stretches+t.hidden)
	for i := range mask {
		if e.Random.Float64() >= t.dropout {
			mask[i] = float32(1 / (1 - t.dropout))
		}
	}
	// The text is a ring, and each epoch's streams start from a new place in it.
	n, rows := len(t.text), len(t.inputs)
	updates, start := (n+rows-1)/rows, e.Random.IntN(n)
	t.forget()
	for update := range updates {
		rate, err := e.Rate(float64(update) / float64(updates))
		if err != nil {
			return err
		}
		for row := range rows {
			at := start + (row%t.streams*updates+update)*t.steps + row/t.streams
			t.inputs[row], t.targets[row] = t.text[at%n], t.text[(at+1)%n]
			t.fresh[row] = t.inputs[row] == trie.End && e.Random.IntN(freshEvery) == 0
			t.keepIn[row], t.keepOut[row] = mask[e.Random.IntN(stretches):][:t.hidden], mask[e.Random.IntN(stretches):][:t.hidden]
		}
		t.run()
		t.backward(t.view(t.gradient), 1/float32(rows))
		t.update(rate, e.Number*updates+update+1)
	}
	return nil
}

// update takes the nth step of the course.
func (t *trainer) update(rate float32, n int) {
	gates := t.view(t.gradient).gates.Data
	all, square := vec.Over(gates, 1, len(gates)), vec.New(1, 1)
	vec.Dots(square, all, all)
	step := vec.Step{Scale: float32(min(1, longest/math.Sqrt(float64(square.Data[0])))), Rate: rate, Keep: 1 - rate*float32(t.decay),
		Forget: float32((1 - memory) / (1 - math.Pow(memory, float64(n)))), Epsilon: 1e-8}
	t.share(len(t.values)/vec.Lanes, func(from, to int) {
		from, to = from*vec.Lanes, to*vec.Lanes
		step.Apply(t.values[from:to], t.gradient[from:to], t.squares[from:to])
	})
}
