package dist

import (
	"bytes"
	"sort"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A Lexicon is the words that can be offered, in byte order: a vocabulary with
// </s> but without <unk>. A word's place in that order is its rank.
type Lexicon struct {
	words []trie.Word // by rank
	ranks []uint32    // by word
	text  []byte
	ends  []int // of each spelling in text, after a 0
}

// A Vocabulary lists its words in byte order, without the markers.
type Vocabulary interface {
	Limit() trie.Word
	EachWord(prefix string, visit func(word []byte, id trie.Word) bool) error
}

// NewLexicon loads a vocabulary.
func NewLexicon(v Vocabulary) (*Lexicon, error) {
	l := &Lexicon{words: make([]trie.Word, 0, v.Limit()), ranks: make([]uint32, v.Limit()), ends: make([]int, 1, v.Limit())}
	add := func(word []byte, id trie.Word) {
		l.ranks[id], l.text = uint32(len(l.words)), append(l.text, word...)
		l.words, l.ends = append(l.words, id), append(l.ends, len(l.text))
	}
	ended := false
	err := v.EachWord("", func(word []byte, id trie.Word) bool {
		if !ended && string(word) > text.EndMarker {
			add([]byte(text.EndMarker), trie.End)
			ended = true
		}
		add(word, id)
		return true
	})
	if !ended {
		add([]byte(text.EndMarker), trie.End)
	}
	return l, err
}

// Limit is above every word's number.
func (l *Lexicon) Limit() trie.Word { return trie.Word(len(l.ranks)) }

// Word returns the word of a rank.
func (l *Lexicon) Word(rank uint32) trie.Word { return l.words[rank] }

// At returns the spelling of a rank.
func (l *Lexicon) At(rank uint32) []byte { return l.text[l.ends[rank]:l.ends[rank+1]] }

// Spelling returns the spelling of a word of the lexicon.
func (l *Lexicon) Spelling(word trie.Word) string { return string(l.At(l.ranks[word])) }

// A Span is the ranks from From up to To.
type Span struct{ From, To uint32 }

// All returns the span of every word.
func (l *Lexicon) All() Span { return Span{0, uint32(len(l.words))} }

// Narrow returns the words of s that go on with more after their first skip
// bytes, which they must all have in common.
func (l *Lexicon) Narrow(s Span, skip int, more []byte) Span {
	first := func(above int) uint32 {
		return s.From + uint32(sort.Search(int(s.To-s.From), func(i int) bool {
			rest := l.At(s.From + uint32(i))[skip:]
			return bytes.Compare(rest[:min(len(rest), len(more))], more) > above
		}))
	}
	return Span{first(-1), first(0)}
}

// Classes divide a lexicon into words that a model treats alike until the
// context tells them apart, such as those of one count. Class 0 is <unk> alone.
type Classes struct {
	*Lexicon
	of      []uint32 // by word
	members []uint32 // ranks, by class and then in order
	starts  []uint32 // of each class in members, and then their end
}

// Classify puts words with equal keys in one class.
func Classify[K comparable](l *Lexicon, key func(trie.Word) K) *Classes {
	c := &Classes{Lexicon: l, of: make([]uint32, l.Limit()), members: make([]uint32, len(l.words))}
	numbers, next := map[K]uint32{}, []uint32{0}
	for _, word := range l.words {
		k := key(word)
		class, ok := numbers[k]
		if !ok {
			class = uint32(len(next))
			numbers[k], next = class, append(next, 0)
		}
		c.of[word] = class
		next[class]++
	}
	c.starts = make([]uint32, len(next)+1)
	for class, size := range next {
		next[class], c.starts[class+1] = c.starts[class], c.starts[class]+size
	}
	for rank, word := range l.words {
		c.members[next[c.of[word]]] = uint32(rank)
		next[c.of[word]]++
	}
	return c
}

// OneClass puts all the words together.
func OneClass(l *Lexicon) *Classes { return Classify(l, func(trie.Word) bool { return true }) }

// Len returns the number of classes.
func (c *Classes) Len() int { return len(c.starts) - 1 }

// Of returns the class of a word.
func (c *Classes) Of(word trie.Word) uint32 { return c.of[word] }

// Example returns a word of a class.
func (c *Classes) Example(class int) trie.Word {
	if class == 0 {
		return trie.Unknown
	}
	return c.words[c.members[c.starts[class]]]
}

func (c *Classes) ranksOf(class int) []uint32 { return c.members[c.starts[class]:c.starts[class+1]] }
