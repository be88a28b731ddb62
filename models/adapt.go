package models

import (
	"fmt"
	"math"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
)

// An adapter is a trained model that can go on learning from the text that it scores.
type adapter interface {
	Adapt(rate float64, every int) *family.Sequential
}

// mostBetweenSteps bounds the words whose activations an adapting model holds.
const mostBetweenSteps = 1000

func buildAdaptive(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	if len(spec.Parts) != 1 {
		return nil, fmt.Errorf("adapt takes one trained rnn, not %d models", len(spec.Parts))
	}
	o := spec.options()
	rate, every := o.Positive("rate", 0.004, 1), o.Int("every", 10, 1, math.MaxInt32)
	if err := o.Err(); err != nil {
		return nil, err
	} else if every > mostBetweenSteps {
		return nil, fmt.Errorf("the every of adapt must be at most %d, not %d", mostBetweenSteps, every)
	}
	base, err := build(snapshot, spec.Parts[0])
	if err != nil {
		return nil, err
	}
	a, ok := base.trained.(adapter)
	if !ok {
		return nil, fmt.Errorf("only a trained rnn can adapt, and %v is none; mix it with cache() instead", base.spec)
	}
	spec.Corpus, spec.Parts = "", []Spec{base.spec}
	return newModel(snapshot, spec.with("rate", rate).with("every", float64(every)), a.Adapt(rate, every)), nil
}
