package pcfg

import (
	"context"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// negligible is the probability, given the words so far, below which a symbol is
// no longer expected. It keeps every weight in a chart within range.
const negligible = 1e-280

// A reader gives the probability of each word of a sentence after those before it.
//
// Each word's tags enter the chart divided by that probability. Every weight is
// thus relative to the probability of the words that it spans, and a long
// sentence does not underflow.
type reader struct {
	chart *chart
	lost  bool // the grammar derives no sentence that begins so
	tags  []weighted
}

// Reset takes a fragment as the start of a sentence too.
func (r *reader) Reset(bool) {
	r.chart.clear()
	r.lost = len(r.chart.labels) == 1
	r.expect()
}

// Prob returns the probability that a word is next. After words that the grammar
// cannot derive it is the word's frequency, so that a mixture stays normalised.
func (r *reader) Prob(word trie.Word) (p float64) {
	c := r.chart
	n := len(c.columns)
	switch {
	case r.lost:
		return c.Frequencies[word]
	case word == trie.End && n > 0:
		return c.columns[n-1][0].inside[0]
	}
	for _, t := range c.tags[word] {
		p += c.expected[n][t.symbol] * t.weight
	}
	return p
}

// Read moves past a word other than End.
func (r *reader) Read(ctx context.Context, word trie.Word) error {
	p := r.Prob(word)
	if r.lost = r.lost || p == 0; r.lost {
		return nil
	}
	r.tags = r.tags[:0]
	for _, t := range r.chart.tags[word] {
		r.tags = append(r.tags, weighted{t.symbol, t.weight / p})
	}
	if err := r.chart.push(ctx, r.tags); err != nil {
		return err
	}
	r.expect()
	return nil
}

// expect works out how often each symbol is expected to begin at the next word:
// as the next child of a rule that is under way, or at the left edge of one.
func (r *reader) expect() {
	c := r.chart
	next := make([]float64, len(c.labels))
	if len(c.columns) == 0 {
		next[0] = 1
	} else {
		for i, cell := range c.columns[len(c.columns)-1] {
			for _, it := range cell.items {
				s := &c.states[it.state]
				forward := c.expected[i][s.parent] * it.weight
				for _, e := range c.edges[s.first:s.end] {
					next[e.over] += forward * e.weight
				}
			}
		}
	}
	expected := slices.Clone(next)
	for phrase, corners := range c.leftCorners() {
		for i := 0; next[phrase] > 0 && i < len(corners); i++ {
			expected[corners[i].symbol] += next[phrase] * corners[i].weight
		}
	}
	for s, p := range expected {
		if p < negligible {
			expected[s] = 0
		}
	}
	c.expected = append(c.expected, expected)
}
