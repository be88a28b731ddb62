package pcfg

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// generatedTreebank is about as large as the Penn Treebank's training sections:
// 40,000 trees over 26 phrases and 45 tags, whose rules and words follow Zipf's law.
func generatedTreebank() (brackets string, sentences [][]string) {
	r := rand.New(rand.NewPCG(1, 1))
	phrase, tag := rand.NewZipf(r, 1.8, 2, 25), rand.NewZipf(r, 1.4, 3, 44)
	rank, word := rand.NewZipf(r, 1.55, 1, 4000), rand.NewZipf(r, 1.3, 1, 3000)
	rules := make([][][]string, 26)
	for parent := range rules {
		for i := range 4001 {
			var children []string
			for range 1 + r.IntN(3) + min(i/8, 1) + min(i/60, 1)*r.IntN(3) {
				if r.IntN(100) < 38 {
					children = append(children, fmt.Sprint("P", phrase.Uint64()))
				} else {
					children = append(children, fmt.Sprint("T", tag.Uint64()))
				}
			}
			rules[parent] = append(rules[parent], children)
		}
	}
	var words []string
	var grow func(label string) Tree
	grow = func(label string) Tree {
		t := Tree{Label: label}
		n, _ := strconv.Atoi(label[1:])
		if label[0] == 'T' { // three tags share each word
			words = append(words, fmt.Sprintf("w%d_%d", n/3, word.Uint64()))
			t.Children = []Tree{{Label: words[len(words)-1]}}
			return t
		}
		for _, child := range rules[n][rank.Uint64()] {
			if len(words) <= 60 {
				t.Children = append(t.Children, grow(child))
			}
		}
		return t
	}
	var all strings.Builder
	for len(sentences) < 40_000 {
		words = nil
		if tree := grow("P0"); len(words) >= 10 && len(words) <= 60 {
			all.WriteString(tree.String() + "\n")
			sentences = append(sentences, words)
		}
	}
	return all.String(), sentences
}

func BenchmarkTreebank(b *testing.B) {
	brackets, sentences := generatedTreebank()
	g := grammarOf(b, brackets, nil)
	long := 0
	for _, r := range g.estimate() {
		if !r.lexical() {
			long++
		}
	}
	b.Logf("%d rules of phrases, %d words, %d states, %d edges", long, g.Words.Size(), len(g.states), len(g.sum.edges))
	b.Run("train", func(b *testing.B) {
		for b.Loop() {
			if _, err := train(b.Context(), jobOf(brackets, nil)); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			reload(b, g)
		}
	})
	for _, length := range []int{10, 25, 40} {
		var some [][]string
		for _, s := range sentences {
			if len(s) == length && len(some) < 5 {
				some = append(some, s)
			}
		}
		run := func(name string, use func([]string) error) {
			b.Run(fmt.Sprint(name, length), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					if err := use(some[i%len(some)]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("parse", func(s []string) error { _, _, err := g.Parse(b.Context(), s); return err })
		run("score", func(s []string) error { _, err := score(b.Context(), g, s); return err })
	}
}
