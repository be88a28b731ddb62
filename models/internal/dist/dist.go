// Package dist holds a model's probabilities for every next word, and ranks, sums
// and samples them exactly, mostly without visiting the whole vocabulary.
//
// A [Table] lists the words that followed one context, and backs off to the Table
// of a shorter one for the rest. It remembers its best words and its running
// totals, so the large tables that many contexts share are read only once. A [Sum]
// mixes distributions, and a [Widened] one has another vocabulary's numbers.
package dist

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// A Distribution gives each word a probability. It is safe for concurrent use.
type Distribution interface {
	// at returns a word's probability, and the length of the longest n-gram found.
	at(word trie.Word) (prob float64, order uint8)
	// fill is at for all words.
	fill(probs []float64)
	// leaders appends some n likely words of a set for each table, and bounds the
	// probability of the set's others. The bound is rounded as at rounds, so
	// that a word can tie with it.
	leaders(words []trie.Word, n int, among set) (_ []trie.Word, bound float64)
	// try returns each word with a chance of its probability to a power, over
	// exp(logMass(power)), and otherwise None.
	try(random *rand.Rand, power float64) trie.Word
	logMass(power float64) float64
}

// flatten returns a Table with all the words below limit.
func flatten(d Distribution, limit trie.Word) *Table {
	t := &Table{Probs: make([]float64, limit)}
	d.fill(t.Probs)
	return t
}

// Entropy returns the bits of uncertainty about a word below limit, which may be
// <unk>. Scores that do not sum to 1 are taken in proportion.
func Entropy(d Distribution, limit trie.Word) float64 {
	t, ok := d.(*Table)
	if !ok {
		t = flatten(d, limit)
	}
	sum, nats := t.moments()
	return max(0, nats/sum+math.Log(sum)) / math.Ln2
}

// mostTries is how many draws may be rejected before every word is visited.
const mostTries = 256

// Sample draws a word below limit other than <unk>, in proportion to its probability
// to the power 1/temperature. It returns None if no word is possible.
func Sample(d Distribution, limit trie.Word, random *rand.Rand, temperature float64) trie.Word {
	power := powerOf(temperature)
	for range mostTries {
		if word := d.try(random, power); word != trie.None && word != trie.Unknown {
			return word
		}
	}
	t := flatten(d, limit)
	t.Probs[trie.Unknown] = 0
	return t.try(random, power)
}

// SampleAmong is Sample for only some words.
func SampleAmong(entries []Entry, random *rand.Rand, temperature float64) trie.Word {
	t := &Table{}
	for _, e := range entries {
		t.Words, t.Probs = append(t.Words, e.Word), append(t.Probs, e.Prob)
	}
	return t.try(random, powerOf(temperature))
}

// powerOf stops where only the words that tie with the best have any chance left.
func powerOf(temperature float64) float64 { return min(1/temperature, 1e12) }

// logSum returns the logarithm of a sum of numbers, from theirs.
func logSum(logs ...float64) float64 {
	most, sum := slices.Max(logs), 0.0
	if math.IsInf(most, -1) {
		return most
	}
	for _, log := range logs {
		sum += math.Exp(log - most)
	}
	return most + math.Log(sum)
}

// pick draws an index in proportion to the numbers that have these logarithms, or
// returns -1 if all are 0.
func pick(random *rand.Rand, logs ...float64) int {
	total, picked := logSum(logs...), -1
	for i, left := 0, random.Float64(); i < len(logs) && left >= 0; i++ {
		if share := math.Exp(logs[i] - total); share > 0 {
			picked, left = i, left-share
		}
	}
	return picked
}
