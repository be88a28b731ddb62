package pcfg

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/gramdb/gramdb/store"
)

// maxLength is the most tokens in a sentence. Time grows with its cube.
const maxLength = 250

var errTooLong = fmt.Errorf("a grammar takes sentences of at most %d tokens, because its time grows with the cube of the length; put each sentence on a line of its own", maxLength)

// A chart holds the weight of everything that can be built over each span of the
// words so far. It grows by a column for each word.
type chart struct {
	*Grammar
	*weights
	columns [][]cell // the span of words i to j, inclusive, is columns[j][i]
	// expected, if there is one for each column, rules out the phrases that cannot
	// begin there.
	expected [][]float64
	bytes    int64

	reached []float64 // by state, for the cell being filled; otherwise zero
	blank   []float64 // as many zeros
	direct  []float64 // by symbol, before unary rules
	items   []item    // the slab that cells take theirs from
}

type cell struct {
	inside  []float64 // by symbol; only phrases, if the span has several words
	items   []item    // the rules that are under way, in order of state
	waiting int       // how many of the items can go on with a phrase
}

type item struct {
	state  int32
	weight float64
}

const (
	itemBytes = 16
	slabItems = 1 << 16
)

func (g *Grammar) newChart(w *weights) *chart {
	return &chart{Grammar: g, weights: w, reached: w.zeros(len(g.states)), blank: w.zeros(len(g.states)), direct: w.zeros(len(g.labels))}
}

func (w *weights) zeros(n int) []float64 { return slices.Repeat([]float64{w.zero}, n) }

func (c *chart) clear() {
	clear(c.columns)
	c.columns, c.expected, c.items, c.bytes = c.columns[:0], c.expected[:0], c.items[:0], 0
}

// add returns sum with a times b added to it, in the chart's arithmetic.
func (w *weights) add(sum, a, b float64) float64 {
	if w.zero == 0 {
		return sum + a*b
	} else if a+b > sum {
		return a + b
	}
	return sum
}

// push adds the column of a word that has the given tags.
func (c *chart) push(ctx context.Context, tags []weighted) error {
	j := len(c.columns)
	column := make([]cell, j+1)
	c.columns = append(c.columns, column)
	for _, t := range tags {
		c.direct[t.symbol] = t.weight
	}
	column[j] = c.finish(j, len(c.labels))
	for i := j - 1; i >= 0; i-- {
		if err := ctx.Err(); err != nil {
			return err
		}
		for k := i + 1; k < j; k++ {
			left := &c.columns[k-1][i]
			c.advance(left.items[:left.waiting], column[k].inside)
		}
		c.advance(c.columns[j-1][i].items, column[j].inside)
		for _, s := range c.finals {
			parent := c.states[s].parent
			c.direct[parent] = c.add(c.direct[parent], c.reached[s], c.stops[s])
		}
		if column[i] = c.finish(i, c.phrases); c.bytes > c.memory {
			return fmt.Errorf("%w: parsing with this grammar fills it after %d tokens; raise it with --memory, or split the sentence", store.ErrMemory, j)
		}
	}
	return nil
}

// advance moves items over the symbols of the span to their right. Nearly all the
// time goes here, so each arithmetic has a loop of its own.
func (c *chart) advance(items []item, right []float64) {
	states, edges, reached := c.states, c.edges, c.reached
	oneWord := len(right) > c.phrases
	for _, it := range items {
		s := &states[it.state]
		end := s.tags
		if oneWord {
			end = s.end
		}
		if c.zero == 0 {
			for _, e := range edges[s.first:end] {
				reached[e.to] += it.weight * e.weight * right[e.over]
			}
			continue
		}
		for _, e := range edges[s.first:end] {
			if weight := it.weight + e.weight + right[e.over]; weight > reached[e.to] {
				reached[e.to] = weight
			}
		}
	}
}

// finish makes the cell that begins at word i out of direct and reached, and
// leaves them zero: it applies unary rules, and begins longer ones.
func (c *chart) finish(i, symbols int) cell {
	possible := func(s symbol) bool { return len(c.expected) == 0 || c.expected[i][s] > 0 }
	made := cell{inside: slices.Clone(c.direct[:symbols])}
	for s, weight := range c.direct[:symbols] {
		if c.direct[s] = c.zero; weight != c.zero {
			for _, a := range c.above[s] {
				made.inside[a.symbol] = c.add(made.inside[a.symbol], weight, a.weight)
			}
		}
	}
	for s, weight := range made.inside {
		if !possible(symbol(s)) {
			made.inside[s] = c.zero
		} else if weight != c.zero {
			for _, e := range c.starts[s] {
				if possible(c.states[e.to].parent) {
					c.reached[e.to] = c.add(c.reached[e.to], weight, e.weight)
				}
			}
		}
	}
	if cap(c.items)-len(c.items) < c.active {
		c.items = make([]item, 0, max(min(2*cap(c.items), 4*slabItems), 8*c.active))
	}
	// Which states were reached cannot be predicted, so this loop does not branch on it.
	items, n, zero := c.items[len(c.items):cap(c.items)], 0, math.Float64bits(c.zero)
	for s, weight := range c.reached[:c.active] {
		if items[n] = (item{int32(s), weight}); math.Float64bits(weight) != zero {
			n++
		}
	}
	copy(c.reached, c.blank)
	made.items, c.items = items[:n], c.items[:len(c.items)+n]
	made.waiting = sort.Search(n, func(i int) bool { return int(items[i].state) >= c.waiting })
	c.bytes += int64(itemBytes*n + 8*symbols)
	return made
}
