// Package learn is what the language models fitted by gradient descent share: a
// class-factored output [Layer], and a training loop, [Course.Run].
package learn

import (
	"iter"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/vec"
	"github.com/gramdb/gramdb/trie"
)

// A Layer predicts a word in two choices, P(class) P(word | class), and so needs
// about 2√V scores in place of V (Goodman, 2001).
//
// Each class and each word has a unit, which a model gives a score. A choice is a
// softmax over a range of units: choice 0 is among the classes, and choice c+1
// among the words of class c. The unit of class c is c.
type Layer struct {
	Words *family.Words
	// Prior is the logarithm of each unit's count. As scores, it gives the words' frequencies.
	Prior []float32

	counts, class, unit []int // by word
	first               []int // each choice's first unit, and then the number of units
}

// newLayer needs a word in every class up to the highest.
func newLayer(words *family.Words, counts, class []int) *Layer {
	classes := slices.Max(class) + 1
	l := &Layer{Words: words, counts: counts, class: class, unit: make([]int, len(class)), first: make([]int, classes+2)}
	l.first[1] = classes
	for _, c := range class[trie.End:] {
		l.first[c+2]++
	}
	for c := range classes {
		l.first[c+2] += l.first[c+1]
	}
	next, totals := slices.Clone(l.first[1:]), make([]float64, l.Units())
	for word := int(trie.End); word < len(class); word++ {
		c := class[word]
		l.unit[word] = next[c]
		next[c]++
		totals[l.unit[word]] = float64(counts[word])
		totals[c] += float64(counts[word])
	}
	for _, total := range totals {
		l.Prior = append(l.Prior, float32(math.Log(total)))
	}
	return l
}

// Units returns the number of units.
func (l *Layer) Units() int { return l.first[len(l.first)-1] }

// Choices returns the number of choices.
func (l *Layer) Choices() int { return len(l.first) - 1 }

// Range returns the units of a choice.
func (l *Layer) Range(choice int) (from, to int) { return l.first[choice], l.first[choice+1] }

// Unit returns a word's own unit.
func (l *Layer) Unit(word trie.Word) int { return l.unit[word] }

// Class returns the unit of a word's class.
func (l *Layer) Class(word trie.Word) int { return l.class[word] }

// Group lists, for each choice, the places of the words that make it. No two
// choices share a unit, so they can be learned side by side. It reuses groups.
func (l *Layer) Group(groups [][]int32, words []trie.Word) [][]int32 {
	groups = slices.Grow(groups[:0], l.Choices())[:l.Choices()]
	for i := range groups {
		groups[i] = groups[i][:0]
	}
	for i, word := range words {
		own := l.class[word] + 1
		groups[0], groups[own] = append(groups[0], int32(i)), append(groups[own], int32(i))
	}
	return groups
}

// exponentiate turns scores into numbers in proportion to their probabilities.
func exponentiate(scores []float32) (sum float64) {
	most := scores[0]
	for _, s := range scores {
		if s > most {
			most = s
		}
	}
	vec.Exp(scores, most)
	for _, e := range scores {
		sum += float64(e)
	}
	return sum
}

// Gradient replaces the scores of one of a word's choices by scale times the
// derivatives of its loss, -ln P.
func (l *Layer) Gradient(choice int, word trie.Word, scores []float32, scale float32) {
	right, share := l.class[word], scale/float32(exponentiate(scores))
	if choice > 0 {
		right = l.unit[word] - l.first[choice]
	}
	for i := range scores {
		scores[i] *= share
	}
	scores[right] -= scale
}

// An Output is the distribution at one place in a text, worked out as far as it is asked.
type Output struct {
	layer  *Layer
	score  func(from int, scores []float32)
	shares []float32 // by unit
	sums   []float64 // by choice; 0 until it is scored
}

// Output returns the distribution of a function that scores the units of a choice.
func (l *Layer) Output(score func(from int, scores []float32)) Output {
	return Output{l, score, make([]float32, l.Units()), make([]float64, l.Choices())}
}

// Moved says that the scores have changed.
func (o *Output) Moved() { clear(o.sums) }

// Prob returns the probability of a word.
func (o *Output) Prob(word trie.Word) float64 {
	class := o.layer.class[word]
	return o.share(0, class) * o.share(class+1, o.layer.unit[word])
}

func (o *Output) share(choice, unit int) float64 {
	if o.sums[choice] == 0 {
		from, to := o.layer.Range(choice)
		o.score(from, o.shares[from:to])
		o.sums[choice] = exponentiate(o.shares[from:to])
	}
	return float64(o.shares[unit]) / o.sums[choice]
}

// Estimator returns the language model of a kind of reader.
func (l *Layer) Estimator(newReader func() family.Reader) *family.Sequential {
	frequencies := make([]float64, len(l.counts))
	for word, count := range l.counts {
		frequencies[word] = float64(count)
	}
	family.Normalise(frequencies)
	return &family.Sequential{Words: l.Words, NewReader: newReader, Frequencies: frequencies}
}

// Parameters lists the words by class.
func (l *Layer) Parameters() ([]string, iter.Seq[[]any]) {
	words := make([]trie.Word, l.Units())
	for word := trie.End; word < l.Words.Limit(); word++ {
		words[l.unit[word]] = word
	}
	return []string{"class", "word", "count"}, func(yield func([]any) bool) {
		for _, word := range words[l.first[1]:] {
			if !yield([]any{l.class[word] + 1, l.Words.Spelling(word), l.counts[word]}) {
				return
			}
		}
	}
}

// Encode writes the layer, with its vocabulary.
func (l *Layer) Encode(e *family.Encoder) {
	e.Words(l.Words)
	for word := trie.End; word < l.Words.Limit(); word++ {
		e.Int(l.counts[word])
		e.Int(l.class[word])
	}
}

// DecodeLayer reads a layer. It is nil if the decoder has failed.
func DecodeLayer(d *family.Decoder) *Layer {
	words := d.Words()
	counts, class := make([]int, words.Limit()), make([]int, words.Limit())
	for word := trie.End; word < words.Limit(); word++ {
		counts[word], class[word] = d.Below(math.MaxInt), d.Below(words.Size())
		d.Require(counts[word] > 0)
	}
	if !d.Require(len(distinct(class[trie.End:])) == slices.Max(class)+1) {
		return nil
	}
	return newLayer(words, counts, class)
}

func distinct(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }
