package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
)

// Mix returns the weighted average of models, word by word. The weights must
// sum to 1. Its vocabulary is the union of theirs: each shares the probability
// of <unk> evenly among <unk> and the words that it lacks. Scores from a file
// stay as they are.
func Mix(weights []float64, parts ...*Model) (*Model, error) {
	if slices.Contains(parts, nil) {
		return nil, errors.New("a part of the mixture is nil")
	}
	return newMixture(Spec{Kind: "mix", Weights: weights}, parts)
}

func newMixture(spec Spec, parts []*Model) (_ *Model, err error) {
	if spec.Weights, err = checkWeights(spec.Weights, len(parts)); err != nil {
		return nil, err
	}
	for _, part := range parts {
		if !part.Normalised() {
			return nil, fmt.Errorf("cannot mix %v, because its scores are not probabilities; use kn or katz", part.spec)
		}
		if part.snapshot != parts[0].snapshot {
			return nil, errors.New("the models of a mixture must be made from one snapshot")
		}
	}
	lenders := slices.DeleteFunc(slices.Clone(parts), (*Model).borrowsWords)
	if len(lenders) == 0 {
		return mixOver(nil, spec, parts)
	}
	vocabulary := lenders[0].Vocabulary()
	for _, part := range lenders {
		if err := checkRules(lenders[0].spec, vocabulary.Rules(), part); err != nil {
			return nil, err
		}
		if vocabulary, err = unite(vocabulary, part.Vocabulary()); err != nil {
			return nil, err
		}
	}
	return mixOver(vocabulary, spec, parts)
}

// checkRules refuses to mix a model that has those rules with one that has others.
func checkRules(spec Spec, rules text.Rules, other *Model) error {
	if theirs := other.Vocabulary().Rules(); !rules.Compatible(theirs) {
		return fmt.Errorf("cannot mix %v (%s) with %v (%s), because they tokenise text differently", spec, rules.Describe(), other.spec, theirs.Describe())
	}
	return nil
}

// mixOver mixes parts over a vocabulary that has all their words, or over nil if
// they all wait to borrow one.
func mixOver(vocabulary Vocabulary, spec Spec, parts []*Model) (_ *Model, err error) {
	mix := &mixture{vocabulary: cmp.Or(vocabulary, parts[0].Vocabulary()), bySentence: spec.Options["level"] == "sentence"}
	spec.Corpus, spec.Parts, parts = "", nil, slices.Clone(parts)
	for i, part := range parts {
		if vocabulary != nil {
			if part, err = part.within(vocabulary); err != nil {
				return nil, err
			}
		}
		parts[i], spec.Parts = part, append(spec.Parts, part.spec)
		c := component{Model: part, unknownShare: 1 / float64(1+mix.vocabulary.Size()-part.Vocabulary().Size())}
		if vocabulary != nil && part.Vocabulary() != vocabulary {
			if c.numbers, err = translation(mix.vocabulary, part.Vocabulary()); err != nil {
				return nil, err
			}
			c.widening = sync.OnceValue(func() dist.Widened { return dist.Widen(c.numbers, c.limit) })
		}
		mix.components = append(mix.components, c)
	}
	m := newModel(parts[0].snapshot, spec, mix)
	mix.prior, m.empty = withoutEmpty(spec.Weights, parts)
	return m, nil
}

// withoutEmpty shares the weights of empty parts among the others, if any are left.
func withoutEmpty(weights []float64, parts []*Model) (shared []float64, empty error) {
	shared, sum := slices.Clone(weights), 0.0
	for i, part := range parts {
		if part.empty != nil {
			shared[i], empty = 0, part.empty
		}
		sum += shared[i]
	}
	if empty == nil || sum == 0 {
		return weights, empty
	}
	for i := range shared {
		shared[i] /= sum
	}
	return shared, nil
}

