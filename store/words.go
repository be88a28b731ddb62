package store

import (
	"hash/maphash"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A wordSet numbers the words of an input as its blocks arrive. If they outgrow
// the budget it goes on only to estimate them, so as to say what would do.
type wordSet struct {
	db      *DB
	lexicon *text.Lexicon
	spelled int64   // bytes in lexicon
	census  *census // replaces lexicon
}

func (db *DB) newWordSet() *wordSet { return &wordSet{db: db, lexicon: text.NewLexicon()} }

// A wordList spells the numbers of one block, of text or of counts.
type wordList interface {
	Len() int
	Word(trie.Word) []byte
}

// intern appends the set's number for each word of a block, and reports whether
// the set still fits. If not, the numbers are of no use.
func (s *wordSet) intern(numbers []trie.Word, words wordList) ([]trie.Word, bool) {
	if s.census == nil && s.fits() != nil {
		s.census = newCensus()
		for id := range trie.Word(s.lexicon.Len()) {
			s.census.add(s.lexicon.Word(id))
		}
		s.lexicon = nil
	}
	numbers = append(numbers, trie.None, trie.Begin, trie.End, trie.Unknown)
	for id := trie.FirstWord; int(id) < words.Len(); id++ {
		word := words.Word(id)
		if s.census != nil {
			s.census.add(word)
			continue
		}
		known := s.lexicon.Len()
		if numbers = append(numbers, s.lexicon.Intern(word)); s.lexicon.Len() > known {
			s.spelled += int64(len(word))
		}
	}
	return numbers, s.census == nil
}

// fits reports the budget that is needed, if the words have outgrown this one.
func (s *wordSet) fits() error {
	if s.census == nil {
		return s.db.fitVocabulary(int64(s.lexicon.Len()), s.spelled, updateCost)
	}
	words, spelled := s.census.estimate()
	return s.db.fitVocabulary(max(words, s.db.share(vocabularyShare)/updateCost+1), spelled, updateCost)
}

// take gives up the words, so that they can be freed once they are stored.
func (s *wordSet) take() (words *text.Lexicon) {
	words, s.lexicon = s.lexicon, nil
	return words
}

// A census estimates the size of a vocabulary that is too large to hold, from
// the words whose hashes fall in a small range.
type census struct {
	seed    maphash.Seed
	sample  map[uint64]bool
	spelled int64
}

const censusRate = 64

func newCensus() *census { return &census{seed: maphash.MakeSeed(), sample: map[uint64]bool{}} }

func (c *census) add(word []byte) {
	if hash := maphash.Bytes(c.seed, word); hash%censusRate == 0 && !c.sample[hash] {
		c.sample[hash] = true
		c.spelled += int64(len(word))
	}
}

func (c *census) estimate() (words, spelled int64) {
	return int64(len(c.sample)) * censusRate, c.spelled * censusRate
}
