package models

import "github.com/gramdb/gramdb/store/text"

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
func (s *speller) resolve(v Vocabulary) (_ []Word, err error) {
	first := len(s.known)
	s.known = append(s.known, make([]Word, s.seen.Len()-first)...)
	// A look-up costs about as much as passing this many words in a scan.
	if (len(s.known)-first)*16 > v.Size() {
		return s.known, v.EachWord("", func(word []byte, id Word) bool {
			if at := s.seen.Find(word); at != None {
				s.known[at] = id
			}
			return true
		})
	}
	for at := first; at < len(s.known) && err == nil; at++ {
		s.known[at], err = v.ID(string(s.seen.Word(Word(at))))
	}
	return s.known, err
}
