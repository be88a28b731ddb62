package dist

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// A Sum is a weighted sum of distributions over one vocabulary.
type Sum struct {
	Weights []float64
	Parts   []Distribution
}

func (s *Sum) at(word trie.Word) (prob float64, order uint8) {
	for i, part := range s.Parts {
		p, o := part.at(word)
		// The conversion forbids a fused operation, which would round otherwise.
		prob, order = prob+float64(s.Weights[i]*p), max(order, o)
	}
	return prob, order
}

func (s *Sum) fill(probs []float64, scale float64) {
	s.Parts[0].fill(probs, scale*s.Weights[0])
	for i := 1; i < len(s.Parts); i++ {
		flatten(s.Parts[i], len(probs), scale*s.Weights[i], func(own []float64) {
			for word, p := range own {
				probs[word] += p
			}
		})
	}
}

// leaders is the threshold algorithm of Fagin, Lotem and Naor (2003).
func (s *Sum) leaders(words []trie.Word, n int, among set) (_ []trie.Word, bound float64) {
	for i, part := range s.Parts {
		var b float64
		words, b = part.leaders(words, n, among)
		bound += float64(s.Weights[i] * b)
	}
	return words, bound
}

// envelope returns the logarithms of factors c for which (Σ weight × p)^power is at
// most Σ c × p^power: by Jensen's inequality above a power of 1, and below it
// because the power is then subadditive.
func (s *Sum) envelope(power float64) []float64 {
	logs := make([]float64, len(s.Parts))
	for i, w := range s.Weights {
		logs[i] = min(power, 1) * math.Log(w)
	}
	return logs
}

func (s *Sum) logMasses(power float64) []float64 {
	logs := s.envelope(power)
	for i, part := range s.Parts {
		logs[i] += part.logMass(power)
	}
	return logs
}

func (s *Sum) logMass(power float64) float64 { return logSum(s.logMasses(power)...) }

// try draws from the envelope, and rejects what it has in excess.
func (s *Sum) try(random *rand.Rand, power float64) trie.Word {
	chosen := pick(random, s.logMasses(power)...)
	if chosen < 0 {
		return trie.None
	}
	word := s.Parts[chosen].try(random, power)
	if word == trie.None || power == 1 {
		return word
	}
	prob, logs := 0.0, s.envelope(power)
	for i, part := range s.Parts {
		p, _ := part.at(word)
		prob, logs[i] = prob+s.Weights[i]*p, logs[i]+power*math.Log(p)
	}
	if math.Log(random.Float64()) < power*math.Log(prob)-logSum(logs...) {
		return word
	}
	return trie.None
}

// A Widened is a distribution over a larger vocabulary than its own. The words
// that it lacks share the probability of <unk> evenly.
type Widened struct {
	Narrow Distribution
	Own    []trie.Word // its number for each of the larger vocabulary's
	Wide   []trie.Word // and the reverse
	Lacks  []trie.Word // the words that are Unknown to it, <unk> among them
}

// Widen returns a Widened that lacks only Narrow, whose numbers are below limit.
func Widen(own []trie.Word, limit trie.Word) Widened {
	w := Widened{Own: own, Wide: make([]trie.Word, limit)}
	for word, number := range own {
		if number == trie.Unknown {
			w.Lacks = append(w.Lacks, trie.Word(word))
		} else if number != trie.None {
			w.Wide[number] = trie.Word(word)
		}
	}
	return w
}

// lacking returns the probability of each word of Lacks.
func (w *Widened) lacking() float64 {
	prob, _ := w.Narrow.at(trie.Unknown)
	return prob / float64(len(w.Lacks))
}

func (w *Widened) at(word trie.Word) (float64, uint8) {
	if own := w.Own[word]; own != trie.Unknown {
		return w.Narrow.at(own)
	}
	return w.lacking(), 1
}

func (w *Widened) fill(probs []float64, scale float64) {
	flatten(w.Narrow, len(w.Wide), scale, func(own []float64) {
		own[trie.Unknown] = scale * w.lacking()
		for word, number := range w.Own {
			probs[word] = own[number]
		}
	})
}

func (w *Widened) leaders(words []trie.Word, n int, among set) (_ []trie.Word, bound float64) {
	first := len(words)
	words, bound = w.Narrow.leaders(words, n, set{among.prefix, func(own trie.Word) bool { return among.has(w.Wide[own]) }})
	for i := first; i < len(words); i++ {
		words[i] = w.Wide[words[i]]
	}
	if len(w.Lacks) > n {
		return words, max(bound, w.lacking())
	}
	return append(words, slices.DeleteFunc(slices.Clone(w.Lacks), func(word trie.Word) bool { return !among.has(word) })...), bound
}

func (w *Widened) logMasses(power float64) (own, lacked float64) {
	return w.Narrow.logMass(power), math.Log(float64(len(w.Lacks))) + power*math.Log(w.lacking())
}

func (w *Widened) logMass(power float64) float64 { return logSum(w.logMasses(power)) }

func (w *Widened) try(random *rand.Rand, power float64) trie.Word {
	if own, lacked := w.logMasses(power); pick(random, own, lacked) == 1 {
		return w.Lacks[random.IntN(len(w.Lacks))]
	}
	if word := w.Narrow.try(random, power); word != trie.None && word != trie.Unknown {
		return w.Wide[word]
	}
	return trie.None
}
