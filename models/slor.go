package models

import (
	"context"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
)

// SLOR is the syntactic log-odds ratio of Pauls and Klein (2012): how much more
// likely a text is than its words alone, in log10 for each token. unigram is
// [Model.UnigramLog10] of the same tokens. It is NaN without tokens.
func (t Total) SLOR(unigram float64) float64 { return (t.Log10 - unigram) / float64(t.Tokens) }

// UnigramLog10 scores tokens, such as some of a [Scored], by the frequencies of
// the words alone. It adds up over the pieces of a text.
func (m *Model) UnigramLog10(ctx context.Context, tokens []Word) (float64, error) {
	defer m.snapshot.Hold().Release()
	unigram, err := m.unigram()
	if err != nil {
		return 0, err
	}
	sum := 0.0
	for piece := range slices.Chunk(tokens, 64) {
		var out [64]Prediction
		if unigram.estimator.Order() == 1 {
			err = unigram.Predict(ctx, piece, out[:len(piece)])
		} else {
			for i := 0; i < len(piece) && err == nil; i++ {
				err = unigram.Predict(ctx, piece[i:i+1], out[i:i+1])
			}
		}
		if err != nil {
			return math.NaN(), err
		}
		sum += (&Scored{Tokens: piece, Predictions: out[:]}).Total(0, len(piece)).Log10
	}
	return sum, nil
}

// newUnigram returns add-one unigrams of the model's corpus, or the mixture of
// its components'. A trained model gives its own, or is asked without context.
func (m *Model) newUnigram() (_ *Model, err error) {
	if mix, ok := m.estimator.(*mixture); ok {
		plain := &mixture{vocabulary: mix.vocabulary, prior: mix.prior, components: slices.Clone(mix.components)}
		for i, c := range mix.components {
			if plain.components[i].Model, err = c.unigram(); err != nil {
				return nil, err
			}
		}
		return newModel(m.snapshot, m.spec, plain), nil
	}
	if e, ok := m.trained.(interface{ Unigram() family.Estimator }); ok {
		return newModel(m.snapshot, m.spec, e.Unigram()), nil
	}
	if c, ok := m.Vocabulary().(*store.Corpus); ok {
		return Build(m.snapshot, Spec{Kind: "addk", Corpus: c.Name(), Options: map[string]any{"order": 1}})
	}
	return m, nil
}
