package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A slot is the words that one position of an n-gram may hold.
type slot struct {
	any      bool        // every word but Begin and End
	words    []trie.Word // in order
	bits     []uint64    // the same words, if they are more than a few
	from, to trie.Word   // the range that a task is confined to
}

const fewWords = 8

func anyWord() slot { return slot{any: true, to: math.MaxUint32} }

func oneOf(words ...trie.Word) slot {
	slices.Sort(words)
	s := slot{words: slices.Compact(words), to: math.MaxUint32}
	if len(s.words) > fewWords {
		s.bits = make([]uint64, s.words[len(s.words)-1]/64+1)
		for _, w := range s.words {
			s.bits[w/64] |= 1 << (w % 64)
		}
	}
	return s
}

func anyWords(n int) []slot { return slices.Repeat([]slot{anyWord()}, n) }

func (s *slot) has(w trie.Word) bool {
	switch {
	case s.any && w >= trie.Unknown:
		return true
	case s.bits != nil:
		return int(w/64) < len(s.bits) && s.bits[w/64]&(1<<(w%64)) != 0
	}
	return slices.Contains(s.words, w)
}

func (s *slot) few() bool { return !s.any && len(s.words) <= fewWords }

// within returns the part of the slot that is in [from, to).
func (s slot) within(from, to trie.Word) slot {
	i, _ := slices.BinarySearch(s.words, from)
	j, _ := slices.BinarySearch(s.words, to)
	s.words, s.from, s.to = s.words[i:j], from, to
	return s
}

// compile turns a pattern into a corpus's word numbers.
func compile(ctx context.Context, c *store.Corpus, pattern string) ([]slot, error) {
	terms, err := parse(pattern, c.Rules())
	if err != nil {
		return nil, err
	}
	if len(terms) > c.Order() {
		return nil, fmt.Errorf("the pattern has %d tokens, but corpus %q has order %d; shorten it, or count the text at a higher order", len(terms), c.Name(), c.Order())
	}
	slots := make([]slot, len(terms))
	for i, t := range terms {
		if slots[i], err = t.resolve(ctx, c); err != nil {
			return nil, err
		}
	}
	return slots, nil
}

func (t term) resolve(ctx context.Context, c *store.Corpus) (_ slot, err error) {
	var words []trie.Word
	var starred []glob
	for _, g := range t {
		if len(g) > 1 {
			starred = append(starred, g)
		} else if id, err := c.ID(g[0]); err != nil {
			return slot{}, err
		} else if id != trie.None {
			words = append(words, id)
		}
	}
	if slices.ContainsFunc(starred, glob.isAny) {
		s := oneOf(words...)
		s.any = true
		return s, nil
	}
	// Globs whose prefixes extend the first's share its pass over the vocabulary.
	slices.SortFunc(starred, func(a, b glob) int { return strings.Compare(a[0], b[0]) })
	for len(starred) > 0 && err == nil {
		n, prefix := 1, starred[0][0]
		for n < len(starred) && strings.HasPrefix(starred[n][0], prefix) {
			n++
		}
		err = eachWord(ctx, c, prefix, func(word []byte, id trie.Word) error {
			if slices.ContainsFunc(starred[:n], func(g glob) bool { return g.matches(word) }) {
				words = append(words, id)
			}
			return nil
		})
		starred = starred[n:]
	}
	return oneOf(words...), err
}

// eachWord is Corpus.EachWord for work that can fail or be cancelled.
func eachWord(ctx context.Context, c *store.Corpus, prefix string, visit func(word []byte, id trie.Word) error) (fault error) {
	err := c.EachWord(prefix, func(word []byte, id trie.Word) bool {
		if fault = ctx.Err(); fault == nil {
			fault = visit(word, id)
		}
		return fault == nil
	})
	return cmp.Or(fault, err)
}
