package models

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
)

// A union is the words of two vocabularies. Those of the first keep their
// numbers, and the others follow.
type union struct {
	Vocabulary
	other     Vocabulary
	extra     []Word // by number, from the first's Limit: the number in other
	fromOther []Word // and the reverse, for every word of other
}

// unite returns a vocabulary with the words of both.
func unite(first, other Vocabulary) (Vocabulary, error) {
	if first == other {
		return first, nil
	}
	fromOther, err := translation(other, first)
	if err != nil {
		return nil, err
	}
	u := &union{Vocabulary: first, other: other, fromOther: fromOther}
	for id := Unknown + 1; id < other.Limit(); id++ {
		if fromOther[id] == Unknown {
			fromOther[id] = u.Limit()
			u.extra = append(u.extra, id)
		}
	}
	if len(u.extra) == 0 {
		if trained, err := other.HasUnknown(); !trained {
			return first, err
		}
	}
	return u, nil
}

func (u *union) Size() int   { return u.Vocabulary.Size() + len(u.extra) }
func (u *union) Limit() Word { return u.Vocabulary.Limit() + Word(len(u.extra)) }

func (u *union) ID(token string) (Word, error) {
	id, err := u.Vocabulary.ID(token)
	if id != None || err != nil {
		return id, err
	}
	id, err = u.other.ID(token)
	return u.fromOther[id], err
}

func (u *union) Word(id Word) (string, error) {
	if first := u.Vocabulary.Limit(); id >= first && id < u.Limit() {
		return u.other.Word(u.extra[id-first])
	}
	return u.Vocabulary.Word(id)
}

func (u *union) EachWord(prefix string, visit func([]byte, Word) bool) error {
	return join(u.Vocabulary, u.other, prefix, func(word []byte, first, other Word) bool {
		return visit(word, cmp.Or(first, u.fromOther[other]))
	})
}

func (u *union) HasUnknown() (bool, error) {
	if trained, err := u.Vocabulary.HasUnknown(); trained || err != nil {
		return trained, err
	}
	return u.other.HasUnknown()
}

// translation maps the numbers of one vocabulary to those of another: to Unknown
// for a word that it lacks, and to None for a number that is not in use.
func translation(from, to Vocabulary) ([]Word, error) {
	table := make([]Word, from.Limit())
	copy(table, []Word{None, Begin, End, Unknown})
	if from == to && from.Size() == len(table)-int(End) { // every number is in use
		for word := range table {
			table[word] = Word(word)
		}
		return table, nil
	}
	if u, ok := from.(*union); ok {
		return u.translation(to)
	}
	return table, join(from, to, "", func(_ []byte, a, b Word) bool {
		if a != None {
			table[a] = cmp.Or(b, Unknown)
		}
		return true
	})
}

// translation goes by the union's halves, and compares no spellings that unite has.
func (u *union) translation(to Vocabulary) (table []Word, err error) {
	if to == u.other {
		table, err = translation(u.Vocabulary, u.Vocabulary)
		for word := range table {
			table[word] = min(table[word], Unknown)
		}
		table = append(table, u.extra...)
		for own, word := range u.fromOther {
			if word != None {
				table[word] = Word(own)
			}
		}
		return table, err
	}
	if table, err = translation(u.Vocabulary, to); err != nil || to == u.Vocabulary {
		return append(table, slices.Repeat([]Word{Unknown}, len(u.extra))...), err
	}
	others, err := translation(u.other, to)
	for i := 0; i < len(u.extra) && err == nil; i++ {
		table = append(table, others[u.extra[i]])
	}
	return table, err
}

// join visits the words of two vocabularies that begin with prefix, in byte
// order, with their numbers in each or None.
func join(a, b Vocabulary, prefix string, visit func(word []byte, inA, inB Word) bool) error {
	if a.Size() < b.Size() { // each word of b costs a switch of goroutines
		return join(b, a, prefix, func(word []byte, inB, inA Word) bool { return visit(word, inA, inB) })
	}
	var errB error
	next, stop := iter.Pull2(func(yield func([]byte, Word) bool) { errB = b.EachWord(prefix, yield) })
	defer stop()
	wordB, idB, moreB := next()
	going := true
	errA := a.EachWord(prefix, func(word []byte, id Word) bool {
		for ; going && moreB && bytes.Compare(wordB, word) < 0; wordB, idB, moreB = next() {
			going = visit(wordB, None, idB)
		}
		if !moreB || !bytes.Equal(wordB, word) {
			going = going && visit(word, id, None)
			return going
		}
		going = going && visit(word, id, idB)
		wordB, idB, moreB = next()
		return going
	})
	for ; going && moreB && errA == nil; wordB, idB, moreB = next() {
		going = visit(wordB, None, idB)
	}
	return cmp.Or(errA, errB)
}
