// Package dist holds a model's probabilities for every next word at once, and
// ranks, sums and samples them exactly without visiting the whole vocabulary.
//
// A context singles out few words: those that have followed it. A Distribution
// lists these. Every other word has the probability of its class, and there are
// only some thousands of classes, because words with equal counts are alike.
package dist

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// An Entry is a word's probability, and the length of the longest n-gram found.
type Entry struct {
	Prob  float64
	Word  trie.Word
	Order uint8
}

// A Distribution gives each word a probability.
type Distribution struct {
	*Classes
	Listed []Entry   // in order of Word, and never <unk>
	Shared []float64 // by class, for each word that is not listed
}

// Uniform gives every word the same probability.
func Uniform(c *Classes, prob float64) *Distribution {
	return &Distribution{Classes: c, Shared: slices.Repeat([]float64{prob}, c.Len())}
}

// ByWord is the order of Listed.
func ByWord(a, b Entry) int { return cmp.Compare(a.Word, b.Word) }

func (d *Distribution) listed(word trie.Word) bool {
	_, found := slices.BinarySearchFunc(d.Listed, Entry{Word: word}, ByWord)
	return found
}

// Unlisted returns the entry of a word that is not listed.
func (d *Distribution) Unlisted(word trie.Word) Entry { return Entry{d.Shared[d.of[word]], word, 1} }

// Add adds weight times another distribution over the same classes.
func (d *Distribution) Add(weight float64, other *Distribution) {
	a, b := d.Listed, other.Listed
	sum := make([]Entry, 0, len(a)+len(b))
	for len(a)+len(b) > 0 {
		var x, y Entry
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Word < b[0].Word:
			x, y, a = a[0], other.Unlisted(a[0].Word), a[1:]
		case len(a) == 0 || b[0].Word < a[0].Word:
			x, y, b = d.Unlisted(b[0].Word), b[0], b[1:]
		default:
			x, y, a, b = a[0], b[0], a[1:], b[1:]
		}
		sum = append(sum, Entry{x.Prob + weight*y.Prob, x.Word, max(x.Order, y.Order)})
	}
	d.Listed = sum
	for class, p := range other.Shared {
		d.Shared[class] += weight * p
	}
}

// Ranked yields the words of a span that have some probability, best first, and
// in byte order where they tie. It ranks more of them only as they are taken.
func (d *Distribution) Ranked(s Span) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for done, k := 0, 16; ; done, k = k, 16*k {
			best := d.Best(s, k)
			for _, e := range best[done:] {
				if !yield(e) {
					return
				}
			}
			if len(best) < k {
				return
			}
		}
	}
}

// Best returns the first k words that Ranked yields.
func (d *Distribution) Best(s Span, k int) []Entry {
	k = min(k, len(d.words))
	rank := func(a, b Entry) int {
		if a.Prob != b.Prob {
			return cmp.Compare(b.Prob, a.Prob)
		}
		return cmp.Compare(d.ranks[a.Word], d.ranks[b.Word])
	}
	var best []Entry
	worst := Entry{Prob: math.SmallestNonzeroFloat64} // what cannot beat it is out
	keep := func(e Entry) {
		if best = append(best, e); len(best) == 2*k {
			slices.SortFunc(best, rank)
			best, worst = best[:k], best[k-1]
		}
	}
	for _, e := range d.Listed {
		if e.Prob >= worst.Prob && d.ranks[e.Word]-s.From < s.To-s.From && rank(e, worst) < 0 {
			keep(e)
		}
	}
	for class, p := range d.Shared {
		if p < worst.Prob {
			continue
		}
		ranks := d.ranksOf(class)
		from, _ := slices.BinarySearch(ranks, s.From)
		for _, r := range ranks[from:] {
			e := Entry{p, d.words[r], 1}
			if r >= s.To || rank(e, worst) > 0 {
				break
			}
			if !d.listed(e.Word) {
				keep(e)
			}
		}
	}
	slices.SortFunc(best, rank)
	return best[:min(k, len(best))]
}

// unlisted counts the words of each class that have its probability, without <unk>.
func (d *Distribution) unlisted() []int32 {
	n := make([]int32, d.Len())
	for class := range n {
		n[class] = int32(len(d.ranksOf(class)))
	}
	for _, e := range d.Listed {
		n[d.of[e.Word]]--
	}
	return n
}

// Entropy returns the bits of uncertainty about the word, which may be <unk>.
// Scores that do not sum to 1 are taken in proportion.
func (d *Distribution) Entropy() float64 {
	var sum, bits float64
	add := func(p, words float64) {
		if p > 0 {
			sum, bits = sum+words*p, bits-words*p*math.Log2(p)
		}
	}
	add(d.Shared[0], 1)
	for _, e := range d.Listed {
		add(e.Prob, 1)
	}
	for class, words := range d.unlisted() {
		add(d.Shared[class], float64(words))
	}
	return max(0, bits/sum+math.Log2(sum))
}

// Sample draws a word other than <unk>, in proportion to its probability to the
// power 1/temperature; if top is above 0, one of the top best. It returns None
// if no word is possible.
func (d *Distribution) Sample(random *rand.Rand, temperature float64, top int) trie.Word {
	var unlisted []int32
	listed := d.Listed
	if top > 0 {
		listed = d.Best(d.All(), top)
	} else {
		unlisted = d.unlisted()
	}
	masses := make([]float64, len(listed)+len(unlisted))
	for i, e := range listed {
		masses[i] = e.Prob
	}
	classes := masses[len(listed):]
	for class, words := range unlisted {
		classes[class] = d.Shared[class] * float64(min(words, 1))
	}
	if temperature != 1 && len(masses) > 0 {
		most := slices.Max(masses) // dividing by it keeps low temperatures from underflow
		for i, p := range masses {
			if p > 0 {
				masses[i] = math.Exp(math.Log(p/most) / temperature)
			}
		}
	}
	for class, words := range unlisted {
		classes[class] *= float64(words)
	}
	switch i := Pick(random, masses); {
	case i < 0:
		return trie.None
	case i < len(listed):
		return listed[i].Word
	default:
		for ranks := d.ranksOf(i - len(listed)); ; {
			if word := d.words[ranks[random.IntN(len(ranks))]]; !d.listed(word) {
				return word
			}
		}
	}
}

// Pick draws an index in proportion to its mass, or returns -1 if there is none.
func Pick(random *rand.Rand, masses []float64) int {
	sum, picked := 0.0, -1
	for _, m := range masses {
		sum += m
	}
	for i, left := 0, sum*random.Float64(); i < len(masses) && left >= 0; i++ {
		if masses[i] > 0 {
			picked, left = i, left-masses[i]
		}
	}
	return picked
}
