package models

import (
	"context"
	"iter"

	"github.com/gramdb/gramdb/models/internal/dist"
)

// A Candidate is a word that may come next.
type Candidate struct {
	Word string
	Prediction
}

// after returns the distribution that follows a context, and the tokens used of it.
func (m *Model) after(ctx context.Context, context string) (*dist.Distribution, []string, error) {
	tokens, err := m.Tokens(context, true)
	if err != nil {
		return nil, nil, err
	}
	history, err := m.IDs(tokens...)
	if err != nil {
		return nil, nil, err
	}
	d, err := m.distribution(ctx, history)
	return d, tokens, err
}

// Next ranks the words that begin with prefix by their probability after a
// context, which is taken as Prob takes it. The ranking is exact, with ties in
// byte order, and is worked out as far as it is read. It includes </s>, but not
// <unk> nor any word of probability 0.
func (m *Model) Next(ctx context.Context, context, prefix string) (iter.Seq[Candidate], error) {
	defer m.snapshot.Hold().Release()
	d, _, err := m.after(ctx, context)
	if err != nil {
		return nil, err
	}
	span := d.Narrow(d.All(), 0, []byte(m.Vocabulary().Rules().NormalizePart(prefix, true, false)))
	return func(yield func(Candidate) bool) {
		for e := range d.Ranked(span) {
			if !yield(Candidate{d.Spelling(e.Word), Prediction{Prob: e.Prob, Order: e.Order}}) {
				return
			}
		}
	}, nil
}

// Entropy returns the bits of uncertainty about the word after a context, and
// the tokens of the context that the model uses.
func (m *Model) Entropy(ctx context.Context, context string) (bits float64, used []string, _ error) {
	defer m.snapshot.Hold().Release()
	d, used, err := m.after(ctx, context)
	if err != nil {
		return 0, nil, err
	}
	return d.Entropy(), used, nil
}
