package pcfg

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/trie"
)

// A Tree is a label over its children, or else a word.
type Tree struct {
	Label    string // the word itself, if there are no children
	Children []Tree
}

// String writes the tree in Penn brackets, on one line.
func (t Tree) String() string {
	if len(t.Children) == 0 {
		return escape(t.Label)
	}
	parts := []string{t.Label}
	for _, child := range t.Children {
		parts = append(parts, child.String())
	}
	return "(" + strings.Join(parts, " ") + ")"
}

// escape spells brackets in a word as treebanks do.
func escape(word string) string {
	return strings.ReplaceAll(strings.ReplaceAll(word, "(", "-LRB-"), ")", "-RRB-")
}

// Parse returns the likeliest tree of a sentence's tokens, and the log10 of its
// probability. That is -Inf, and the tree is empty, if there is none. An unknown
// word's spelling helps to choose its tag, but has no part in the probability.
func (g *Grammar) Parse(ctx context.Context, tokens []string) (Tree, float64, error) {
	if len(tokens) > maxLength {
		return Tree{}, 0, errTooLong
	}
	c, ok := g.idle.Get().(*chart)
	if !ok {
		c = g.newChart(g.best)
	}
	d := derivation{chart: c, tokens: tokens}
	for _, token := range tokens {
		word := g.number(token)
		tags := slices.Clone(g.tags[word])
		for i, t := range tags {
			if tags[i].weight = math.Log10(t.weight); word == trie.Unknown {
				tags[i].weight += g.guesser.bias(token, t.symbol)
			}
		}
		if err := c.push(ctx, tags); err != nil {
			return Tree{}, 0, err
		}
		d.offered = append(d.offered, tags)
	}
	defer g.idle.Put(c)
	defer c.clear()
	last := len(tokens) - 1
	if last < 0 || c.columns[last][0].inside[0] == c.zero {
		return Tree{}, c.zero, nil
	}
	tree := d.tree(0, 0, last)
	if !g.outer && len(tree.Children) == 1 {
		tree = tree.Children[0]
	}
	return tree, d.log10, nil
}

// number returns the word that a token stands for.
func (g *Grammar) number(token string) trie.Word {
	escaped := escape(token)
	if escaped != token {
		escaped = g.rules.Normalize(escaped)
	}
	return g.Words.Find([]byte(escaped))
}

// A derivation reads the best tree out of a chart. Searching again for the few
// steps that it takes is cheaper than noting the way to every item.
type derivation struct {
	*chart
	tokens  []string
	offered [][]weighted // each token's tags, as they entered the chart
	log10   float64      // of the rules taken so far
}

// inside is the weight of a symbol over words i to j.
func (d *derivation) inside(s symbol, i, j int) float64 {
	if weights := d.columns[j][i].inside; int(s) < len(weights) {
		return weights[s]
	}
	return d.zero
}

// tree returns the best tree of a symbol over words i to j.
func (d *derivation) tree(s symbol, i, j int) Tree {
	if isWord(d.labels[s]) {
		return Tree{Label: d.tokens[i]}
	}
	t := Tree{Label: d.labels[s]}
	ending := func(to int32) float64 {
		if d.states[to].parent != s {
			return d.zero
		}
		return d.stops[to]
	}
	last, best := d.lastChild(i, j, ending)
	tag := slices.IndexFunc(d.offered[i], func(t weighted) bool { return t.symbol == s })
	if i == j && tag >= 0 {
		best = d.offered[i][tag].weight
	}
	var only *weighted
	for at := 0; int(s) < d.phrases && at < len(d.unary[s]); at++ {
		child := &d.unary[s][at]
		if weight := math.Log10(child.weight) + d.inside(child.symbol, i, j); weight > best {
			only, best = child, weight
		}
	}
	switch {
	case only != nil:
		d.log10 += math.Log10(only.weight)
		t.Children = []Tree{d.tree(only.symbol, i, j)}
	case i == j:
		d.log10 += math.Log10(d.tags[d.number(d.tokens[i])][tag].weight)
		t.Children = []Tree{{Label: d.tokens[i]}}
	default:
		d.log10 += d.stops[last.to]
		t.Children = d.children(last, i, j)
	}
	return t
}

// A step is an edge taken over the words from start on.
type step struct {
	edge
	from  int32 // the state, unless the edge begins a rule
	start int
}

// lastChild finds the best step that ends at word j, in a rule that began at an
// earlier word i than the step. ending weighs the state that it leads to.
func (d *derivation) lastChild(i, j int, ending func(to int32) float64) (last step, best float64) {
	best = d.zero
	for k := i + 1; k <= j; k++ {
		for _, it := range d.columns[k-1][i].items {
			s := d.states[it.state]
			for _, e := range d.edges[s.first:s.end] {
				if weight := it.weight + e.weight + d.inside(e.over, k, j); weight > best && weight+ending(e.to) > best {
					last, best = step{e, it.state, k}, weight+ending(e.to)
				}
			}
		}
	}
	return last, best
}

// children follows a rule over words i to j back from its last step.
func (d *derivation) children(last step, i, j int) (children []Tree) {
	for {
		d.log10 += last.weight
		if children = append(children, d.tree(last.over, last.start, j)); last.start == i {
			slices.Reverse(children)
			return children
		}
		state, best := last.from, 0.0
		j = last.start - 1
		last, best = d.lastChild(i, j, func(to int32) float64 {
			if to != state {
				return d.zero
			}
			return 0
		})
		for first, inside := range d.columns[j][i].inside {
			for _, e := range d.starts[first] {
				if e.to == state && inside+e.weight > best {
					last, best = step{edge: e, start: i}, inside+e.weight
				}
			}
		}
	}
}
