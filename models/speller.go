package models

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/gramdb/gramdb/store/text"
	"golang.org/x/sync/errgroup"
)

// A speller gives the words of a text numbers of its own, so that each distinct
// word is looked up in a vocabulary only once.
type speller struct {
	seen  *text.Lexicon
	known []Word // the vocabulary's number for each, as far as resolved
}

// intern appends the speller's number for each word of a block.
func (s *speller) intern(numbers []Word, words *text.Lexicon) []Word {
	if s.seen == nil {
		s.seen, s.known = text.NewLexicon(), []Word{None, Begin, End, Unknown}
	}
	return s.seen.InternAll(numbers, words)
}

// resolve returns the vocabulary's number for each of the speller's, or None.
func (s *speller) resolve(v Vocabulary, threads int) ([]Word, error) {
	const share = 1 << 12
	first := len(s.known)
	s.known = append(s.known, make([]Word, s.seen.Len()-first)...)
	// In the order of their first bytes, look-ups find their pages in the cache.
	order := make([]uint64, len(s.known)-first)
	for i := range order {
		var head [4]byte
		copy(head[:], s.seen.Word(Word(first+i)))
		order[i] = uint64(binary.BigEndian.Uint32(head[:]))<<32 | uint64(first+i)
	}
	lookUp := func(order []uint64) (err error) {
		slices.Sort(order)
		for i := 0; i < len(order) && err == nil; i++ {
			word := s.seen.Word(Word(order[i])) // which never changes
			s.known[Word(order[i])], err = v.ID(unsafe.String(unsafe.SliceData(word), len(word)))
		}
		return err
	}
	if len(order) <= share {
		return s.known, lookUp(order)
	}
	var group errgroup.Group
	for part := range slices.Chunk(order, max(share, len(order)/threads+1)) {
		group.Go(func() error { return lookUp(part) })
	}
	return s.known, group.Wait()
}
