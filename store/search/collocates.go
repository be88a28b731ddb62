package search

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/gramdb/gramdb/store"
)

// A Measure scores how strongly two words go together. The formulas are in
// docs/language.md.
type Measure string

const (
	LogDice Measure = "logdice" // Rychlý 2008; the default
	PMI     Measure = "pmi"     // Church and Hanks 1990
	LogLik  Measure = "loglik"  // Dunning 1993; negative for words that avoid each other
	TScore  Measure = "tscore"  // Church and others 1991
)

// Measures lists the measures.
func Measures() []Measure { return []Measure{LogDice, PMI, LogLik, TScore} }

// Collocates returns the words that come within window tokens of a word, on
// either side and in the same sentence, ranked by a measure. A window of 0 means
// the widest, which is one less than the corpus's order.
func Collocates(ctx context.Context, c *store.Corpus, word string, window int, by Measure, opts Options) iter.Seq2[Row, error] {
	by, window = cmp.Or(by, LogDice), cmp.Or(window, c.Order()-1)
	return func(yield func(Row, error) bool) {
		t := contingency{words: float64(c.Words())}
		toRow := func(count, other uint64) Row {
			return Row{Count: count, Reference: other, Score: t.score(by, float64(count), float64(other))}
		}
		collect(ctx, c, opts, toRow, func(out *collector) error {
			if err := checkWindow(c, window, by); err != nil {
				return err
			}
			near, err := t.count(ctx, c, word, window)
			if err != nil {
				return err
			}
			out.spellWith(c)
			root, h := c.Cursor(), hit{n: 1}
			for w, count := range near.all() {
				if count < opts.MinCount {
					continue
				}
				h.words[0], h.count, h.other = w, count, root.Count(w)
				h.rank = rankOf(toRow(h.count, h.other).Score)
				if err := cmp.Or(root.Err(), ctx.Err()); err != nil {
					return err
				}
				if err := out.offer(&h); err != nil {
					return err
				}
			}
			return nil
		})(yield)
	}
}

// Pairs returns the pairs of adjacent words in a whole corpus, ranked by a measure.
// The second word is scored as a collocate of the first, whose window is the one
// token after it.
func Pairs(ctx context.Context, c *store.Corpus, by Measure, opts Options) iter.Seq2[Row, error] {
	by = cmp.Or(by, LogDice)
	toRow := func(count, score uint64) Row { return Row{Count: count, Score: math.Float64frombits(score)} }
	return collect(ctx, c, opts, toRow, func(out *collector) error {
		if err := checkWindow(c, 1, by); err != nil {
			return err
		}
		out.spellWith(c)
		p := newPlan(c, anyWords(2))
		p.least = func() uint64 { return opts.MinCount }
		p.newJudge = func() judge {
			root := c.Cursor()
			return func(h *hit) (bool, error) {
				first := float64(max(root.Count(h.words[0]), h.count)) // an imported table may lack the unigram
				t := contingency{node: first, windowed: first, words: float64(c.Words())}
				score := t.score(by, float64(h.count), float64(root.Count(h.words[1])))
				h.other, h.rank = math.Float64bits(score), rankOf(score)
				return h.rank >= out.bar.Load(), root.Err()
			}
		}
		return p.run(ctx, out.offer)
	})
}

// A contingency is what the scores of one word's collocates have in common.
type contingency struct {
	node     float64 // the word's count
	windowed float64 // tokens in all its windows, once for each that they are in
	words    float64 // in the corpus
}

// checkWindow fails unless c can be measured so.
func checkWindow(c *store.Corpus, window int, by Measure) error {
	if !slices.Contains(Measures(), by) {
		return fmt.Errorf("there is no measure %q; choose from %v", by, Measures())
	}
	if c.Order() == 1 {
		return fmt.Errorf("corpus %q has order 1, so it does not know which words are neighbours; count the text at a higher order", c.Name())
	}
	if window < 1 || window >= c.Order() {
		return fmt.Errorf("corpus %q has order %d, so the window must be from 1 to %d, not %d", c.Name(), c.Order(), c.Order()-1, window)
	}
	for order := 1; order <= window+1 && c.Listed(); order++ {
		if c.Stats(order).Total == 0 {
			return fmt.Errorf("a window of %d needs counts of every order up to %d, and corpus %q has no %d-grams; import them", window, window+1, c.Name(), order)
		}
	}
	return nil
}

// count returns how often each word is near the given one, and sets t's totals.
func (t *contingency) count(ctx context.Context, c *store.Corpus, word string, window int) (near neighbours, _ error) {
	tokens, err := c.Rules().Split(word)
	if err != nil {
		return nil, err
	}
	if len(tokens) != 1 {
		return nil, fmt.Errorf("collocates are of one token, but %q is %d: %q", word, len(tokens), tokens)
	}
	count, err := c.CountTokens(tokens)
	if count == 0 {
		return nil, err
	}
	if count > math.MaxInt64/uint64(2*window) {
		return nil, fmt.Errorf("%q occurs %d times, so the counts in windows of %d could add up to more than 2^63; narrow the window, or count the text with smaller weights", word, count, window)
	}
	id, err := c.ID(tokens[0])
	if err != nil {
		return nil, err
	}
	t.node = float64(count)
	near, err = findNeighbours(ctx, c, id, count, window)
	for _, count := range near.all() {
		t.windowed += float64(count)
	}
	return near, err
}

// score is for a word seen so often in the windows, and so often in all.
func (t *contingency) score(by Measure, observed, all float64) float64 {
	all = max(all, 1) // an imported table may lack the unigram
	expected := t.windowed * all / max(t.words, 1)
	switch by {
	case PMI:
		return math.Log2(observed / expected)
	case TScore:
		return (observed - expected) / math.Sqrt(observed)
	case LogDice:
		return 14 + math.Log2(2*observed/(t.node+all))
	}
	// Windows overlap, so they can hold more of a word than the corpus does.
	a, b, c := observed, t.windowed-observed, max(all-observed, 0)
	d := max(t.words-t.windowed-c, 0)
	n := a + b + c + d
	g := deviance(a, (a+b)*(a+c)/n) + deviance(b, (a+b)*(b+d)/n) + deviance(c, (c+d)*(a+c)/n) + deviance(d, (c+d)*(b+d)/n)
	return signed(g, observed < expected)
}

// deviance is one cell's part of a log-likelihood ratio.
func deviance(observed, expected float64) float64 {
	if observed == 0 {
		return 0
	}
	return 2 * observed * math.Log(observed/expected)
}

// signed makes a log-likelihood ratio negative for underuse, and 0 where only
// rounding took it below.
func signed(g float64, under bool) float64 {
	if under && g > 0 {
		return -g
	}
	return max(g, 0)
}
