package memm

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/fit"
	"github.com/gramdb/gramdb/models/internal/tagging"
)

const (
	// A feature seen so often has a weight for every label, and a rarer one only
	// for those that it was seen with.
	common = 100
	// block is how many tokens' errors are held at once, to stay in the cache.
	block = 2048
	piece = 128 // of a block, for one thread
	// featureBytes is about the memory that a feature takes, without its weights.
	featureBytes = 100
)

// A problem is the regularised log-loss of a model's weights on tagged text.
type problem struct {
	*model
	job *family.Job
	l2  float64

	gold   []int     // each token's label
	active [][]int32 // by template, each token's feature
	// The search is over weights divided by scales, which even out the curvature
	// between common and rare features, and so save most of the iterations.
	scales []float64
	errors []float64 // a block's predicted less its true labels
}

func train(ctx context.Context, job *family.Job) (family.Model, error) {
	iterations := job.Int("iterations", 60, 1, 100_000)
	p, err := newProblem(ctx, job)
	if err != nil {
		return nil, err
	}
	x := make([]float64, len(p.weights))
	objective := func(x, gradient []float64) float64 { return p.loss(ctx, x, gradient) }
	opts := fit.Options{Iterations: iterations, Tolerance: 1e-5, Progress: func(done float64) { job.Progress("training", done) }}
	_, err = fit.Minimize(ctx, objective, x, opts)
	p.setWeights(x)
	return p.model, err
}

func newProblem(ctx context.Context, job *family.Job) (*problem, error) {
	order, l2 := job.Int("order", 2, 1, 3), job.Number("l2", 0.2, 1e-6, 1e6)
	layout, err := tagging.LayoutOf(job)
	if err != nil {
		return nil, err
	}
	p := &problem{model: newModel(layout, order), job: job, l2: l2}
	var sentences []conll.Sentence
	tags := map[string]bool{}
	tokenBytes := int64(4*len(p.templates) + 32*(2+len(layout.Inputs)))
	census, err := layout.Read(ctx, job, func(s *conll.Sentence) error {
		for i := range s.Len() {
			if tags[tagging.TagAt(s, i)] = true; len(tags) > tagging.MaxTags {
				return tagging.ErrTooManyTags
			}
		}
		sentences = append(sentences, *s)
		return job.Afford(job.Tokens * tokenBytes)
	})
	if err != nil {
		return nil, err
	}
	if len(sentences) == 0 {
		return nil, errors.New("there is no tagged text to train on")
	}
	if err := census.Check(nil); err != nil {
		return nil, err
	}
	p.tags = slices.Sorted(maps.Keys(tags))
	p.scheme = tagging.SchemeOf(p.tags, census.Pairs)
	census.NoteSlips(p.scheme, job.Notice)
	p.findLabels(sentences)
	if err := p.findFeatures(ctx, sentences, job.Tokens*tokenBytes); err != nil {
		return nil, err
	}
	return p, p.findWeights(job.Tokens*tokenBytes + featureBytes*int64(len(p.features)))
}

func (p *problem) findLabels(sentences []conll.Sentence) {
	numbers := map[outcome]int{}
	for _, s := range sentences {
		for i := range s.Len() {
			tag, _ := slices.BinarySearch(p.tags, tagging.TagAt(&s, i))
			l := outcome{tag, p.scheme != tagging.Free && tagging.Joined(tagging.TagAt(&s, i), tagging.TagAt(&s, i+1))}
			if _, ok := numbers[l]; !ok {
				numbers[l], p.labels = len(p.labels), append(p.labels, l)
			}
			p.gold = append(p.gold, numbers[l])
		}
	}
}

func (p *problem) findFeatures(ctx context.Context, sentences []conll.Sentence, held int64) error {
	for range p.templates {
		p.active = append(p.active, make([]int32, len(p.gold)))
	}
	var views page
	token := 0
	for _, s := range sentences {
		p.read(&views, &s, p.atoms.Intern)
		earlier, last := len(p.labels), len(p.labels)
		for i := range s.Len() {
			for template, active := range p.active {
				f := p.feature(&views, template, i, earlier, last)
				number, ok := p.numbers[f]
				if !ok {
					number = int32(len(p.features))
					p.numbers[f], p.features = number, append(p.features, f)
				}
				active[token] = number
			}
			earlier, last = last, p.gold[token]
			token++
		}
		if err := errors.Join(ctx.Err(), p.job.Afford(held+featureBytes*int64(len(p.features)))); err != nil {
			return err
		}
	}
	return nil
}

