package family

import (
	"context"
	"math"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A Vocabulary is the words that a model predicts. A *store.Corpus is one, and
// documents the methods.
type Vocabulary interface {
	Rules() text.Rules
	Size() int
	Limit() trie.Word
	ID(token string) (trie.Word, error)
	Word(id trie.Word) (string, error)
	EachWord(prefix string, visit func(word []byte, id trie.Word) bool) error
	HasUnknown() (bool, error)
}

// An Estimator is a kind of model. Its methods are safe for concurrent use.
type Estimator interface {
	Vocabulary() Vocabulary
	// Order is the length of the longest n-gram that decides a probability, or 0
	// if there is no such limit.
	Order() int
	// Predictor starts on a new text.
	Predictor() Predictor
	// Explain returns the backoff path of a word, longest context first.
	Explain(ctx context.Context, history []trie.Word, word trie.Word) ([]Term, error)
}

// A Predictor reads one text, on one goroutine. It is of no use after an error.
type Predictor interface {
	// Predict reads the next words, and fills out for the last len(out) of them.
	// None and Begin get a zero Prediction.
	Predict(ctx context.Context, words []trie.Word, out []Prediction) error
}

// A Prediction is what a model says of a word, given those before it.
type Prediction struct {
	Prob  float64
	Order uint8 // the length of the longest n-gram found
	// Reach is how many words, up to and with this one, can matter to later ones.
	Reach uint8
	OOV   bool // the word is unknown; set only where a Model has seen its spelling
}

// Log10 returns the logarithm of the probability.
func (p Prediction) Log10() float64 { return math.Log10(p.Prob) }

// Bits returns the surprisal.
func (p Prediction) Bits() float64 { return 0 - math.Log2(p.Prob) }

// A Term is one order of a backoff path. Prob is Direct plus Weight times the
// next Term's Prob; the last Term of a path has Weight 0.
type Term struct {
	// In a mixture, each component has a path, and the mixture's probability is
	// the sum of Share times the first Prob of each. Otherwise Component is empty.
	Component string
	Share     float64

	Order    int    // the context is the last Order-1 words of the history
	Count    uint64 // how often the word followed the context
	Adjusted uint64 // the count that the model uses
	Total    uint64 // of those counts, over all words
	Discount float64
	Direct   float64
	Weight   float64
	Prob     float64
}
