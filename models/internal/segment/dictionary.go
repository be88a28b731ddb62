package segment

import (
	"bytes"
	"math"
	"slices"
	"sort"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/trie"
)

// A Dictionary knows some words, and from them how others are likely to be spelled.
type Dictionary struct {
	words []trie.Word // in byte order
	text  []byte
	ends  []int // of each spelling in text, after a 0
	// after is the log probability of a byte after another. 0 is a word's edge.
	after [256][256]float32
}

// NewDictionary loads a vocabulary, and learns its spellings as Witten-Bell bigrams of bytes.
func NewDictionary(v family.Vocabulary) (*Dictionary, error) {
	d := &Dictionary{words: make([]trie.Word, 0, v.Size()), text: make([]byte, 0, 10*v.Size()), ends: make([]int, 1, v.Size())}
	pairs, singles := new([256][256]float64), [256]float64{}
	err := v.EachWord("", func(word []byte, id trie.Word) bool {
		d.words, d.text, d.ends = append(d.words, id), append(d.text, word...), append(d.ends, len(d.text)+len(word))
		var last byte
		for _, b := range word {
			pairs[last][b]++
			last = b
		}
		pairs[last][0]++
		return true
	})
	for a := range pairs {
		for b, count := range &pairs[a] {
			singles[b] += count
		}
	}
	lower := smooth(singles[:], slices.Repeat([]float64{1.0 / 256}, 256))
	for a := range pairs {
		for b, p := range smooth(pairs[a][:], lower) {
			d.after[a][b] = float32(math.Log(p))
		}
	}
	return d, err
}

// smooth turns counts into probabilities, in place.
func smooth(counts, lower []float64) []float64 {
	var total, distinct float64
	for _, c := range counts {
		total, distinct = total+c, distinct+min(c, 1)
	}
	distinct = max(distinct, 1)
	for i, c := range counts {
		counts[i] = (c + distinct*lower[i]) / (total + distinct)
	}
	return counts
}

func (d *Dictionary) spell(last byte, more []byte) (score float64) {
	for _, b := range more {
		score, last = score+float64(d.after[last][b]), b
	}
	return score
}

func (d *Dictionary) spelling(i int) []byte { return d.text[d.ends[i]:d.ends[i+1]] }

// A span is some neighbouring words of a Dictionary.
type span struct{ from, to int }

// narrow returns the words of s that go on with more after their first skip
// bytes, which they must all have in common.
func (d *Dictionary) narrow(s span, skip int, more []byte) span {
	first := func(above int) int {
		return s.from + sort.Search(s.to-s.from, func(i int) bool {
			rest := d.spelling(s.from + i)[skip:]
			return bytes.Compare(rest[:min(len(rest), len(more))], more) > above
		})
	}
	return span{first(-1), first(0)}
}
