package search

import (
	"errors"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/internal/spelling"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A speller writes n-grams as text.Rules.Join does. It looks words up singly
// until there have been enough to pay for loading the whole vocabulary.
type speller struct {
	corpus  *store.Corpus
	spaced  bool
	known   map[trie.Word]string
	all     *spelling.Table
	lookUps int
}

// maxKnown bounds the single words that are remembered.
const maxKnown = 1 << 14

func newSpeller(c *store.Corpus) *speller {
	return &speller{corpus: c, spaced: c.Rules().Tokens != text.Chars, known: map[trie.Word]string{}}
}

func (s *speller) append(dst []byte, words []trie.Word) (_ []byte, err error) {
	for i, id := range words {
		if i > 0 && s.spaced {
			dst = append(dst, ' ')
		}
		if s.all != nil {
			dst = append(dst, s.all.Word(id)...)
			continue
		}
		word, ok := s.known[id]
		if !ok {
			if word, err = s.lookUp(id); err != nil {
				return nil, err
			}
		}
		dst = append(dst, word...)
	}
	return dst, nil
}

func (s *speller) lookUp(id trie.Word) (string, error) {
	if s.lookUps++; s.spaced && s.lookUps == 16+s.corpus.Size()/64 {
		all, err := store.Memo(s.corpus, (*spelling.Table)(nil), func() (*spelling.Table, error) {
			return spelling.Load(s.corpus, s.corpus.Snapshot().DB().Options().Memory, 2*tableShare)
		})
		if err != nil && !errors.Is(err, store.ErrMemory) {
			return "", err
		}
		s.all = all
	}
	if len(s.known) == maxKnown {
		clear(s.known)
	}
	word, err := s.corpus.Word(id)
	s.known[id] = s.corpus.Rules().Join([]string{word})
	return s.known[id], err
}
