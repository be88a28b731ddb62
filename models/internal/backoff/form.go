package backoff

import (
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A Form is a model as a weighted sum of parts, each of which lists some words
// after a context and backs off for the others.
type Form []Part

// A Part is a backoff model over one trie.
type Part struct {
	NewReader func() Reader
	Corpus    *store.Corpus
	Order     int
	Share     float64
	// ListsAll says that every n-gram of the corpus is listed, however rare.
	ListsAll bool
	// Own gives the part's number for each of the whole model's words, and Scale
	// the share of that word's probability that it gets: less than 1 where
	// several stand for <unk>. Both are nil if the vocabularies are the same.
	Own   []trie.Word
	Scale []float64
}

// A Row is a word that is listed after a context.
type Row struct {
	Word trie.Word
	// Adjusted is the count that the model uses. An imported one has neither.
	Count, Adjusted uint64
	// The word's probability is Direct plus Weight times that after the next
	// shorter context.
	Direct, Weight float64
}

// A Reader reads a Part, on one goroutine. Its methods are given a cursor on a
// context, and that context in the order of the text.
type Reader interface {
	// Rows appends the listed words in order, and returns the backoff weight of
	// the others. The empty context has nothing below it: there every Weight is
	// 0, and the others' probability is returned.
	Rows(rows []Row, at *trie.Cursor, context []trie.Word) ([]Row, float64, error)
	// Chance returns how likely the context is to come before a word.
	Chance(at *trie.Cursor, context []trie.Word) (float64, error)
}
