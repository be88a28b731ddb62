package models

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/store/text"
)

// The number of tokens that Generate adds when no length is given, and the most it can.
const (
	defaultLength = 200
	maxLength     = 1_000_000
)

// A Sentence is text that a model has made or chosen, with its probability.
type Sentence struct {
	Text  string
	Log10 float64
}

// GenerateOptions say how Generate draws. The zero value follows the model's own
// probabilities from the start of a sentence.
type GenerateOptions struct {
	From string // the words that the sentence begins with
	// Temperature raises each probability to the power 1/Temperature; 0 means 1.
	Temperature float64
	Top         int        // if above 0, draw only from so many of the best words; 1 is greedy
	Length      int        // the most tokens to add; 0 means 200
	Random      *rand.Rand // nil for a different text each time
}

// Generate draws a sentence, never with <unk> in it. Its Log10 is the model's
// own, and includes the opening words and, unless it was cut short, </s>.
func (m *Model) Generate(ctx context.Context, opts GenerateOptions) (Sentence, error) {
	defer m.snapshot.Hold().Release()
	switch {
	case !(opts.Temperature >= 0) || math.IsInf(opts.Temperature, 0):
		return Sentence{}, fmt.Errorf("the temperature must be a finite number above 0, not %v", opts.Temperature)
	case opts.Length < 0 || opts.Length > maxLength:
		return Sentence{}, fmt.Errorf("the length must be from 1 to %d tokens, not %d", maxLength, opts.Length)
	case opts.Random == nil:
		opts.Random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	tokens, err := m.Tokens(opts.From, false)
	if err != nil {
		return Sentence{}, err
	}
	if len(tokens) == 0 || tokens[0] != text.BeginMarker {
		tokens = slices.Insert(tokens, 0, text.BeginMarker)
	}
	words, err := m.IDs(tokens...)
	if err != nil {
		return Sentence{}, err
	}
	// An automaton or a grammar has nothing to say after words that it rules out.
	if m.trained != nil && len(words) > 1 {
		if opening, err := m.sentence(ctx, tokens[1:], words); err != nil {
			return Sentence{}, err
		} else if math.IsInf(opening.Log10, -1) {
			return Sentence{}, fmt.Errorf("no sentence of %v begins with %.60q, which has probability 0; begin with other words", m.spec, opening.Text)
		}
	}
	for range cmp.Or(opts.Length, defaultLength) {
		history := words
		if order := m.estimator.Order(); order > 0 {
			history = words[max(0, len(words)+1-order):]
		}
		word, err := m.draw(ctx, history, opts)
		if err != nil {
			return Sentence{}, err
		}
		if words = append(words, word); word == End || word == None {
			break
		}
		token, err := m.Vocabulary().Word(word)
		if err != nil {
			return Sentence{}, err
		}
		tokens = append(tokens, token)
	}
	return m.sentence(ctx, tokens[1:], words)
}

// draw returns a word other than <unk>, or None if no other is possible.
func (m *Model) draw(ctx context.Context, history []Word, opts GenerateOptions) (Word, error) {
	d, err := m.distribution(ctx, history)
	if err != nil {
		return None, err
	}
	temperature := cmp.Or(opts.Temperature, 1)
	if opts.Top <= 0 {
		return dist.Sample(d, m.limit, opts.Random, temperature), nil
	}
	best, err := m.ranker.Best(d, "", opts.Top)
	return dist.SampleAmong(best, opts.Random, temperature), err
}

// sentence spells tokens, and scores the words that they stand for.
func (m *Model) sentence(ctx context.Context, tokens []string, words []Word) (Sentence, error) {
	s := Scored{Tokens: words, Predictions: make([]Prediction, len(words))}
	if err := m.Predict(ctx, words, s.Predictions); err != nil {
		return Sentence{}, err
	}
	return Sentence{m.Vocabulary().Rules().Join(tokens), s.Total(0, len(words)).Log10}, nil
}
