package learn

import (
	"context"
	"math"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

const (
	exchangeRounds = 8
	// Rarer words are one context between them, which bounds the table of counts.
	mostContexts = 1 << 14
)

// A predecessor is the rank of a word that came before another, and how often it did.
type predecessor struct{ rank, count int32 }

// cluster puts each word in one of at most so many classes, such that the word
// before predicts the class well. It is the exchange algorithm for the model
// P(class | previous word) P(word | class) (Uszkoreit and Brants, 2008): each word
// in turn moves to the class that most raises Σ f(N(previous, class)) - Σ f(N(class)),
// where f(n) = n ln n.
func cluster(ctx context.Context, text []trie.Word, counts []int, classes int) (class []int, _ error) {
	var ranked []trie.Word
	for word := trie.End; int(word) < len(counts); word++ {
		ranked = append(ranked, word)
	}
	slices.SortStableFunc(ranked, func(a, b trie.Word) int { return counts[b] - counts[a] })
	before := predecessors(text, ranked)
	pairs, totals := make([]int32, min(len(ranked), mostContexts)*classes), make([]int32, classes)
	class = make([]int, len(counts))
	count := func(word trie.Word, sign int32) {
		for _, p := range before[word] {
			pairs[int(p.rank)*classes+class[word]] += sign * p.count
		}
		totals[class[word]] += sign * int32(counts[word])
	}
	for rank, word := range ranked {
		class[word] = rank % classes
		count(word, 1)
	}
	f, gains := entropyTerm(), make([]float64, classes)
	for range exchangeRounds {
		for _, word := range ranked {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			count(word, -1)
			for c, n := range totals {
				gains[c] = f(n) - f(n+int32(counts[word]))
			}
			for _, p := range before[word] {
				for c, n := range pairs[int(p.rank)*classes:][:classes] {
					gains[c] += f(n+p.count) - f(n)
				}
			}
			class[word] = slices.Index(gains, slices.Max(gains))
			count(word, 1)
		}
	}
	used := distinct(class[trie.End:])
	for _, word := range ranked {
		class[word], _ = slices.BinarySearch(used, class[word])
	}
	return class, nil
}

// predecessors lists, by word, what came before it.
func predecessors(text, ranked []trie.Word) [][]predecessor {
	ranks := make([]uint64, len(ranked)+int(trie.End))
	for rank, word := range ranked {
		ranks[word] = uint64(min(rank, mostContexts-1))
	}
	bigrams, previous := make([]uint64, len(text)), trie.End
	for i, word := range text {
		bigrams[i], previous = uint64(word)<<32|ranks[previous], word
	}
	before := make([][]predecessor, len(ranks))
	for bigram, count := range Tally(bigrams) {
		before[bigram>>32] = append(before[bigram>>32], predecessor{int32(bigram), int32(count)})
	}
	return before
}

// Tally sorts keys, and yields each distinct one with how often it occurs.
func Tally(keys []uint64) func(yield func(key uint64, count int) bool) {
	slices.Sort(keys)
	return func(yield func(uint64, int) bool) {
		for from, to := 0, 0; from < len(keys); from = to {
			for to < len(keys) && keys[to] == keys[from] {
				to++
			}
			if !yield(keys[from], to-from) {
				return
			}
		}
	}
}

// entropyTerm returns n ln n, from a table where n is small.
func entropyTerm() func(int32) float64 {
	exact := func(n int32) float64 { return float64(n) * math.Log(float64(n)) }
	table := make([]float64, 1<<15)
	for n := 1; n < len(table); n++ {
		table[n] = exact(int32(n))
	}
	return func(n int32) float64 {
		if int(n) < len(table) {
			return table[n]
		}
		return exact(n)
	}
}
