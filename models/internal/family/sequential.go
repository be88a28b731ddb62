package family

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gramdb/gramdb/trie"
)

// A Reader is a model's place in a sentence.
type Reader interface {
	// Reset goes to the start of a sentence or, for a fragment, to any place in one.
	Reset(start bool)
	// Prob returns the probability that a word is next.
	Prob(word trie.Word) float64
	// Read moves past a word: unless the model is Continuous, one other than Begin and End.
	Read(ctx context.Context, word trie.Word) error
}

// A matcher is a Reader that knows the length of the longest n-gram that a word would end.
type matcher interface{ Matched(word trie.Word) int }

// Sequential is the Estimator and Distributor of a model that reads each sentence
// from left to right, and by default looks back to its start.
type Sequential struct {
	Words     *Words
	NewReader func() Reader
	// Frequencies, by word, are the probabilities without any context.
	Frequencies []float64
	// Longest, if set, is the most words in a sentence, and TooLong says so.
	Longest int
	TooLong error
	// Span, if set, is the length of the longest n-gram that decides a probability.
	Span int
	// Continuous says that a Reader runs on across sentences, and is reset only by None.
	Continuous bool

	idle sync.Pool // of *place
}

func (s *Sequential) Vocabulary() Vocabulary { return s.Words }
func (s *Sequential) Order() int             { return s.Span }
func (s *Sequential) Predictor() Predictor   { return s.newPlace() }

// Unigram returns the model of the words' frequencies alone.
func (s *Sequential) Unigram() Estimator {
	return &Sequential{Words: s.Words, NewReader: func() Reader { return frequencies(s.Frequencies) }}
}

type frequencies []float64

func (f frequencies) Reset(bool)                            {}
func (f frequencies) Prob(word trie.Word) float64           { return f[word] }
func (f frequencies) Read(context.Context, trie.Word) error { return nil }

// Explain gives a path of one term, since there is no backing off.
func (s *Sequential) Explain(ctx context.Context, history []trie.Word, word trie.Word) (terms []Term, _ error) {
	err := s.after(ctx, history, func(r Reader) {
		p := r.Prob(word)
		terms = []Term{{Order: len(history) + 1, Direct: p, Prob: p}}
	})
	return terms, err
}

// Distribute makes it a Distributor.
func (s *Sequential) Distribute(ctx context.Context, history []trie.Word, out []Prediction) error {
	return s.after(ctx, history, func(r Reader) {
		for word := trie.End; int(word) < len(out); word++ {
			out[word] = s.predict(r, word)
		}
	})
}

func (s *Sequential) predict(r Reader, word trie.Word) Prediction {
	p := Prediction{Prob: r.Prob(word), Order: 1}
	if m, ok := r.(matcher); ok {
		p.Order, p.Reach = uint8(m.Matched(word)), uint8(s.Span-1)
	}
	return p
}

// after lends a Reader that has read a history. One that has read the start of it
// goes on from there, so generating a sentence reads each word once.
func (s *Sequential) after(ctx context.Context, history []trie.Word, use func(Reader)) error {
	p, ok := s.idle.Get().(*place)
	if !ok {
		p = s.newPlace()
	}
	if n := len(p.history); n > len(history) || !slices.Equal(p.history, history[:n]) {
		p.restart(false)
		p.history = p.history[:0]
	}
	rest := history[len(p.history):]
	if err := p.Predict(ctx, rest, nil); err != nil {
		return err
	}
	p.history = append(p.history, rest...)
	use(p.reader)
	s.idle.Put(p)
	return nil
}

type place struct {
	*Sequential
	reader  Reader
	length  int         // of the sentence so far
	history []trie.Word // kept only by after
}

func (s *Sequential) newPlace() *place {
	p := &place{Sequential: s, reader: s.NewReader()}
	p.restart(false)
	return p
}

func (p *place) restart(start bool) {
	p.reader.Reset(start)
	p.length = 0
}

func (p *place) Predict(ctx context.Context, words []trie.Word, out []Prediction) error {
	if err := p.checkLengths(words); err != nil {
		return err
	}
	clear(out)
	for i, word := range words {
		if i%1024 == 0 && ctx.Err() != nil {
			break
		}
		if at := i - len(words) + len(out); at >= 0 && word > trie.Begin {
			out[at] = p.predict(p.reader, word)
		}
		if word == trie.None || word <= trie.End && !p.Continuous {
			p.restart(word == trie.Begin)
			continue
		}
		if err := p.reader.Read(ctx, word); err != nil {
			return err
		}
		p.length++
	}
	return ctx.Err()
}

// checkLengths refuses a sentence that is too long before any time is spent on it.
func (p *place) checkLengths(words []trie.Word) error {
	for i, length := 0, p.length; p.Longest > 0 && i < len(words); i++ {
		if length++; words[i] <= trie.End {
			length = 0
		} else if length > p.Longest {
			var opening []string
			for _, word := range words[max(0, i+1-length) : i+1] {
				opening = append(opening, p.Words.Spelling(word))
			}
			return fmt.Errorf("the sentence with %.40q is too long: %w", strings.Join(opening, " "), p.TooLong)
		}
	}
	return nil
}

// Normalise divides weights by their sum.
func Normalise(weights []float64) {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	for i := range weights {
		weights[i] /= sum
	}
}
