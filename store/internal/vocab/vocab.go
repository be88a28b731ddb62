// Package vocab stores a corpus's words in pages, in both directions, so that
// one look-up reads one leaf.
//
// One map takes a spelling to its number, a uvarint. The other takes a group of
// 32 numbers (the number divided by 32, as four big-endian bytes) to their
// spellings, each as two uvarints, the bytes shared with the one before and the
// further bytes, and then those bytes. An unused number has an empty spelling.
package vocab

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/paged"
)

const groupSize = 32

var markers = [trie.FirstWord]string{trie.Begin: text.BeginMarker, trie.End: text.EndMarker, trie.Unknown: text.UnknownMarker}

// A Vocabulary is one version of a corpus's words. The markers are not stored.
type Vocabulary struct {
	Numbers   paged.Index `json:"numbers,omitempty"`
	Spellings paged.Index `json:"spellings,omitempty"`
	Live      int         `json:"live"`   // words that have a spelling
	Issued    trie.Word   `json:"issued"` // numbers given out, which are never reused
}

// Limit is above every word's number.
func (v *Vocabulary) Limit() trie.Word { return trie.FirstWord + v.Issued }

// Number returns the number of a word or marker, or trie.None.
func (v *Vocabulary) Number(pages paged.Reader, word string) (trie.Word, error) {
	for id, marker := range markers {
		if word == marker {
			return trie.Word(id), nil
		}
	}
	value, err := paged.Map{Pages: pages, Index: v.Numbers}.Get(word)
	return number(value), err
}

// NumberAll is Number for many words that are not markers, best in byte order.
func (v *Vocabulary) NumberAll(pages paged.Reader, words []string, found func(i int, id trie.Word)) error {
	return paged.Map{Pages: pages, Index: v.Numbers}.GetAll(words, func(i int, value []byte) { found(i, number(value)) })
}

func number(value []byte) trie.Word {
	id, _ := binary.Uvarint(value)
	return trie.Word(id)
}

// Spelling returns the word or marker with a number, or "".
func (v *Vocabulary) Spelling(pages paged.Reader, id trie.Word) (string, error) {
	if id < trie.FirstWord {
		return markers[id], nil
	}
	group, err := v.group(pages, id)
	for i, word := range spellings(group) {
		if i == id%groupSize {
			return string(word), nil
		}
	}
	return "", err
}

func groupKey(id trie.Word) string {
	return string(binary.BigEndian.AppendUint32(make([]byte, 0, 4), id/groupSize))
}

func (v *Vocabulary) group(pages paged.Reader, id trie.Word) ([]byte, error) {
	return paged.Map{Pages: pages, Index: v.Spellings}.Get(groupKey(id))
}

// spellings yields a group's words, each valid until the next.
func spellings(group []byte) iter.Seq2[trie.Word, []byte] {
	return func(yield func(trie.Word, []byte) bool) {
		word := make([]byte, 0, 64)
		for i := trie.Word(0); len(group) > 0; i++ {
			shared, a := binary.Uvarint(group)
			size, b := binary.Uvarint(group[a:])
			word, group = append(word[:shared], group[a+b:][:size]...), group[a+b+int(size):]
			if !yield(i, word) {
				return
			}
		}
	}
}

// ByPrefix visits the words that begin with prefix in byte order, until visit
// returns false. A word is valid only during the call.
func (v *Vocabulary) ByPrefix(pages paged.Reader, prefix string, visit func(word []byte, id trie.Word) bool) error {
	return paged.Map{Pages: pages, Index: v.Numbers}.Scan(prefix, func(word, value []byte) bool {
		return visit(word, number(value))
	})
}

// ByNumber is like ByPrefix, for all words in the order of their numbers.
func (v *Vocabulary) ByNumber(pages paged.Reader, visit func(word []byte, id trie.Word) bool) error {
	return paged.Map{Pages: pages, Index: v.Spellings}.Scan("", func(key, group []byte) bool {
		for i, word := range spellings(group) {
			if len(word) > 0 && !visit(word, binary.BigEndian.Uint32(key)*groupSize+i) {
				return false
			}
		}
		return true
	})
}

// Check verifies that the two directions agree, and calls visit for each word.
func (v *Vocabulary) Check(ctx context.Context, pages paged.Reader, visit func(trie.Word)) error {
	var fault error
	numbered, spelled := 0, 0
	err := v.ByNumber(pages, func(word []byte, id trie.Word) bool {
		spelled++
		other, err := v.Number(pages, string(word))
		if fault = err; err == nil && (other != id || id >= v.Limit()) {
			fault = fmt.Errorf("the word %q has the numbers %d and %d", word, id, other)
		} else if err == nil {
			fault = ctx.Err()
			visit(id)
		}
		return fault == nil
	})
	if err == nil {
		err = fault
	}
	if err == nil {
		err = v.ByPrefix(pages, "", func([]byte, trie.Word) bool { numbered++; return true })
	}
	if err == nil && (numbered != v.Live || spelled != v.Live) {
		err = fmt.Errorf("the vocabulary should have %d words, but has %d numbers and %d spellings", v.Live, numbered, spelled)
	}
	return err
}
