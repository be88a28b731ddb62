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
	order := make([]uint64, len(s.known)-first) // each word's first bytes, above its number
	for i := range order {
		var head [4]byte
		copy(head[:], s.seen.Word(Word(first+i)))
		order[i] = uint64(binary.BigEndian.Uint32(head[:]))<<32 | uint64(first+i)
	}
	if len(order) <= share {
		return s.known, s.lookUp(v, order)
	}
	var group errgroup.Group
	for part := range slices.Chunk(order, max(share, len(order)/threads+1)) {
		group.Go(func() error { return s.lookUp(v, part) })
	}
	return s.known, group.Wait()
}

// lookUp resolves words in about byte order, as a stored vocabulary has them.
func (s *speller) lookUp(v Vocabulary, order []uint64) (err error) {
	slices.Sort(order)
	words := make([]string, len(order))
	for i, id := range order {
		word := s.seen.Word(Word(id)) // which never changes
		words[i] = unsafe.String(unsafe.SliceData(word), len(word))
	}
	if stored, ok := v.(interface {
		EachID([]string, func(int, Word)) error
	}); ok {
		return stored.EachID(words, func(i int, id Word) { s.known[Word(order[i])] = id })
	}
	for i := 0; i < len(words) && err == nil; i++ {
		s.known[Word(order[i])], err = v.ID(words[i])
	}
	return err
}
