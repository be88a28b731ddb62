package trie

// A Word is a word's number in a corpus's vocabulary. Small numbers take less
// space, so frequent words should have them.
type Word = uint32

// Text is a flat stream of Words in which a sentence is Begin, its words, End.
// A context reaches back as far as Begin, or stops short of None.
const (
	None      Word = iota // no word: separates fragments and ends short contexts
	Begin                 // <s>, which is context only and never a follower in text
	End                   // </s>
	Unknown               // <unk>
	FirstWord             // the lowest number of an ordinary word
)

// MaxOrder is the length of the longest n-gram that a trie can hold.
const MaxOrder = 16
