package pcfg

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// A state is a place in the right-hand sides of one label.
type state struct {
	parent symbol
	// Its edges are [first, end); those before tags are over phrases.
	first, tags, end int32
}

type edge struct {
	over   symbol
	to     int32
	weight float64
}

// weights are a grammar's numbers for one use: probabilities to be summed, or
// logarithms of which to take the best.
type weights struct {
	zero   float64
	edges  []edge
	stops  []float64    // by state
	starts [][]edge     // by symbol: the edges over it that begin a rule
	above  [][]weighted // by symbol: the phrases that chains of unary rules put over it
}

// A node is the right-hand sides of a label that begin alike.
type node struct {
	over         symbol
	count, stops int64
	prob         float64
	children     []*node

	parent symbol
	state  int32
}

// child relies on rules coming in order, which keeps those that begin alike together.
func (n *node) child(over symbol) *node {
	if len(n.children) == 0 || n.children[len(n.children)-1].over != over {
		n.children = append(n.children, &node{over: over})
	}
	return n.children[len(n.children)-1]
}

// addStates makes one state of all the nodes of a label that go on alike. Most
// long rules occur once, so their ends merge, and a chart has far fewer items.
func (g *Grammar) addStates(trees []node) {
	var distinct []*node
	known := map[string]int32{}
	var merge func(n *node)
	merge = func(n *node) {
		slices.SortFunc(n.children, func(a, b *node) int { return cmp.Compare(a.over, b.over) })
		unit := n.stops // the greatest common divisor of the counts, whose ratios alone matter
		for _, c := range n.children {
			for rest := c.count; rest > 0; {
				unit, rest = rest, unit%rest
			}
		}
		key := binary.AppendVarint(nil, int64(n.parent))
		for _, c := range n.children {
			c.parent = n.parent
			merge(c)
			for _, part := range []int64{int64(c.over), int64(c.state), c.count / unit} {
				key = binary.AppendVarint(key, part)
			}
		}
		key = binary.AppendVarint(key, n.stops/unit)
		id, ok := known[string(key)]
		if !ok {
			id, distinct = int32(len(distinct)), append(distinct, n)
			known[string(key)] = id
		}
		n.state = id
	}
	for parent := range trees {
		for _, n := range trees[parent].children {
			n.parent = symbol(parent)
			merge(n)
		}
	}
	overPhrases := func(n *node) int {
		count, _ := slices.BinarySearchFunc(n.children, symbol(g.phrases), func(c *node, s symbol) int { return cmp.Compare(c.over, s) })
		return count
	}
	rank := func(n *node) int { return min(overPhrases(n), 1) + min(len(n.children), 1) }
	slices.SortStableFunc(distinct, func(a, b *node) int { return rank(b) - rank(a) })
	renumbered := make([]int32, len(distinct))
	for i, n := range distinct {
		renumbered[n.state] = int32(i)
		g.waiting, g.active = g.waiting+rank(n)/2, g.active+min(rank(n), 1)
	}
	w := &weights{starts: make([][]edge, len(g.labels))}
	for i, n := range distinct {
		if n.stops > 0 {
			g.finals = append(g.finals, int32(i))
		}
		first := int32(len(w.edges))
		for _, c := range n.children {
			w.edges = append(w.edges, edge{c.over, renumbered[c.state], n.share(c.count)})
		}
		w.stops = append(w.stops, n.share(n.stops))
		g.states = append(g.states, state{n.parent, first, first + int32(overPhrases(n)), int32(len(w.edges))})
	}
	for _, tree := range trees {
		for _, n := range tree.children {
			w.starts[n.over] = append(w.starts[n.over], edge{n.over, renumbered[n.state], n.prob})
		}
	}
	g.sum = w
}

func (n *node) share(count int64) float64 { return float64(count) / float64(n.count) }

func (w *weights) logarithms() *weights {
	convert := func(edges []edge) []edge {
		edges = slices.Clone(edges)
		for i := range edges {
			edges[i].weight = math.Log10(edges[i].weight)
		}
		return edges
	}
	logs := &weights{zero: math.Inf(-1), edges: convert(w.edges)}
	for _, p := range w.stops {
		logs.stops = append(logs.stops, math.Log10(p))
	}
	for _, edges := range w.starts {
		logs.starts = append(logs.starts, convert(edges))
	}
	return logs
}
