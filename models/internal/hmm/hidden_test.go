package hmm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

func randomWorld(seed uint64) (*hidden, sample) {
	r, words := rand.New(rand.NewPCG(seed, 0)), family.NewWords(text.Rules{})
	sentences := make(sample, 30)
	for i := range sentences {
		sentences[i].Weight = 1 + r.Int64N(3)
		for range 1 + r.IntN(5) {
			sentences[i].Words = append(sentences[i].Words, words.Add(fmt.Append(nil, r.IntN(6))))
		}
	}
	return randomHidden(words, 1+r.IntN(4), sentences.frequencies(words), r), sentences
}

func (m *hidden) enumerate(state int, words []trie.Word) (sum float64) {
	if len(words) == 0 {
		return m.from(state)[m.states]
	}
	for next := range m.states {
		sum += m.from(state)[next] * m.emitting(words[0])[next] * m.enumerate(next, words[1:])
	}
	return sum
}

func TestForwardEqualsEnumeration(t *testing.T) {
	for seed := range uint64(10) {
		m, sentences := randomWorld(seed)
		var want, predicted float64
		for _, s := range sentences {
			want += float64(s.Weight) * math.Log(m.enumerate(m.states, s.Words))
			out := make([]family.Prediction, len(s.Words)+1)
			if err := m.Predictor().Predict(t.Context(), append(append([]trie.Word{trie.Begin}, s.Words...), trie.End), out); err != nil {
				t.Fatal(err)
			}
			for _, p := range out {
				predicted += float64(s.Weight) * math.Log(p.Prob)
			}
		}
		if _, got := m.expect(t.Context(), sentences, 2); !(math.Abs(got-want) < 1e-9 && math.Abs(predicted-want) < 1e-9) {
			t.Errorf("forward gives %v and Predict %v, want %v", got, predicted, want)
		}
	}
}

func TestBaumWelchNeverLowersTheLikelihood(t *testing.T) {
	for seed := range uint64(10) {
		m, sentences := randomWorld(seed)
		counts, first := m.expect(t.Context(), sentences, 1)
		last := first
		for i := range 40 {
			var now float64
			if counts, now = counts.normalised().expect(t.Context(), sentences, 1); !(now >= last-1e-9) {
				t.Fatalf("seed %d: iteration %d went from %v to %v", seed, i, last, now)
			}
			last = now
		}
		if last < first+1 {
			t.Errorf("seed %d: went only from %v to %v", seed, first, last)
		}
	}
}
