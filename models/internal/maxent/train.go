package maxent

import (
	"context"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/learn"
	"github.com/gramdb/gramdb/trie"
)

const (
	batch = 1 << 14 // words between reports of progress
	// The bytes that training takes, with a checkpoint.
	featureCost = 48
	contextCost = 16
)

// A trainer minimises the text's loss plus l1 |w| + l2 w²/2 for each weight w, by Adagrad.
type trainer struct {
	*model
	text    []trie.Word
	paths   []uint32 // order for each word of the text, padded with 0
	l1, l2  float32
	threads int
	// By feature. A weight is updated several times in an epoch, and each update
	// bears a share of its penalty.
	shares, squares []float32
}

func train(ctx context.Context, job *family.Job) (family.Model, error) {
	order := job.Int("order", 5, 1, trie.MaxOrder)
	t := &trainer{l1: float32(job.Number("l1", 0.3, 0, 100)), l2: float32(job.Number("l2", 0.2, 0, 100)), threads: job.Threads}
	course, err := learn.NewCourse(ctx, job, 10, 1.5)
	if err != nil {
		return nil, err
	}
	t.model, t.text = newModel(course.Layer, order), course.Text
	if err := t.findFeatures(ctx, job); err != nil {
		return nil, err
	}
	return t.model, course.Run(ctx, learn.Learner{Estimator: t.model, Weights: t.weights, Squares: t.squares, Teach: t.teach})
}

// path returns the contexts of a word of the text.
func (t *trainer) path(at int) []uint32 {
	path := t.paths[at*t.order:][:t.order]
	if n := slices.Index(path[1:], 0); n >= 0 {
		return path[:n+1]
	}
	return path
}

// findFeatures lists the contexts and their features, one length after another.
func (t *trainer) findFeatures(ctx context.Context, job *family.Job) error {
	afford := func() error {
		return job.Afford(int64(len(t.text))*int64(36+4*t.order) + featureCost*int64(len(t.units)) + contextCost*int64(len(t.contexts)))
	}
	if err := afford(); err != nil {
		return err
	}
	t.paths = make([]uint32, len(t.text)*t.order)
	keys := make([]uint64, 0, 2*len(t.text))
	for length := range t.order {
		job.Progress("finding features", float64(length)/float64(t.order))
		if length > 0 {
			t.findContexts(length, keys)
		}
		keys = keys[:0]
		for at, word := range t.text {
			if c := t.paths[at*t.order+length]; c > 0 || length == 0 {
				keys = append(keys, key(c, uint32(t.layer.Class(word))), key(c, uint32(t.layer.Unit(word))))
			}
		}
		t.first = append(t.first, make([]uint32, len(t.contexts)+1-len(t.first))...)
		for k, count := range learn.Tally(keys) {
			t.units, t.shares = append(t.units, uint32(k)), append(t.shares, float32(count))
			t.first[k>>32+1] = uint32(len(t.units))
		}
		if err := afford(); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	t.weights, t.squares = make([]float32, len(t.units)), make([]float32, len(t.units))
	t.countsToShares()
	return nil
}

// findContexts adds the contexts of a length, and puts them in the paths.
func (t *trainer) findContexts(length int, keys []uint64) {
	each := func(visit func(at int, parent uint32, word trie.Word)) {
		start := 0
		for at, word := range t.text {
			if parent := t.paths[at*t.order+length-1]; at-length >= start {
				visit(at, parent, t.text[at-length])
			} else if at-length == start-1 {
				visit(at, parent, trie.Begin)
			}
			if word == trie.End {
				start = at + 1
			}
		}
	}
	keys = keys[:0]
	each(func(_ int, parent uint32, word trie.Word) { keys = append(keys, key(parent, uint32(word))) })
	for k := range learn.Tally(keys) {
		t.contexts = append(t.contexts, k)
	}
	each(func(at int, parent uint32, word trie.Word) { t.paths[at*t.order+length], _ = t.child(parent, word) })
}

// countsToShares uses that a feature is updated whenever its context makes its
// choice, which is the sum of the counts of that choice's features.
func (t *trainer) countsToShares() {
	var ends []int // by unit, of its choice
	for choice := range t.layer.Choices() {
		from, to := t.layer.Range(choice)
		ends = append(ends, slices.Repeat([]int{to}, to-from)...)
	}
	for context := range uint32(len(t.contexts)) {
		for at := int(t.first[context]); at < int(t.first[context+1]); {
			s, updates := t.features(context, int(t.units[at]), ends[t.units[at]]), float32(0)
			for _, count := range t.shares[s.from:s.to] {
				updates += count
			}
			for ; at < s.to; at++ {
				t.shares[at] = 1 / updates
			}
		}
	}
}

// teach takes the words in a random order. The choices share no weights, so they
// learn on any number of threads as they would on one.
func (t *trainer) teach(e *learn.Epoch) error {
	places, done := e.Random.Perm(len(t.text)), 0
	var words []trie.Word
	var groups [][]int32
	for places := range slices.Chunk(places, batch) {
		rate, err := e.Rate(float64(done) / float64(len(t.text)))
		if err != nil {
			return err
		}
		words, done = words[:0], done+len(places)
		for _, at := range places {
			words = append(words, t.text[at])
		}
		groups = t.layer.Group(groups, words)
		family.Share(t.threads, len(groups), func(_, choice int) {
			from, to := t.layer.Range(choice)
			scores, spans := make([]float32, to-from), []span(nil)
			for _, i := range groups[choice] {
				spans = t.score(spans[:0], t.path(places[i]), from, scores)
				t.layer.Gradient(choice, words[i], scores, 1)
				for _, s := range spans {
					for f := s.from; f < s.to; f++ {
						g := t.derivative(f, scores[int(t.units[f])-from])
						t.squares[f] += g * g
						t.weights[f] -= rate * g / float32(math.Sqrt(float64(t.squares[f]+0.1)))
					}
				}
			}
		})
	}
	return nil
}

// derivative adds a feature's share of its penalty to the derivative by its unit's score.
// The corner of |w| is rounded off within 0.1 of 0.
func (t *trainer) derivative(feature int, byScore float32) float32 {
	w := t.weights[feature]
	return byScore + t.shares[feature]*(t.l2*w+t.l1*min(max(10*w, -1), 1))
}
