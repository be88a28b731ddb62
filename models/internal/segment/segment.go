// Package segment finds the likeliest way to put spaces into text.
//
// It is Viterbi's search from left to right. Of the paths that reach one place in
// one state of the model, only the best goes on, and of those at most Beam that
// are not hopeless, so the time is in proportion to the length of the text.
package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// A Model is what the search needs of a language model with states S.
type Model[S comparable] struct {
	Start S
	Step  func(S, trie.Word) (prob float64, next S, _ error)
	Beam  int
}

// A path is a way through the text so far.
type path[S comparable] struct {
	state S
	score float64 // natural logarithm
	cuts  *cut
}

// A cut is a place for a space. Paths share their earlier cuts.
type cut struct {
	at     int
	before *cut
}

// A front is the best path in each state, at one place.
type front[S comparable] struct {
	paths []path[S]
	index map[S]int
}

func (f *front[S]) offer(p path[S]) {
	if i, ok := f.index[p.state]; !ok {
		if f.index == nil {
			f.index = map[S]int{}
		}
		f.index[p.state], f.paths = len(f.paths), append(f.paths, p)
	} else if p.score > f.paths[i].score {
		f.paths[i] = p
	}
}

// hopeless is how far a path may fall behind: a factor of about 10^8, which is
// more than a better context can be expected to win back.
const hopeless = 18

// above returns the first of some ranked paths, down to those hopelessly below a score.
func above[S comparable](paths []path[S], score float64) []path[S] {
	for len(paths) > 0 && paths[len(paths)-1].score < score-hopeless {
		paths = paths[:len(paths)-1]
	}
	return paths
}

// best empties the front, and returns its best paths.
func (f *front[S]) best(beam int) []path[S] {
	paths := f.paths
	slices.SortStableFunc(paths, func(a, b path[S]) int { return cmp.Compare(b.score, a.score) })
	f.paths = nil
	clear(f.index)
	if len(paths) == 0 {
		return nil
	}
	return above(paths[:min(beam, len(paths))], paths[0].score)
}

// A search stops at its first error.
type search[S comparable] struct {
	Model[S]
	err error
}

// impossible is the score of a word that the model rules out. It is finite so
// that the path with the fewest such words wins.
const impossible = -1000

func (s *search[S]) step(p path[S], word trie.Word) path[S] {
	if s.err == nil {
		var prob float64
		prob, p.state, s.err = s.Step(p.state, word)
		p.score += max(impossible, math.Log(prob))
	}
	return p
}

// finish ends the sentence, and returns the cuts of the best path in order.
func (s *search[S]) finish(f *front[S]) (cuts []int, _ error) {
	var ended front[S]
	for _, p := range f.best(s.Beam) {
		ended.offer(s.step(p, trie.End))
	}
	for _, p := range ended.best(1) {
		for c := p.cuts; c != nil; c = c.before {
			cuts = append(cuts, c.at)
		}
	}
	slices.Reverse(cuts)
	return cuts, s.err
}

// Characters returns the characters that should have a space before them, under
// a model of characters.
func Characters[S comparable](ctx context.Context, m Model[S], chars []trie.Word, space trie.Word) ([]int, error) {
	s, f := search[S]{Model: m}, front[S]{}
	f.offer(path[S]{state: m.Start})
	for i, char := range chars {
		for _, p := range f.best(m.Beam) {
			f.offer(s.step(p, char))
			if i > 0 && space != trie.None && char != space && chars[i-1] != space {
				p.cuts = &cut{i, p.cuts}
				f.offer(s.step(s.step(p, space), char))
			}
		}
		if err := cmp.Or(s.err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return s.finish(&f)
}
