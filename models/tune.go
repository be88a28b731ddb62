package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// Expectation-maximisation stops when no weight moves by settled, or after mostRounds.
const (
	settled    = 1e-7
	mostRounds = 1000
)

// Tune returns a mixture with the weights, or jm with the lambdas, that make
// held-out text most likely. The parts of a mixture stay as they are. Of text
// that outgrows the store's memory budget it uses the start, with a notice.
func Tune(ctx context.Context, snapshot *store.Snapshot, spec Spec, sources ...text.Source) (Spec, error) {
	defer snapshot.Hold().Release()
	m, err := Build(snapshot, spec)
	if err != nil {
		return Spec{}, err
	}
	spec = m.spec
	spec.Name = ""
	if spec.Kind != "mix" && spec.Kind != "jm" {
		return Spec{}, fmt.Errorf("%v has no weights to tune; only mix and jm do", m.spec)
	}
	words, err := m.heldOut(ctx, sources, 64+8*max(len(spec.Parts), m.estimator.Order()))
	if err != nil {
		return Spec{}, err
	}
	if mix, ok := m.estimator.(*mixture); ok {
		spec.Weights, err = mix.tune(ctx, words)
		return spec, err
	}
	lambdas, err := tuneJM(ctx, m.estimator.(*ngram), words)
	values := make([]any, len(lambdas))
	for i, lambda := range lambdas {
		values[i] = lambda
	}
	return spec.with("lambda", values), err
}

// heldOut reads as many words as half the memory allows, at cost bytes each.
func (m *Model) heldOut(ctx context.Context, sources []text.Source, cost int) (words []Word, _ error) {
	opts, errFull := m.snapshot.DB().Options(), errors.New("full")
	most := int(min(opts.Memory/2/int64(cost), math.MaxInt32))
	_, err := m.Read(ctx, ReadOptions{}, sources, func(blocks []*Scored) error {
		for _, b := range blocks {
			from := 0
			for _, r := range b.Records {
				for n := r.Weight; n > 0 && r.End > from && len(words) <= most; n-- {
					words = append(words, b.Tokens[from:r.End]...)
				}
				from = r.End
			}
			if words = append(words, b.Tokens[from:]...); len(words) > most {
				return errFull
			}
		}
		return nil
	})
	if errors.Is(err, errFull) {
		if words, err = words[:most], nil; opts.Notice != nil {
			opts.Notice(fmt.Sprintf("tuning on the first %d tokens, which is all that the memory budget holds", most))
		}
	}
	if err == nil && !slices.ContainsFunc(words, func(w Word) bool { return w > Begin }) {
		err = errors.New("the held-out text has no words to tune on")
	}
	return words, err
}

// maximise starts from weights, and repeats a round that returns better ones.
func maximise(ctx context.Context, weights []float64, round func([]float64) []float64) ([]float64, error) {
	for i := 0; i < mostRounds && ctx.Err() == nil; i++ {
		before := weights
		if weights = round(before); slices.EqualFunc(before, weights, func(a, b float64) bool { return math.Abs(a-b) < settled }) {
			break
		}
	}
	return weights, ctx.Err()
}

// likelihoods returns a row for each word or sentence, in proportion to the
// probability that each component gives it.
func (m *mixture) likelihoods(ctx context.Context, words []Word) ([]float64, error) {
	for _, c := range m.components {
		if c.empty != nil {
			return nil, c.empty
		}
	}
	n, p := len(m.components), m.wordPredictor()
	rows, out := make([]float64, n*len(words)), make([]Prediction, len(words))
	for i := range n {
		if err := p.predictPart(ctx, i, words, out); err != nil {
			return nil, err
		}
		p.predictors[i] = nil // let its buffers go
		for j := range out {
			rows[j*n+i] = out[j].Prob
		}
	}
	if !m.bySentence {
		return rows, nil
	}
	var sentence posterior
	sentences, equal := rows[:0], slices.Repeat([]float64{1}, n)
	for j, word := range words {
		if word <= Begin {
			sentence.reset(equal)
		} else if sentence.observe(rows[j*n:][:n]); word == End {
			sentences = append(sentences, sentence.weights...)
		}
	}
	return sentences, nil
}

func (m *mixture) tune(ctx context.Context, words []Word) ([]float64, error) {
	rows, err := m.likelihoods(ctx, words)
	if err != nil {
		return nil, err
	}
	n := len(m.components)
	return maximise(ctx, slices.Repeat([]float64{1 / float64(n)}, n), func(weights []float64) []float64 {
		shares, events := make([]float64, n), 0.0
		for row := range slices.Chunk(rows, n) {
			sum := 0.0
			for i, p := range row {
				sum += weights[i] * p
			}
			if sum > 0 {
				events++
				for i, p := range row {
					shares[i] += weights[i] * p / sum
				}
			}
		}
		if events == 0 {
			return weights
		}
		for i := range shares {
			shares[i] /= events
		}
		return shares
	})
}

// tuneJM sets each order's lambda to the share of the words that reach it which
// it is expected to produce.
func tuneJM(ctx context.Context, n *ngram, words []Word) ([]float64, error) {
	// Each word has a relative frequency at each depth, or -1 if that context is unseen.
	frequencies, walker := make([]float64, 0, n.order*len(words)), n.corpus.Walker(0)
	// In order of the word before, the paths share their pages.
	places := make([]uint64, 0, len(words))
	for i, word := range words {
		if word > Begin {
			places = append(places, uint64(words[max(0, i-1)])<<32|uint64(i))
		}
	}
	slices.Sort(places)
	for _, place := range places {
		i := uint32(place)
		levels := walker.Walk(n.context(words[:i]), words[i])
		for depth := range n.order {
			if l := levelAt(levels, depth); l.Sum > 0 {
				frequencies = append(frequencies, float64(l.Count)/float64(l.Sum))
			} else {
				frequencies = append(frequencies, -1)
			}
		}
	}
	if err := walker.Err(); err != nil {
		return nil, err
	}
	return maximise(ctx, slices.Repeat([]float64{0.5}, n.order), func(lambdas []float64) []float64 {
		produced, reached, upTo := make([]float64, n.order), make([]float64, n.order), make([]float64, n.order)
		for row := range slices.Chunk(frequencies, n.order) {
			p := n.uniform
			for depth, f := range row {
				if f >= 0 {
					p = lambdas[depth]*f + (1-lambdas[depth])*p
				}
				upTo[depth] = p
			}
			scale := 1 / p
			for depth, f := range slices.Backward(row) {
				if f >= 0 {
					produced[depth] += scale * lambdas[depth] * f
					reached[depth] += scale * upTo[depth]
					scale *= 1 - lambdas[depth]
				}
			}
		}
		next := slices.Clone(lambdas)
		for depth := range next {
			if reached[depth] > 0 {
				// Stopping short of 1 leaves something for words that this text lacks.
				next[depth] = min(produced[depth]/reached[depth], 1-1e-6)
			}
		}
		return next
	})
}
