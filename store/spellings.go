package store

import (
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Spellings is a whole vocabulary in memory, for bulk work. It takes 8 bytes a
// word besides the spelling.
type Spellings struct {
	text []byte
	ends []int
}

// Word returns the token with a number below the corpus's Limit.
func (s *Spellings) Word(id trie.Word) []byte {
	return s.text[s.ends[id]:s.ends[id+1]:s.ends[id+1]]
}

// Spellings loads the vocabulary, once for each snapshot.
func (c *Corpus) Spellings() (*Spellings, error) {
	defer c.snapshot.Hold().Release()
	return Memo(c, (*Spellings)(nil), func() (*Spellings, error) {
		if err := c.snapshot.db.fitVocabulary(int64(c.Limit()), 0, spellingCost); err != nil {
			return nil, err
		}
		s := &Spellings{ends: make([]int, 1, c.Limit()+1)}
		put := func(word []byte, id trie.Word) bool {
			for len(s.ends) <= int(id) {
				s.ends = append(s.ends, len(s.text))
			}
			s.text = append(s.text, word...)
			s.ends = append(s.ends, len(s.text))
			return true
		}
		put([]byte(text.BeginMarker), trie.Begin)
		put([]byte(text.EndMarker), trie.End)
		put([]byte(text.UnknownMarker), trie.Unknown)
		err := c.state.Vocabulary.ByNumber(c.snapshot.view, put)
		for len(s.ends) <= int(c.Limit()) {
			s.ends = append(s.ends, len(s.text))
		}
		return s, err
	})
}
