package dist

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gramdb/gramdb/trie"
)

// Sample takes whichever of these ways works first, so each must be right alone.
func TestEachWayOfDrawingFits(t *testing.T) {
	const limit, draws = 40, 20_000
	random := rand.New(rand.NewPCG(1, 2))
	root := func(limit int) *Table {
		t := &Table{Probs: make([]float64, limit)}
		for word := int(trie.End); word < limit; word++ {
			t.Probs[word] = random.Float64() / float64(limit)
		}
		return t
	}
	wide := &Widened{Narrow: root(6), Own: make([]trie.Word, limit), Wide: []trie.Word{0, 1, 2, 0, 20, 21}}
	for word := trie.End; word < limit; word++ {
		if wide.Own[word] = map[trie.Word]trie.Word{2: 2, 20: 4, 21: 5}[word]; wide.Own[word] == trie.None {
			wide.Own[word], wide.Lacks = trie.Unknown, append(wide.Lacks, word)
		}
	}
	above := &Table{Words: []trie.Word{5, 9, 20}, Probs: []float64{0.1, 0.001, 0.05}, Weight: 0.8, Below: root(limit)}
	d := &Sum{Weights: []float64{0.7, 0.3}, Parts: []Distribution{above, wide}}
	for _, power := range []float64{0.5, 1, 2.5} {
		for name, draw := range map[string]func() trie.Word{
			"tables":  func() trie.Word { return d.try(random, power) },
			"leaders": func() trie.Word { return sampleLeaders(d, limit, random, power) },
			"all": func() (word trie.Word) {
				flatten(d, limit, 1, func(probs []float64) { word = (&Table{Probs: probs}).try(random, power) })
				return word
			},
		} {
			random = rand.New(rand.NewPCG(3, 4))
			var got, want [limit]float64
			for n := 0; n < draws; {
				if word := draw(); word != trie.None && word != trie.Unknown {
					got[word], n = got[word]+1, n+1
				}
			}
			sum := 0.0
			for word := range trie.Word(limit) {
				if p, _ := d.at(word); word != trie.Unknown {
					want[word] = math.Pow(p, power)
					sum += want[word]
				}
			}
			for word, mass := range want {
				if mean := draws * mass / sum; math.Abs(got[word]-mean) > 1+4*math.Sqrt(mean) {
					t.Errorf("%s at power %v: word %d came %v times, want about %.1f", name, power, word, got[word], mean)
				}
			}
		}
	}
}
