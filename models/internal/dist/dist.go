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
	"sync"

	"github.com/gramdb/gramdb/trie"
)

// A Distribution gives each word a probability. It is safe for concurrent use.
type Distribution interface {
	// at returns a word's probability, and the length of the longest n-gram found.
	at(word trie.Word) (prob float64, order uint8)
	// fill is at for all words, times scale.
	fill(probs []float64, scale float64)
	// leaders appends some n likely words of a set for each table, and bounds the
	// probability of the set's others. The bound is rounded as at rounds, so
	// that a word can tie with it.
	leaders(words []trie.Word, n int, among set) (_ []trie.Word, bound float64)
	// try returns each word with a chance of its probability to a power, over
	// exp(logMass(power)), and otherwise None.
	try(random *rand.Rand, power float64) trie.Word
	logMass(power float64) float64
}

var spare sync.Pool // of *[]float64

// flatten lends scale times the probabilities of all the words below limit.
func flatten(d Distribution, limit int, scale float64, use func(probs []float64)) {
	buffer, ok := spare.Get().(*[]float64)
	if !ok {
		buffer = new([]float64)
	}
	defer spare.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], limit)[:limit]
	d.fill(*buffer, scale)
	use(*buffer)
}

// Entropy returns the bits of uncertainty about a word below limit, which may be
// <unk>. Scores that do not sum to 1 are taken in proportion.
func Entropy(d Distribution, limit trie.Word) float64 {
	var sum, nats float64
	if t, ok := d.(*Table); ok {
		sum, nats = t.moments()
	} else {
		flatten(d, int(limit), 1, func(probs []float64) { sum, nats = (&Table{Probs: probs}).moments() })
	}
	return max(0, nats/sum+math.Log(sum)) / math.Ln2
}

// mostTries is how many draws may be rejected before a slower way is taken.
const mostTries = 64

// Sample draws a word below limit other than <unk>, in proportion to its probability
// to the power 1/temperature. It returns None if no word is possible.
func Sample(d Distribution, limit trie.Word, random *rand.Rand, temperature float64) (word trie.Word) {
	power := powerOf(temperature)
	for range mostTries {
		if word = d.try(random, power); word != trie.None && word != trie.Unknown {
			return word
		}
	}
	if word = sampleLeaders(d, limit, random, power); word == trie.None {
		flatten(d, int(limit), 1, func(probs []float64) {
			probs[trie.Unknown] = 0
			word = (&Table{Probs: probs}).try(random, power)
		})
	}
	return word
}

// sampleLeaders suits a high power, at which a few words have nearly all the mass.
// It draws any other as if it reached the bound, and rejects the excess. It
// returns None if too many would be rejected.
func sampleLeaders(d Distribution, limit trie.Word, random *rand.Rand, power float64) trie.Word {
	for n := 8; n <= longTie; n *= 4 {
		sure, bound := leading(d, n, everything)
		t := tableOf(sure)
		listed, others := t.logMass(power), math.Log(float64(limit))+power*math.Log(bound)
		for len(sure) > 0 && others < listed+math.Log(mostTries) {
			if pick(random, listed, others) == 0 {
				return t.try(random, power)
			}
			word := trie.Word(random.Uint32N(limit))
			if p, _ := d.at(word); word != trie.Unknown && p <= bound && random.Float64() < math.Pow(p/bound, power) {
				return word
			}
		}
	}
	return trie.None
}

// SampleAmong is Sample for only some words.
func SampleAmong(entries []Entry, random *rand.Rand, temperature float64) trie.Word {
	return tableOf(entries).try(random, powerOf(temperature))
}

// tableOf returns a table that is only to be drawn from, so its words are in any order.
func tableOf(entries []Entry) *Table {
	t := &Table{}
	for _, e := range entries {
		t.Words, t.Probs = append(t.Words, e.Word), append(t.Probs, e.Prob)
	}
	return t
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
