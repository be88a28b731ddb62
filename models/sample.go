package models

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/gramdb/gramdb/models/internal/dist"
)

// draw returns a word other than <unk>, or None if no other is possible.
func (m *Model) draw(ctx context.Context, history []Word, opts GenerateOptions) (Word, error) {
	temperature := cmp.Or(opts.Temperature, 1)
	for try := 0; try < 8 && temperature == 1 && opts.Top <= 0 && m.Normalised(); try++ {
		if word, err := m.sample(ctx, history, opts.Random); word > Begin && word != Unknown || err != nil {
			return word, err
		}
	}
	d, err := m.distribution(ctx, history)
	if err != nil {
		return None, err
	}
	return d.Sample(opts.Random, temperature, opts.Top), nil
}

// sample draws any word with its own probability. A model that is a weighted sum
// first draws a term, and so need not work out the others.
func (m *Model) sample(ctx context.Context, history []Word, random *rand.Rand) (Word, error) {
	if err := cmp.Or(ctx.Err(), m.snapshot.Err()); err != nil {
		return None, err
	}
	switch e := m.estimator.(type) {
	case *mixture:
		return e.sample(ctx, history, random)
	case *ngram:
		if e.rule == nil {
			if word, err := e.sampleFollower(e.context(history), random); word != None || err != nil {
				return word, err
			}
			history = nil
		}
	}
	d, err := m.distribution(ctx, history)
	if err != nil || random.Float64() < d.Shared[0] {
		return Unknown, err
	}
	return d.Sample(random, 1, 0), nil
}

func (m *mixture) sample(ctx context.Context, history []Word, random *rand.Rand) (Word, error) {
	weights, err := m.weightsAfter(ctx, history)
	if err != nil {
		return None, err
	}
	c := &m.components[dist.Pick(random, weights)]
	word, err := c.sample(ctx, c.translate(new([]Word), history), random)
	switch {
	case c.numbers == nil:
		return word, err
	case word == Unknown:
		return c.lacks[random.IntN(len(c.lacks))], err
	}
	return c.inMixture[word], err
}

// sampleFollower draws from the longest context down, and returns None if the
// draw passes on to the unigrams.
func (n *ngram) sampleFollower(history []Word, random *rand.Rand) (Word, error) {
	cursor := n.corpus.Cursor()
	for cursor.Seek(history); len(cursor.Path()) > 0; cursor.Up() {
		context := history[len(history)-len(cursor.Path()):]
		level := n.levelOf(cursor, context)
		_, _, weight := n.termsAt(context, len(context), &level)
		left := random.Float64() - weight
		if left < 0 {
			continue
		}
		for word, counts := range cursor.Followers(0) {
			level.Count = n.countAt(context, counts)
			_, direct, _ := n.terms(len(context), &level)
			if left -= direct; left < 0 {
				return word, cursor.Err()
			}
		}
	}
	return None, cursor.Err()
}
