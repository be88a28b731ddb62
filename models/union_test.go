package models_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
)

// Vocabularies are compared in several ways, by their sizes and unused numbers.
func TestMixturesOfUnequalVocabularies(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2)
	line := func(n, among int) string {
		var words []string
		for _, i := range w.Perm(among)[:n] {
			words = append(words, fmt.Sprint("w", i))
		}
		return strings.Join(words, " ")
	}
	w.add("small", line(20, 700)).add("large", line(512, 700)).add("gaps", line(400, 700), line(400, 700)).remove("gaps", 0, 1)
	names := []string{"small", "large", "gaps"}
	for i := range 2 * 27 {
		corpora := []string{names[i%3], names[i/3%3], names[i/9%3]}
		parts := []models.Spec{spec("wb", corpora[0]), spec("wb", corpora[1]), spec("wb", corpora[2])}
		s := models.Spec{Kind: "mix", Parts: parts, Weights: []float64{0.5, 0.25, 0.25}}
		if i >= 27 {
			s = mix(0.5, parts[0], mix(0.5, parts[1], parts[2]))
		}
		m, words := w.build(s), w.wordsOf(s)
		var listed []string
		check(m.Vocabulary().EachWord("", func(word []byte, id models.Word) bool {
			listed = append(listed, string(word))
			return must(m.Vocabulary().Word(id)) == string(word)
		}))
		if !slices.Equal(listed, words) || m.Vocabulary().Size() != len(words)+2 {
			t.Fatalf("%v lists %d words and has size %d, want %d words", s, len(listed), m.Vocabulary().Size(), len(words))
		}
		want := w.mixed(s)
		for _, word := range words {
			if got := must(m.Prob(ctx, word, "")).Prob; !near(got, want(word)) {
				t.Fatalf("%v gives %s %v, want %v", s, word, got, want(word))
			}
		}
	}
}

// wordsOf returns the words of a spec's corpora in order.
func (w *world) wordsOf(s models.Spec) []string {
	words := strings.Fields(strings.Join(w.lines[s.Corpus], " "))
	for _, part := range s.Parts {
		words = append(words, w.wordsOf(part)...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// mixed works out a mixture's unigram probabilities from those of its parts.
func (w *world) mixed(s models.Spec) func(word string) float64 {
	var parts []*models.Model
	for _, part := range s.Parts {
		parts = append(parts, w.build(part))
	}
	size := len(w.wordsOf(s)) + 2
	return func(word string) (sum float64) {
		for i, part := range parts {
			p := must(part.Prob(ctx, word, ""))
			if p.OOV {
				p.Prob /= float64(1 + size - part.Vocabulary().Size())
			}
			sum += s.Weights[i] * p.Prob
		}
		return sum
	}
}
