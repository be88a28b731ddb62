package models

import (
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/trie"
)

// A Word is a word's number in a model's Vocabulary. In a stream of them,
// a sentence is Begin, its words, End; None makes a model forget all before it.
type Word = trie.Word

// The numbers that every Vocabulary has.
const (
	None    = trie.None
	Begin   = trie.Begin
	End     = trie.End
	Unknown = trie.Unknown
)

// These are defined where the trained families can import them.
type (
	// A Vocabulary is the words that a model predicts. A *store.Corpus is one, and
	// documents the methods: Rules, Size, Limit, ID, Word, EachWord and HasUnknown.
	Vocabulary = family.Vocabulary
	// A Prediction is what a model says of a word, given those before it: its Prob
	// (also as Log10 and Bits), the Order of the longest n-gram found, and whether
	// it is OOV.
	Prediction = family.Prediction
	// A Term is one Order of a backoff path, with the Count, Adjusted count, Total and
	// Discount behind it. Its Prob is Direct plus Weight times the next Term's Prob.
	// In a mixture, each Component has a path and a Share.
	Term = family.Term
)
