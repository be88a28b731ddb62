package dist

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/gramdb/gramdb/trie"
)

// A Table lists some words' probabilities. Any other word has Weight times its
// probability Below, or 0 if that is nil. It must not change once it is in use.
type Table struct {
	Words  []trie.Word // ascending; nil if Probs is by word
	Probs  []float64
	Order  uint8   // of the words listed
	Orders []uint8 // or else of each
	Weight float64
	Below  *Table

	// These are worked out when first needed.
	summed    sync.Once
	sum, nats float64
	powered   atomic.Pointer[powered]
	mu        sync.Mutex
	rankings  map[string][]listing // by prefix
}

// Bytes is about how much the table holds once it has been used, without Below.
func (t *Table) Bytes() int64 { return int64(1024 + 4*len(t.Words) + 16*len(t.Probs)) }

func (t *Table) word(i int) trie.Word {
	if t.Words == nil {
		return trie.Word(i)
	}
	return t.Words[i]
}

func (t *Table) find(word trie.Word) (int, bool) {
	if t.Words == nil {
		return int(word), int(word) < len(t.Probs)
	}
	return slices.BinarySearch(t.Words, word)
}

// Prob returns a word's probability.
func (t *Table) Prob(word trie.Word) float64 {
	prob, _ := t.at(word)
	return prob
}

func (t *Table) at(word trie.Word) (float64, uint8) {
	switch i, listed := t.find(word); {
	case listed && t.Orders != nil:
		return t.Probs[i], t.Orders[i]
	case listed:
		return t.Probs[i], t.Order
	case t.Below == nil:
		return 0, 1
	}
	prob, order := t.Below.at(word)
	return t.Weight * prob, order
}

func (t *Table) fill(probs []float64, scale float64) {
	if t.Below != nil {
		t.Below.fill(probs, scale*t.Weight)
	} else if len(t.Probs) < len(probs) {
		clear(probs)
	}
	for i, p := range t.Probs {
		probs[t.word(i)] = scale * p
	}
}

// moments returns the sums over all words of p and of -p ln p.
func (t *Table) moments() (sum, nats float64) {
	t.summed.Do(func() {
		var log memo
		var sum, nats total
		add := func(probs []float64, sign float64) {
			for some := range slices.Chunk(probs, 64) {
				var s, n float64
				for _, p := range some {
					if p > 0 {
						s, n = s+p, n-p*log.of(p, math.Log)
					}
				}
				sum.add(sign * s)
				nats.add(sign * n)
			}
		}
		if t.Below != nil && t.Weight > 0 {
			replaced := make([]float64, len(t.Words))
			for i, word := range t.Words {
				replaced[i] = t.Below.Prob(word)
			}
			sum.value, nats.value = t.Below.moments()
			add(replaced, -1)
			sum, nats = total{value: t.Weight * sum.value}, total{value: t.Weight * (nats.value - sum.value*math.Log(t.Weight))}
		}
		add(t.Probs, 1)
		t.sum, t.nats = sum.value, nats.value
	})
	return t.sum, t.nats
}

// A total is Kahan's sum. A plain one would round the same way for each rare word.
type total struct{ value, excess float64 }

func (t *total) add(x float64) {
	x -= t.excess
	next := t.value + x
	t.value, t.excess = next, next-t.value-x
}

// A memo remembers a function of some positive numbers. Words with equal counts
// have equal probabilities, so the same few recur.
type memo [256]struct{ x, y float64 }

func (m *memo) of(x float64, f func(float64) float64) float64 {
	slot := &m[math.Float64bits(x)*0x9E3779B97F4A7C15>>56]
	if slot.x != x {
		slot.x, slot.y = x, f(x)
	}
	return slot.y
}

// powered is a table's probabilities to a power.
type powered struct {
	power         float64
	totals        []float64 // running, and scaled so as not to underflow
	listed, below float64   // the logarithms of their masses
}

func (t *Table) raise(power float64) *powered {
	if r := t.powered.Load(); r != nil && r.power == power {
		return r
	}
	r := &powered{power: power, totals: make([]float64, len(t.Probs)), below: math.Inf(-1)}
	var most, sum float64
	for _, p := range t.Probs {
		if p > most {
			most = p
		}
	}
	var raised memo
	for i, p := range t.Probs {
		if p > 0 {
			sum += raised.of(p, func(p float64) float64 { return math.Pow(p/most, power) })
		}
		r.totals[i] = sum
	}
	if r.listed = power*math.Log(most) + math.Log(sum); t.Below != nil {
		r.below = power*math.Log(t.Weight) + t.Below.logMass(power)
	}
	t.powered.Store(r)
	return r
}

func (t *Table) logMass(power float64) float64 {
	r := t.raise(power)
	return logSum(r.listed, r.below)
}

// try rejects a word from below that is listed here, and so has had its chance.
func (t *Table) try(random *rand.Rand, power float64) trie.Word {
	switch r := t.raise(power); pick(random, r.listed, r.below) {
	case 0:
		drawn := (1 - random.Float64()) * r.totals[len(r.totals)-1]
		return t.word(sort.SearchFloat64s(r.totals, drawn))
	case 1:
		word := t.Below.try(random, power)
		if _, listed := t.find(word); !listed {
			return word
		}
	}
	return trie.None
}

func (t *Table) leaders(words []trie.Word, n int, among set) (_ []trie.Word, bound float64) {
	if t.Below != nil && t.Weight > 0 {
		words, bound = t.Below.leaders(words, n, among)
		bound *= t.Weight
	}
	best := t.ranking(n+1, among)
	for _, l := range best[:min(n, len(best))] {
		if l.word != trie.None {
			words = append(words, l.word)
		}
	}
	if len(best) > n {
		bound = max(bound, best[n].prob)
	}
	return words, bound
}

type listing struct {
	prob float64
	word trie.Word
}

// ranking returns at least the n likeliest words of a set that are listed, best
// first. If they run out, it ends with a probability of 0 for None.
func (t *Table) ranking(n int, among set) []listing {
	t.mu.Lock()
	defer t.mu.Unlock()
	best := t.rankings[among.prefix]
	if len(best) >= n || len(best) > 0 && best[len(best)-1].word == trie.None {
		return best
	}
	top := top[listing]{n: n, compare: func(a, b listing) int { return cmp.Compare(b.prob, a.prob) }}
	for i, p := range t.Probs {
		if word := t.word(i); p > top.worst.prob && word != trie.Unknown && among.has(word) {
			top.add(listing{p, word})
		}
	}
	if best = top.sorted(); len(best) < n {
		best = append(best, listing{})
	}
	// The rankings may take about as much room as the table.
	held := 0
	for _, ranking := range t.rankings {
		held += len(ranking)
	}
	if t.rankings == nil || held > len(t.Probs)/2 {
		t.rankings = map[string][]listing{}
	}
	t.rankings[among.prefix] = slices.Clone(best)
	return best
}
