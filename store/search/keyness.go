package search

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/internal/budget"
	"github.com/gramdb/gramdb/trie"
)

// Keyness compares the n-grams of one order in a corpus and a reference corpus,
// which must tokenise alike. It returns those that either has, without <s> or
// </s>, ranked by log-likelihood (Rayson and Garside 2000): most overused first,
// and last, with negative scores, the most underused. An order of 0 means 1.
func Keyness(ctx context.Context, c, reference *store.Corpus, order int, opts Options) iter.Seq2[Row, error] {
	return compare(ctx, c, reference, order, opts, comparing(c, reference).row)
}

// Underused returns the rows of [Keyness] from the other end: most underused first.
func Underused(ctx context.Context, c, reference *store.Corpus, order int, opts Options) iter.Seq2[Row, error] {
	least, keep := opts.MinCount, opts.Keep
	opts.MinCount, opts.Keep = 0, func(row Row) (bool, error) {
		if row.Count < least || keep == nil {
			return row.Count >= least, nil
		}
		return keep(row)
	}
	k := comparing(c, reference)
	return compare(ctx, reference, c, order, opts, func(there, here uint64) Row { return k.row(here, there) })
}

// compare ranks n-grams by how much c overuses them.
func compare(ctx context.Context, c, reference *store.Corpus, order int, opts Options, toRow func(count, other uint64) Row) iter.Seq2[Row, error] {
	order = cmp.Or(order, 1)
	k := comparing(c, reference)
	return collect(ctx, c, opts, toRow, func(out *collector) error {
		defer reference.Snapshot().Hold().Release()
		if err := checkComparable(c, reference, order); err != nil {
			return err
		}
		words := int64(c.Limit()) + int64(reference.Limit())
		if err := budget.Fit(c.Snapshot().DB().Options().Memory, tableShare, words, 4*words); err != nil {
			return err
		}
		there, back, err := translations(ctx, c, reference)
		if err != nil {
			return err
		}
		// pass reads one corpus's n-grams, and looks each up in the other.
		pass := func(from, other *store.Corpus, numbers []trie.Word, least func() uint64, wanted func(*hit) bool) error {
			out.spellWith(from)
			p := newPlan(from, anyWords(order))
			p.least = least
			p.newJudge = func() judge {
				cursor := other.Cursor()
				return func(h *hit) (bool, error) {
					if h.other = countIn(cursor, numbers, h); !wanted(h) {
						return false, cursor.Err()
					}
					h.rank = rankOf(k.loglik(h.count, h.other))
					return h.rank >= out.bar.Load(), cursor.Err()
				}
			}
			return p.run(ctx, out.offer)
		}
		least := func() uint64 { return max(opts.MinCount, k.leastCount(out.bar.Load())) }
		if err := pass(c, reference, there, least, func(*hit) bool { return true }); err != nil || least() > 0 {
			return err
		}
		return pass(reference, c, back, func() uint64 { return 0 }, func(h *hit) bool {
			h.count, h.other = h.other, h.count
			return h.count == 0
		})
	})
}

func checkComparable(c, reference *store.Corpus, order int) error {
	if !c.Rules().Compatible(reference.Rules()) {
		return fmt.Errorf("cannot compare corpus %q (%v) with %q (%v): they must tokenise alike", c.Name(), c.Settings(), reference.Name(), reference.Settings())
	}
	for _, c := range []*store.Corpus{c, reference} {
		if order < 1 || order > c.Order() {
			return fmt.Errorf("corpus %q has order %d, so it has no n-grams of order %d", c.Name(), c.Order(), order)
		}
		if c.Words() <= 0 {
			return fmt.Errorf("corpus %q has no words to compare; add text to it", c.Name())
		}
	}
	return reference.Snapshot().Err()
}

// translations maps each corpus's word numbers to the other's, or to None.
func translations(ctx context.Context, a, b *store.Corpus) (aToB, bToA []trie.Word, err error) {
	if a.Size() > b.Size() {
		bToA, aToB, err = translations(ctx, b, a)
		return aToB, bToA, err
	}
	aToB, bToA = make([]trie.Word, a.Limit()), make([]trie.Word, b.Limit())
	aToB[trie.Unknown], bToA[trie.Unknown] = trie.Unknown, trie.Unknown
	return aToB, bToA, eachWord(ctx, a, "", func(word []byte, id trie.Word) error {
		other, err := b.ID(string(word))
		if other != trie.None {
			aToB[id], bToA[other] = other, id
		}
		return err
	})
}

// countIn returns the count of a hit's n-gram in another corpus.
func countIn(other *trie.Cursor, numbers []trie.Word, h *hit) uint64 {
	var words [trie.MaxOrder]trie.Word
	for i, w := range h.words[:h.n] {
		if words[i] = numbers[w]; words[i] == trie.None {
			return 0
		}
	}
	if !other.Seek(words[:h.n-1]) {
		return 0
	}
	return other.Count(words[h.n-1])
}

// A comparison is the sizes of a corpus and its reference, in words.
type comparison struct{ size, referenceSize float64 }

func comparing(c, reference *store.Corpus) comparison {
	return comparison{float64(c.Words()), float64(reference.Words())}
}

// loglik changes only its sign if the corpora change places.
func (k comparison) loglik(count, reference uint64) float64 {
	a, b := float64(count), float64(reference)
	rate := (a + b) / (k.size + k.referenceSize)
	if a*k.referenceSize == b*k.size {
		return 0 // exactly, so that all such rows tie
	}
	return signed(deviance(a, rate*k.size)+deviance(b, rate*k.referenceSize), a*k.referenceSize < b*k.size)
}

func (k comparison) row(count, reference uint64) Row {
	ratio := max(float64(count), 0.5) * k.referenceSize / (max(float64(reference), 0.5) * k.size)
	return Row{Count: count, Reference: reference, Score: k.loglik(count, reference), LogRatio: math.Log2(ratio)}
}

// leastCount returns a count below which no n-gram reaches a rank. An n-gram
// scores highest if the reference lacks it, and then in proportion to its count.
func (k comparison) leastCount(rank uint64) uint64 {
	if rank < rankOf(0) {
		return 0
	}
	score := math.Float64frombits(rank &^ rankOf(0))
	return max(1, uint64(0.999*score/k.loglik(1, 0)))
}
