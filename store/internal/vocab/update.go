package vocab

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/paged"
	"golang.org/x/sync/errgroup"
)

// Resolve maps the words of a batch that have a count to the vocabulary's
// numbers. It returns those that the vocabulary lacks, in byte order.
func (v *Vocabulary) Resolve(pages paged.Reader, words *text.Lexicon, counts []uint64) (numbers, missing []trie.Word, err error) {
	numbers = make([]trie.Word, words.Len())
	for id := range trie.FirstWord {
		numbers[id] = id
	}
	for _, e := range inByteOrder(words, counts) {
		if v.Live > 0 {
			if numbers[e.id], err = v.Number(pages, string(words.Word(e.id))); err != nil {
				return nil, nil, err
			}
		}
		if numbers[e.id] == trie.None {
			missing = append(missing, e.id)
		}
	}
	return numbers, missing, nil
}

// A keyed word sorts mostly without a look at its spelling or count.
type keyed struct {
	key uint64
	id  trie.Word
}

func inByteOrder(words *text.Lexicon, counts []uint64) []keyed {
	order := make([]keyed, 0, words.Len())
	for id := trie.FirstWord; int(id) < words.Len(); id++ {
		if counts[id] > 0 {
			var head [8]byte
			copy(head[:], words.Word(id))
			order = append(order, keyed{binary.BigEndian.Uint64(head[:]), id})
		}
	}
	slices.SortFunc(order, func(a, b keyed) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return bytes.Compare(words.Word(a.id), words.Word(b.id))
	})
	return order
}

// Add gives the missing words of Resolve the next numbers, most frequent first,
// and records those in numbers.
func (v Vocabulary) Add(pages paged.Writer, pageSize int, words *text.Lexicon, counts []uint64, numbers, missing []trie.Word) (Vocabulary, error) {
	first := v.Limit()
	if uint64(first)+uint64(len(missing)) >= math.MaxUint32 {
		return v, errors.New("the corpus has used all 4 billion word numbers; merge it into a new corpus")
	}
	// Ties stay in byte order, so that neighbouring spellings share prefixes.
	ranked := make([]uint64, len(missing))
	for i, id := range missing {
		ranked[i] = uint64(math.MaxUint32-min(counts[id], math.MaxUint32))<<32 | uint64(i)
	}
	slices.Sort(ranked)
	for rank, r := range ranked {
		numbers[missing[uint32(r)]] = first + trie.Word(rank)
	}
	v.Live += len(missing)
	v.Issued += trie.Word(len(missing))

	var value []byte
	return v.update(pages, pageSize, len(missing), func(i int) (string, []byte) {
		value = binary.AppendUvarint(value[:0], uint64(numbers[missing[i]]))
		return string(words.Word(missing[i])), value
	}, func(rank int) (trie.Word, []byte) {
		return first + trie.Word(rank), words.Word(missing[uint32(ranked[rank])])
	})
}

// Remove takes away the spellings of words, given in ascending order.
func (v Vocabulary) Remove(pages paged.Writer, pageSize int, gone []trie.Word) (_ Vocabulary, err error) {
	words := make([]string, len(gone))
	for i, id := range gone {
		if words[i], err = v.Spelling(pages, id); err != nil {
			return v, err
		}
	}
	slices.SortFunc(words, strings.Compare)
	v.Live -= len(gone)
	return v.update(pages, pageSize, len(gone),
		func(i int) (string, []byte) { return words[i], nil },
		func(i int) (trie.Word, []byte) { return gone[i], nil })
}

// update applies n changes, listed once in byte order and once by number.
func (v Vocabulary) update(pages paged.Writer, pageSize, n int, byWord func(int) (string, []byte), byNumber func(int) (trie.Word, []byte)) (Vocabulary, error) {
	if n == 0 {
		return v, nil
	}
	updated := v
	var both errgroup.Group
	both.Go(func() (err error) {
		updated.Numbers, err = paged.Map{Pages: pages, Index: v.Numbers}.Update(pages, pageSize, n, byWord)
		return err
	})
	both.Go(func() (err error) {
		updated.Spellings, err = v.respell(pages, pageSize, n, byNumber)
		return err
	})
	err := both.Wait()
	return updated, err
}

func (v *Vocabulary) respell(pages paged.Writer, pageSize, n int, change func(int) (trie.Word, []byte)) (paged.Index, error) {
	var starts []int // of each group's changes
	for i, previous := 0, trie.None; i < n; i++ {
		id, _ := change(i)
		if i == 0 || id/groupSize != previous/groupSize {
			starts = append(starts, i)
		}
		previous = id
	}
	starts = append(starts, n)

	var failed error
	var value []byte
	index, err := paged.Map{Pages: pages, Index: v.Spellings}.Update(pages, pageSize, len(starts)-1, func(g int) (string, []byte) {
		id, _ := change(starts[g])
		old, err := v.group(pages, id)
		failed = cmp.Or(failed, err)
		var words [groupSize][]byte
		for i, word := range spellings(old) {
			words[i] = bytes.Clone(word)
		}
		for i := starts[g]; i < starts[g+1]; i++ {
			id, word := change(i)
			words[id%groupSize] = word
		}
		value = appendGroup(value[:0], words[:])
		return groupKey(id), value
	})
	return index, cmp.Or(failed, err)
}

func appendGroup(dst []byte, words [][]byte) []byte {
	for len(words) > 0 && len(words[len(words)-1]) == 0 {
		words = words[:len(words)-1]
	}
	var previous []byte
	for _, word := range words {
		shared := 0
		for shared < min(len(word), len(previous)) && word[shared] == previous[shared] {
			shared++
		}
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(shared)), uint64(len(word)-shared))
		dst, previous = append(dst, word[shared:]...), word
	}
	return dst
}
