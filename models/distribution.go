package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
)

// wordCost is about the most bytes that choosing among words takes for each.
const wordCost = 64

// affordWords refuses a vocabulary that is too large to choose from.
func (m *Model) affordWords() error {
	if need := wordCost * int64(m.limit); need > m.snapshot.DB().Options().Memory {
		return fmt.Errorf("%w: choosing among %d words needs %d MB", store.ErrMemory, m.Vocabulary().Size(), need>>20+1)
	}
	return nil
}

// distribution returns the probabilities of all the words that may follow a history.
func (m *Model) distribution(ctx context.Context, history []Word) (dist.Distribution, error) {
	if err := cmp.Or(ctx.Err(), m.snapshot.Err(), m.affordWords()); err != nil {
		return nil, err
	}
	switch e := m.estimator.(type) {
	case *ngram:
		return m.tables(e.corpus, e, e.context(history), e.minds)
	case *imported:
		return m.tables(e.Corpus, e, e.paths.context(history), false)
	case cache:
		return e.distribution(ctx, history)
	case *mixture:
		return e.distribution(ctx, history)
	case family.Distributor:
		return m.distribute(ctx, e, history)
	}
	return m.distribute(ctx, oneByOne{m}, history)
}

func (m *Model) distribute(ctx context.Context, e family.Distributor, history []Word) (dist.Distribution, error) {
	out := make([]Prediction, m.limit)
	err := e.Distribute(ctx, history, out)
	t := &dist.Table{Probs: make([]float64, len(out)), Orders: make([]uint8, len(out))}
	for word, p := range out {
		t.Probs[word], t.Orders[word] = p.Prob, p.Order
	}
	return t, err
}

// oneByOne is the Distributor of a model that has no faster way.
type oneByOne struct{ *Model }

func (m oneByOne) Distribute(ctx context.Context, history []Word, out []Prediction) error {
	all := []Word{End, Unknown}
	err := m.Vocabulary().EachWord("", func(_ []byte, word Word) bool {
		all = append(all, word)
		return true
	})
	words := append(history[:len(history):len(history)], None)
	for i := 0; i < len(all) && err == nil; i++ {
		words[len(history)] = all[i]
		err = cmp.Or(ctx.Err(), m.Predict(ctx, words, out[all[i]:][:1]))
	}
	return err
}

func (m *mixture) distribution(ctx context.Context, history []Word) (dist.Distribution, error) {
	weights, err := m.weightsAfter(ctx, history)
	if err != nil {
		return nil, err
	}
	sum := &dist.Sum{Weights: weights}
	for i := range m.components {
		c := &m.components[i]
		d, err := c.distribution(ctx, c.translate(new([]Word), history))
		if err != nil {
			return nil, err
		}
		if c.numbers != nil {
			wide := c.widening()
			wide.Narrow, d = d, &wide
		}
		sum.Parts = append(sum.Parts, d)
	}
	return sum, nil
}
