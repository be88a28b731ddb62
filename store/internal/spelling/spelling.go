// Package spelling holds a whole vocabulary in memory, for bulk work.
package spelling

import (
	"github.com/gramdb/gramdb/store/internal/budget"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A Table spells words by number.
type Table struct {
	text  []byte
	spans []uint64 // of each word in text: its start, and its length in the low bits
}

const (
	lengthBits = 24
	wordCost   = 24 // bytes, with a typical spelling
)

// A Vocabulary is what Load needs of a store.Corpus.
type Vocabulary interface {
	Limit() trie.Word
	EachWord(prefix string, visit func(word []byte, id trie.Word) bool) error
}

// Load reads a vocabulary, unless it would take more than a share of memory.
func Load(v Vocabulary, memory int64, share float64) (*Table, error) {
	if err := budget.Fit(memory, share, int64(v.Limit()), int64(v.Limit())*wordCost); err != nil {
		return nil, err
	}
	t := &Table{spans: make([]uint64, v.Limit())}
	put := func(word []byte, id trie.Word) bool {
		t.spans[id] = uint64(len(t.text))<<lengthBits | uint64(len(word))
		t.text = append(t.text, word...)
		return true
	}
	put([]byte(text.BeginMarker), trie.Begin)
	put([]byte(text.EndMarker), trie.End)
	put([]byte(text.UnknownMarker), trie.Unknown)
	return t, v.EachWord("", put)
}

// Word returns the token with a number below the vocabulary's Limit.
func (t *Table) Word(id trie.Word) []byte {
	return t.text[t.spans[id]>>lengthBits:][:t.spans[id]&(1<<lengthBits-1)]
}

// Bytes returns the length of all the spellings.
func (t *Table) Bytes() int { return len(t.text) }
