package block

import (
	"encoding/binary"
	"math"

	"github.com/gramdb/gramdb/store/internal/varint"
	"github.com/gramdb/gramdb/trie"
)

// A key is an n-gram as the trie orders it: its context backwards, padded with
// trie.None to the order less one, and then its last word.
//
// A record is a byte (words shared with the key before << 4 | the count if that
// is 1 to 15), and then uvarints: by how much the next word exceeds that of the
// key before, the other words, and any other count. Keys can thus only ascend.
func appendRecord(dst []byte, previous, next []trie.Word, count int64) []byte {
	shared := 0
	for next[shared] == previous[shared] {
		shared++
	}
	small := byte(0)
	if count < 16 {
		small = byte(count)
	}
	dst = binary.AppendUvarint(append(dst, byte(shared<<4)|small), uint64(next[shared]-previous[shared]))
	for _, word := range next[shared+1:] {
		dst = binary.AppendUvarint(dst, uint64(word))
	}
	if small == 0 {
		dst = binary.AppendUvarint(dst, uint64(count))
	}
	return dst
}

// Records visits the n-grams in a block's records, in the order of the text and
// with numbers[id] for each word. numbers starts with the markers. An n-gram is
// valid only during the call.
func Records(records []byte, order int, numbers []trie.Word, visit func(ngram []trie.Word, count int64) error) error {
	var k, ngram [trie.MaxOrder]trie.Word
	last, limit := order-1, uint64(len(numbers))
	for in := (varint.Decoder{Rest: records}); len(in.Rest) > 0; {
		shared, count := int(in.Rest[0]>>4), uint64(in.Rest[0]&15)
		in.Rest = in.Rest[1:]
		step := in.Number()
		if shared > last || step == 0 || step >= limit-uint64(k[shared]) {
			return ErrDamaged
		}
		k[shared] += trie.Word(step)
		for i := shared + 1; i <= last; i++ {
			word := in.Number()
			if word >= limit {
				return ErrDamaged
			}
			k[i] = trie.Word(word)
		}
		if count == 0 {
			count = in.Number()
		}
		if in.Bad || count == 0 || count > math.MaxInt64 || k[last] <= trie.Begin {
			return ErrDamaged
		}
		// A context is of full length unless it begins the sentence, and never ends one.
		ngram[last] = numbers[k[last]]
		start, begun := last, false
		for _, word := range k[:last] {
			if begun != (word == trie.None) || word == trie.End {
				return ErrDamaged
			}
			if !begun {
				start--
				ngram[start], begun = numbers[word], word == trie.Begin
			}
		}
		if err := visit(ngram[start:order], int64(count)); err != nil {
			return err
		}
	}
	return nil
}
