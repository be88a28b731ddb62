package models

import (
	"cmp"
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
func (m *Model) after(ctx context.Context, context string) (dist.Distribution, []string, error) {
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
// <unk> nor any word of probability 0. An error ends it.
func (m *Model) Next(ctx context.Context, context, prefix string) iter.Seq2[Candidate, error] {
	return func(yield func(Candidate, error) bool) {
		if err := m.rank(ctx, context, prefix, func(c Candidate) bool { return yield(c, nil) }); err != nil {
			yield(Candidate{}, err)
		}
	}
}

func (m *Model) rank(ctx context.Context, context, prefix string, visit func(Candidate) bool) error {
	defer m.snapshot.Hold().Release()
	d, _, err := m.after(ctx, context)
	if err != nil {
		return err
	}
	prefix = m.Vocabulary().Rules().NormalizePart(prefix, true, false)
	for done, k := 0, 12; ; done, k = k, 16*k {
		best, err := m.ranker.Best(d, prefix, k)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, e := range best[done:] {
			if e.Spelling == "" {
				if e.Spelling, err = m.Vocabulary().Word(e.Word); err != nil {
					return err
				}
			}
			if !visit(Candidate{e.Spelling, Prediction{Prob: e.Prob, Order: e.Order}}) {
				return nil
			}
		}
		if len(best) < k {
			return nil
		}
	}
}

// Entropy returns the bits of uncertainty about the word after a context, and
// the tokens of the context that the model uses.
func (m *Model) Entropy(ctx context.Context, context string) (bits float64, used []string, _ error) {
	defer m.snapshot.Hold().Release()
	d, used, err := m.after(ctx, context)
	if err != nil {
		return 0, nil, err
	}
	return dist.Entropy(d, m.limit), used, nil
}
