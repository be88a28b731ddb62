package models

import (
	"github.com/cespare/xxhash/v2"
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
	numbers = append(numbers, s.known[:Unknown+1]...)
	for id := Unknown + 1; int(id) < words.Len(); id++ {
		numbers = append(numbers, s.seen.Intern(words.Word(id)))
	}
	return numbers
}

// resolve returns the vocabulary's number for each of the speller's, or None.
func (s *speller) resolve(v Vocabulary, threads int) (_ []Word, err error) {
	first := len(s.known)
	s.known = append(s.known, make([]Word, s.seen.Len()-first)...)
	// A look-up costs about as much as passing this many words in a scan.
	if (len(s.known)-first)*16 > v.Size() {
		return s.known, s.scan(v, threads)
	}
	for at := first; at < len(s.known) && err == nil; at++ {
		s.known[at], err = v.ID(string(s.seen.Word(Word(at))))
	}
	return s.known, err
}

// scan resolves every word in a pass over the vocabulary, shared out by first byte.
func (s *speller) scan(v Vocabulary, threads int) error {
	// Most of the vocabulary is not in the text, which a bitset that fits the
	// cache tells sooner than the lexicon.
	filter := make([]uint64, s.seen.Len()/4+1)
	bit := func(word []byte) (*uint64, uint64) {
		hash := xxhash.Sum64(word)
		return &filter[hash>>32*uint64(len(filter))>>32], 1 << (hash & 63)
	}
	for id := range Word(s.seen.Len()) {
		at, mask := bit(s.seen.Word(id))
		*at |= mask
	}
	note := func(word []byte, id Word) bool {
		if at, mask := bit(word); *at&mask == 0 {
			return true
		}
		if at := s.seen.Find(word); at != None {
			s.known[at] = id
		}
		return true
	}
	if threads == 1 || v.Size() < 1<<16 {
		return v.EachWord("", note)
	}
	var group errgroup.Group
	group.SetLimit(threads)
	for first := range 256 {
		group.Go(func() error { return v.EachWord(string([]byte{byte(first)}), note) })
	}
	return group.Wait()
}