// checkWeights allows for rounding in written weights, and takes it out.
func checkWeights(weights []float64, parts int) ([]float64, error) {
	if len(weights) != parts || parts == 0 {
		return nil, fmt.Errorf("a mixture needs one weight for each model, and at least one; it has %d for %d", len(weights), parts)
	}
	sum := 0.0
	for _, w := range weights {
		if sum += w; !(w >= 0) {
			return nil, fmt.Errorf("a mixture's weights cannot be negative, as %v is", w)
		}
	}
	if math.Abs(sum-1) > 1e-6 {
		return nil, fmt.Errorf("a mixture's weights must sum to 1, but %v sum to %.9g", weights, sum)
	}
	weights = slices.Clone(weights)
	for i := 0; i < parts && math.Abs(sum-1) > 1e-14; i++ {
		weights[i] /= sum
	}
	return weights, nil
}

type mixture struct {
	vocabulary Vocabulary
	components []component
	prior      []float64 // the weights
	bySentence bool
	idle       sync.Pool // of *sentencePredictor
}

// A component is a model over its mixture's vocabulary.
type component struct {
	*Model
	numbers      []Word              // its number for each of the mixture's, or nil if the same
	widening     func() dist.Widened // of its distributions, if it has numbers
	unknownShare float64
}

// translate returns words in the component's numbers, in buf if they differ.
func (c *component) translate(buf *[]Word, words []Word) []Word {
	if c.numbers == nil {
		return words
	}
	*buf = slices.Grow((*buf)[:0], len(words))
	for _, w := range words {
		*buf = append(*buf, c.numbers[w])
	}
	return *buf
}

func (m *mixture) Vocabulary() Vocabulary { return m.vocabulary }

func (m *mixture) Order() (order int) {
	for _, c := range m.components {
		if m.bySentence || c.estimator.Order() == 0 {
			return 0
		}
		order = max(order, c.estimator.Order())
	}
	return order
}

func (m *mixture) Explain(ctx context.Context, history []Word, word Word) (terms []Term, _ error) {
	weights, err := m.weightsAfter(ctx, history)
	if err != nil {
		return nil, err
	}
	for i, c := range m.components {
		words := c.translate(new([]Word), append(slices.Clip(history), word))
		own := words[len(history)]
		path, err := c.estimator.Explain(ctx, words[:len(history)], own)
		if err != nil {
			return nil, err
		}
		for _, t := range path {
			if t.Component == "" {
				t.Component, t.Share = c.spec.String(), 1
			}
			if t.Share *= weights[i]; own == Unknown {
				t.Direct *= c.unknownShare
				t.Prob *= c.unknownShare
			}
			terms = append(terms, t)
		}
	}
	return terms, nil
}

func (m *mixture) Predictor() family.Predictor {
	if m.bySentence {
		return m.sentencePredictor()
	}
	return m.wordPredictor()
}

func (m *mixture) wordPredictor() *mixturePredictor {
	p := &mixturePredictor{mixture: m}
	for _, c := range m.components {
		p.predictors = append(p.predictors, c.estimator.Predictor())
	}
	return p
}

type mixturePredictor struct {
	*mixture
	predictors []family.Predictor
	words      []Word
	part       []Prediction
}

func (p *mixturePredictor) Predict(ctx context.Context, words []Word, out []Prediction) error {
	clear(out)
	p.part = slices.Grow(p.part[:0], len(out))[:len(out)]
	for i, weight := range p.prior {
		if err := p.predictPart(ctx, i, words, p.part); err != nil {
			return err
		}
		for j, part := range p.part {
			addTo(&out[j], weight, part)
		}
	}
	return nil
}

// predictPart is Predict for one component.
func (p *mixturePredictor) predictPart(ctx context.Context, i int, words []Word, out []Prediction) error {
	c := &p.components[i]
	own := c.translate(&p.words, words)
	err := p.predictors[i].Predict(ctx, own, out)
	for j := 0; j < len(out) && c.unknownShare != 1; j++ {
		if at := len(own) - len(out) + j; own[at] == Unknown {
			if out[j].Prob *= c.unknownShare; words[at] != Unknown {
				out[j].Order = 1 // whatever n-gram was found, it is not this word's
			}
		}
	}
	return err
}

func addTo(p *Prediction, weight float64, part Prediction) {
	p.Prob += weight * part.Prob
	p.Order, p.Reach = max(p.Order, part.Order), max(p.Reach, part.Reach)
}
