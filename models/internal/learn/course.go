package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/trie"
)

const (
	patience    = 3 // epochs without a gain on the held-out text that end training
	mostClasses = 1024
	mostTokens  = 1 << 30
	tokenCost   = 24 // bytes, while the classes are found
)

// Options returns a family's own options, and then those that [NewCourse] reads.
func Options(own ...string) []string {
	return append(own, "epochs", "rate", "classes", "seed", "tokens", "lowercase", "prose")
}

// A Course is a training with its text in memory.
type Course struct {
	Layer *Layer
	Text  []trie.Word // sentences, each without Begin and with End

	job          *family.Job
	heldOut      []trie.Word // with Begin too
	epochs, seed int
	rate         float64
}

// NewCourse reads a job's text, and finds its classes. epochs and rate are the
// family's defaults. The family must have read its own options already.
func NewCourse(ctx context.Context, job *family.Job, epochs int, rate float64) (*Course, error) {
	c := &Course{job: job, epochs: job.Int("epochs", epochs, 1, 10_000), rate: job.Number("rate", rate, 1e-6, 10), seed: job.Int("seed", 1, 0, math.MaxInt32)}
	words, classes := family.NewWords(job.Rules()), job.Int("classes", 0, 1, mostClasses)
	if err := job.Err(); err != nil {
		return nil, err
	}
	if err := job.Read(ctx, words, c.keep(&c.Text)); err != nil {
		return nil, err
	}
	if err := job.ReadHeldOut(ctx, words, c.keep(&c.heldOut, trie.Begin)); err != nil {
		return nil, err
	}
	if len(c.Text) == 0 {
		return nil, errors.New("there is no text to train on")
	}
	if len(job.HeldOut) > 0 && len(c.heldOut) == 0 {
		return nil, errors.New("the held-out text has no words to tune on")
	}
	counts := make([]int, words.Limit())
	for _, word := range c.Text {
		counts[word]++
	}
	counts[trie.Unknown] = max(1, counts[trie.Unknown])
	if classes == 0 {
		classes = min(int(math.Round(math.Sqrt(float64(words.Size())))), mostClasses)
	}
	job.Progress("finding classes", -1)
	class, err := cluster(ctx, c.Text, counts, classes)
	if err != nil {
		return nil, err
	}
	c.Layer = newLayer(words, counts, class)
	return c, nil
}

// keep appends each sentence to a text, as often as its weight says.
func (c *Course) keep(text *[]trie.Word, opening ...trie.Word) func(family.Sentence) error {
	return func(s family.Sentence) error {
		tokens := int64(len(c.Text)+len(c.heldOut)) + min(s.Weight, mostTokens)*int64(len(s.Words))
		if tokens > mostTokens {
			return fmt.Errorf("%s takes at most %d tokens; use less text", c.job.Kind, mostTokens)
		}
		if err := c.job.Afford(tokenCost * tokens); err != nil {
			return err
		}
		for range s.Weight {
			*text = append(append(*text, opening...), s.Words...)
		}
		return nil
	}
}

// A Learner is a model in training.
type Learner struct {
	Estimator family.Estimator // of the weights as they are
	Weights   []float32
	Squares   []float32 // of the gradients: all else that one epoch hands to the next
	Teach     func(*Epoch) error
}

// An Epoch is one pass over the text.
type Epoch struct {
	Number int        // from 0
	Random *rand.Rand // decided by the seed and Number
	course *Course
	ctx    context.Context
	stage  string
}

// Rate reports the share of the epoch that is done, and returns the learning rate
// there, which falls evenly to 0 over the course. It fails if that was cancelled.
func (e *Epoch) Rate(done float64) (float32, error) {
	c := e.course
	c.job.Progress(e.stage, done)
	return float32(c.rate * (1 - (float64(e.Number)+done)/float64(c.epochs))), e.ctx.Err()
}

// Random returns the generator for a model's first weights.
func (c *Course) Random() *rand.Rand { return c.random(0) }

func (c *Course) random(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(c.seed), uint64(stream)))
}

// Run teaches epoch after epoch, from the job's checkpoint if that is of this same
// course. It leaves the weights that did best on the held-out text, or without any the last.
func (c *Course) Run(ctx context.Context, l Learner) error {
	at := checkpoint{path: c.job.Checkpoint, course: c.fingerprint(), perplexity: math.Inf(1), arrays: [][]float32{l.Weights, l.Squares}}
	best := l.Weights
	if c.heldOut != nil {
		best = slices.Clone(best)
		at.arrays = append(at.arrays, best)
	}
	if at.load() {
		c.job.Notice(fmt.Sprintf("resuming after epoch %d", at.epochs))
	}
	for at.epochs < c.epochs && at.epochs-at.bestEpoch < patience {
		e := &Epoch{Number: at.epochs, Random: c.random(at.epochs + 1), course: c, ctx: ctx, stage: fmt.Sprintf("epoch %d of %d", at.epochs+1, c.epochs)}
		if c.heldOut != nil && at.epochs > 0 {
			e.stage += fmt.Sprintf(", held-out perplexity %.1f", at.perplexity)
		}
		if err := l.Teach(e); err != nil {
			return err
		}
		if slices.ContainsFunc(l.Weights, func(w float32) bool { return !(w > -1e9 && w < 1e9) }) {
			return fmt.Errorf("training this %s diverged in epoch %d; lower its rate", c.job.Kind, at.epochs+1)
		}
		perplexity, err := c.evaluate(ctx, l.Estimator)
		if err != nil {
			return err
		}
		if at.epochs++; perplexity <= at.perplexity {
			at.bestEpoch, at.perplexity = at.epochs, perplexity
			copy(best, l.Weights)
		}
		if err := at.save(); err != nil {
			return fmt.Errorf("cannot write a checkpoint: %w", err)
		}
	}
	if copy(l.Weights, best); c.heldOut != nil {
		c.job.Notice(fmt.Sprintf("kept epoch %d of %d, with a held-out perplexity of %.2f", at.bestEpoch, at.epochs, at.perplexity))
	}
	return nil
}

// evaluate returns the perplexity of the held-out text's known words, or 1 without any.
func (c *Course) evaluate(ctx context.Context, e family.Estimator) (float64, error) {
	trainedUnknown, _ := c.Layer.Words.HasUnknown()
	predictor, out := e.Predictor(), make([]family.Prediction, 1024)
	loss, n := 0.0, 0
	for words := range slices.Chunk(c.heldOut, len(out)) {
		if err := predictor.Predict(ctx, words, out[:len(words)]); err != nil {
			return 0, err
		}
		for i, word := range words {
			if word != trie.Begin && (word != trie.Unknown || trainedUnknown) {
				loss, n = loss+out[i].Bits(), n+1
			}
		}
	}
	return math.Exp2(loss / float64(max(n, 1))), nil
}
