package models

import (
	"context"
	"math"
	"slices"
)

// A mixture of whole sentences is one of words in which each component's weight
// is its share of the probability of the sentence so far.

// A posterior holds those weights, and their logarithms, which cannot underflow.
type posterior struct{ weights, logs, before []float64 }

func (p *posterior) reset(prior []float64) {
	p.weights, p.logs = append(p.weights[:0], prior...), p.logs[:0]
	for _, w := range prior {
		p.logs = append(p.logs, math.Log(w))
	}
}

// observe takes in each component's probability of a word. One that all of them
// rule out changes nothing.
func (p *posterior) observe(probs []float64) {
	p.before = append(p.before[:0], p.logs...)
	for i, prob := range probs {
		p.logs[i] += math.Log(prob)
	}
	most, sum := slices.Max(p.logs), 0.0
	if math.IsInf(most, -1) {
		copy(p.logs, p.before)
		return
	}
	for i := range p.logs {
		p.logs[i] -= most
		p.weights[i] = math.Exp(p.logs[i])
		sum += p.weights[i]
	}
	for i := range p.weights {
		p.weights[i] /= sum
	}
}

type sentencePredictor struct {
	*mixturePredictor
	posterior
	parts [][]Prediction
	probs []float64
}

func (m *mixture) sentencePredictor() *sentencePredictor {
	p := &sentencePredictor{mixturePredictor: m.wordPredictor(), parts: make([][]Prediction, len(m.components)), probs: make([]float64, len(m.components))}
	p.reset(m.prior)
	return p
}

func (p *sentencePredictor) Predict(ctx context.Context, words []Word, out []Prediction) error {
	for i := range p.parts {
		p.parts[i] = slices.Grow(p.parts[i][:0], len(words))[:len(words)]
		if err := p.predictPart(ctx, i, words, p.parts[i]); err != nil {
			return err
		}
	}
	for j, word := range words {
		var sum Prediction
		if word > Begin {
			for i, part := range p.parts {
				p.probs[i] = part[j].Prob
				addTo(&sum, p.weights[i], part[j])
			}
			p.observe(p.probs)
		} else {
			p.reset(p.prior)
		}
		if at := j - len(words) + len(out); at >= 0 {
			out[at] = sum
		}
	}
	return nil
}

// weightsAfter returns the components' weights for the word after a history.
func (m *mixture) weightsAfter(ctx context.Context, history []Word) ([]float64, error) {
	if !m.bySentence {
		return m.prior, nil
	}
	p, ok := m.idle.Get().(*sentencePredictor)
	if !ok {
		p = m.sentencePredictor()
	}
	if err := p.Predict(ctx, append([]Word{None}, history...), nil); err != nil {
		return nil, err
	}
	defer m.idle.Put(p)
	return slices.Clone(p.weights), nil
}
