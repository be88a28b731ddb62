package pcfg

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A guesser tells the likely tags of an unknown word from its spelling, by the
// words that each tag had just once.
type guesser map[string]*tally // by clue

type tally struct {
	total float64
	byTag map[symbol]float64
}

const longestSuffix = 3

// clues returns ever closer descriptions of a word: none, its shape, and its
// shape with each suffix.
func clues(word string) []string {
	first, _ := utf8.DecodeRuneInString(word)
	shape := byte('0')
	for bit, has := range []bool{unicode.IsUpper(first), strings.ContainsFunc(word, unicode.IsDigit), strings.Contains(word, "-")} {
		if has {
			shape += 1 << bit
		}
	}
	all := []string{"", string(shape)}
	for at, n := len(word), 0; at > 0 && n < longestSuffix; n++ {
		_, size := utf8.DecodeLastRuneInString(word[:at])
		at -= size
		all = append(all, string(shape)+word[at:])
	}
	return all
}

func newGuesser(rules []rule, symbols map[string]symbol) guesser {
	g := guesser{}
	for _, r := range rules {
		if !r.lexical() || r.count != 1 {
			continue
		}
		for _, clue := range clues(r.children[0][len(wordMark):]) {
			t := g[clue]
			if t == nil {
				t = &tally{byTag: map[symbol]float64{}}
				g[clue] = t
			}
			t.total++
			t.byTag[symbols[r.parent]]++
		}
	}
	return g
}

// bias returns the log10 of how much likelier a word's spelling makes a tag.
// Each clue's estimate is smoothed with that of the one before, as by Witten and Bell.
func (g guesser) bias(word string, tag symbol) float64 {
	all := g[""]
	if all == nil {
		return 0
	}
	prior := (all.byTag[tag] + leastRare) / (all.total + leastRare)
	p := prior
	for _, clue := range clues(word)[1:] {
		if t := g[clue]; t != nil {
			kinds := float64(len(t.byTag))
			p = (t.byTag[tag] + kinds*p) / (t.total + kinds)
		}
	}
	return math.Log10(p / prior)
}
