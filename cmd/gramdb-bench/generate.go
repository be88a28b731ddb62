package main

import (
	"bufio"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

const (
	copies      = 10
	wantedWords = 3_000_000
	// splitWords is how many of the commonest words have two spellings in a copy.
	splitWords = 16
)

// multiply writes a text ten times. Each copy but the first spells the commoner
// words in its own way, so that nearly all its n-grams are new, and respells
// enough of them to reach wantedWords if the text has a tenth of that. A second
// spelling of the very commonest, on every other line, makes up for the n-grams
// of rare words that the copies share.
func multiply(ctx context.Context, w *bufio.Writer, path string) error {
	rank, err := rankWords(path)
	if err != nil {
		return err
	}
	respelled := max(len(rank)*2/5, (wantedWords-len(rank))/(copies-1)+1)
	for n := range byte(copies) {
		odd := false
		err := eachLine(path, func(line string) error {
			odd = !odd
			out := w.AvailableBuffer()
			for word := range strings.SplitSeq(line, " ") {
				out = append(out, word...)
				if r := rank[word]; n > 0 && r < splitWords && odd {
					out = append(out, '~', 'A'+n)
				} else if n > 0 && r < respelled {
					out = append(out, '~', 'a'+n)
				}
				out = append(out, ' ')
			}
			out[len(out)-1] = '\n'
			_, err := w.Write(out)
			return cmp.Or(err, ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rankWords numbers the words of a file from 0, commonest first.
func rankWords(path string) (map[string]int, error) {
	counts := map[string]int{}
	err := eachLine(path, func(line string) error {
		for word := range strings.SplitSeq(line, " ") {
			counts[word]++
		}
		return nil
	})
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	ranks := make(map[string]int, len(words))
	for i, word := range words {
		ranks[strings.Clone(word)] = i
	}
	return ranks, err
}