// findWeights decides which labels each feature has a weight for.
func (p *problem) findWeights(held int64) error {
	counts, seen := make([]int32, len(p.features)), make([][]uint16, len(p.features))
	for _, active := range p.active {
		for token, f := range active {
			if counts[f]++; counts[f] < common {
				seen[f] = append(seen[f], uint16(p.gold[token]))
			}
		}
	}
	for f, labels := range seen {
		slices.Sort(labels)
		if labels = slices.Compact(labels); counts[f] >= common {
			labels = labels[:0]
			for l := range p.labels {
				labels = append(labels, uint16(l))
			}
		}
		p.targets = append(p.targets, labels...)
		p.starts = append(p.starts, int32(len(p.targets)))
		if len(p.targets) > math.MaxInt32 {
			return errors.New("this memm would have over two billion weights; train it on less text")
		}
	}
	if err := p.job.Afford(held + 8*(fit.Vectors+2)*int64(len(p.targets))); err != nil {
		return err
	}
	p.weights, p.scales, p.errors = make([]float64, len(p.targets)), make([]float64, len(p.targets)), make([]float64, block*len(p.labels))
	// A weight's curvature grows with how often its feature and its label were seen together.
	for _, active := range p.active {
		for token, f := range active {
			at, _ := slices.BinarySearch(p.targets[p.starts[f]:p.starts[f+1]], uint16(p.gold[token]))
			p.scales[int(p.starts[f])+at]++
		}
	}
	for f, count := range counts {
		for at := p.starts[f]; at < p.starts[f+1]; at++ {
			p.scales[at] = 1 / math.Sqrt(p.l2+0.05*p.scales[at]+0.001*float64(count))
		}
	}
	return nil
}

func (p *problem) setWeights(x []float64) {
	for i, scale := range p.scales {
		p.weights[i] = x[i] * scale
	}
}

// loss is a fit.Objective. Threads share out a block's tokens, and then the
// templates, whose weights are apart; so the sums do not depend on their number.
func (p *problem) loss(ctx context.Context, x, gradient []float64) (loss float64) {
	p.setWeights(x)
	for i, w := range p.weights {
		loss, gradient[i] = loss+p.l2*w*w/2, p.l2*w
	}
	for start := 0; start < len(p.gold) && ctx.Err() == nil; start += block {
		end := min(start+block, len(p.gold))
		var losses [block / piece]float64
		family.Share(p.job.Threads, len(losses), func(_, i int) {
			if from := start + i*piece; from < end {
				losses[i] = p.predict(from, min(from+piece, end), p.errors[i*piece*len(p.labels):])
			}
		})
		for _, l := range losses {
			loss += l
		}
		family.Share(p.job.Threads, len(p.active), func(_, template int) { p.blame(p.active[template][start:end], gradient) })
	}
	for i, scale := range p.scales {
		gradient[i] *= scale
	}
	return loss
}

// predict fills in the errors of some tokens, and returns their loss.
func (p *problem) predict(from, to int, errors []float64) (loss float64) {
	n := len(p.labels)
	clear(errors[:(to-from)*n])
	for _, active := range p.active {
		for i, f := range active[from:to] {
			p.score(errors[i*n:][:n], p.weights, f)
		}
	}
	for i, gold := range p.gold[from:to] {
		scores := errors[i*n:][:n]
		right := scores[gold]
		loss += fit.Softmax(scores, scores, 1) - right
		scores[gold]--
	}
	return loss
}

// blame adds a block's errors to the gradient of one template's features.
func (p *problem) blame(active []int32, gradient []float64) {
	n := len(p.labels)
	for i, f := range active {
		errors, from, to := p.errors[i*n:][:n], p.starts[f], p.starts[f+1]
		if g := gradient[from:to]; len(g) == len(errors) {
			for j, e := range errors {
				g[j] += e
			}
		} else {
			for j, target := range p.targets[from:to] {
				g[j] += errors[target]
			}
		}
	}
}
