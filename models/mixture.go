package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Mix returns the weighted average of models, word by word. The weights must
// sum to 1. Its vocabulary is the union of theirs: each shares the probability
// of <unk> evenly among <unk> and the words that it lacks.
func Mix(weights []float64, parts ...*Model) (*Model, error) {
	weights, err := checkWeights(weights, len(parts))
	if err != nil {
		return nil, err
	}
	mix := &mixture{vocabulary: parts[0].Vocabulary()}
	spec := Spec{Kind: "mix", Weights: weights}
	for _, part := range parts {
		if part.snapshot != parts[0].snapshot {
			return nil, errors.New("the models of a mixture must be made from one snapshot")
		}
		if first, rules := mix.vocabulary.Rules(), part.Vocabulary().Rules(); !first.Compatible(rules) {
			return nil, fmt.Errorf("cannot mix %v (%+v) with %v (%+v), because they tokenise text differently", parts[0].spec, first, part.spec, rules)
		}
		spec.Parts = append(spec.Parts, part.spec)
		if mix.vocabulary, err = unite(mix.vocabulary, part.Vocabulary()); err != nil {
			return nil, err
		}
	}
	for i, part := range parts {
		c := component{Model: part, weight: weights[i], unknownShare: 1 / float64(1+mix.vocabulary.Size()-part.Vocabulary().Size())}
		if part.Vocabulary() != mix.vocabulary {
			if c.numbers, err = translation(mix.vocabulary, part.Vocabulary()); err != nil {
				return nil, err
			}
		}
		mix.components = append(mix.components, c)
	}
	return newModel(parts[0].snapshot, spec, mix), nil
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
}

// A component is a model over its mixture's vocabulary.
type component struct {
	*Model
	weight       float64
	numbers      []Word // its number for each of the mixture's, or nil if the same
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
		if c.estimator.Order() == 0 {
			return 0
		}
		order = max(order, c.estimator.Order())
	}
	return order
}

func (m *mixture) Explain(ctx context.Context, history []Word, word Word) (terms []Term, _ error) {
	for _, c := range m.components {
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
			if t.Share *= c.weight; own == Unknown {
				t.Direct *= c.unknownShare
				t.Prob *= c.unknownShare
			}
			terms = append(terms, t)
		}
	}
	return terms, nil
}

func (m *mixture) Predictor() Predictor {
	p := &mixturePredictor{mixture: m}
	for _, c := range m.components {
		p.predictors = append(p.predictors, c.estimator.Predictor())
	}
	return p
}

type mixturePredictor struct {
	*mixture
	predictors []Predictor
	words      []Word
	part       []Prediction
}

func (p *mixturePredictor) Predict(ctx context.Context, words []Word, out []Prediction) error {
	clear(out)
	p.part = slices.Grow(p.part[:0], len(out))[:len(out)]
	for i := range p.components {
		c := &p.components[i]
		own := c.translate(&p.words, words)
		if err := p.predictors[i].Predict(ctx, own, p.part); err != nil {
			return err
		}
		for j, word := range own[len(own)-len(out):] {
			part, sum := p.part[j], &out[j]
			if word == Unknown {
				part.Prob *= c.unknownShare
			}
			sum.Prob += c.weight * part.Prob
			sum.Order, sum.Reach = max(sum.Order, part.Order), max(sum.Reach, part.Reach)
		}
	}
	return nil
}
