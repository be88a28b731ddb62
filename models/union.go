package models

import (
	"cmp"
	"slices"

	"github.com/gramdb/gramdb/store"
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
	inFirst, err := translation(other, first)
	if err != nil {
		return nil, err
	}
	u := &union{Vocabulary: first, other: other, fromOther: slices.Clone(inFirst), extra: make([]Word, 0, other.Size())}
	for id, limit := int(Unknown+1), first.Limit(); id < len(inFirst); id++ {
		if inFirst[id] == Unknown {
			u.fromOther[id] = limit + Word(len(u.extra))
			u.extra = append(u.extra, Word(id))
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
// for a word that it lacks, and to None for a number that is not in use. Unions
// go by their halves, so a snapshot compares two corpora's spellings only once.
// The table may be shared.
func translation(from, to Vocabulary) ([]Word, error) {
	if u, ok := from.(*union); ok {
		return u.translateTo(to)
	}
	if u, ok := to.(*union); ok {
		return u.translateFrom(from)
	}
	a, b := corpusOf(from), corpusOf(to)
	if a == nil || b == nil {
		return compare(from, to)
	}
	type translated struct{ to *store.Corpus }
	return store.Memo(a, translated{b}, func() ([]Word, error) { return compare(from, to) })
}

// corpusOf returns the corpus or table that holds a vocabulary, or nil.
func corpusOf(v Vocabulary) *store.Corpus {
	if m, ok := v.(*imported); ok {
		return m.Corpus
	}
	c, _ := v.(*store.Corpus)
	return c
}

func (u *union) translateTo(to Vocabulary) ([]Word, error) {
	first := to
	if to == u.other || to == u { // unite has the shared words already
		first = u.Vocabulary
	}
	head, err := translation(u.Vocabulary, first)
	if err != nil {
		return nil, err
	}
	table := append(make([]Word, 0, u.Limit()), head...)
	switch to {
	case u:
		for range u.extra {
			table = append(table, Word(len(table)))
		}
	case u.Vocabulary:
		for range u.extra {
			table = append(table, Unknown)
		}
	case u.other:
		for word := range table {
			table[word] = min(table[word], Unknown)
		}
		table = table[:u.Limit()]
		for own, word := range u.fromOther {
			if word != None {
				table[word] = Word(own)
			}
		}
	default:
		others, err := translation(u.other, to)
		if err != nil {
			return nil, err
		}
		for _, own := range u.extra {
			table = append(table, others[own])
		}
	}
	return table, nil
}

func (u *union) translateFrom(from Vocabulary) ([]Word, error) {
	inFirst, errFirst := translation(from, u.Vocabulary)
	inOther, errOther := translation(from, u.other)
	table := slices.Clone(inFirst)
	for word, own := range inOther {
		if own > Unknown && errFirst == nil {
			table[word] = u.fromOther[own]
		}
	}
	return table, cmp.Or(errFirst, errOther)
}
