package pcfg

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/trie"
)

// A symbol is the number of a label. The root is 0, the labels of phrases come
// next, and those that only ever stand over one word come last. A word that has
// sisters in a rule gets a label of its own, which no tree shows.
type symbol = int32

// A Grammar is a treebank's rules with their probabilities. It is safe for
// concurrent use.
type Grammar struct {
	*treebank
	family.Sequential
	labels  []string
	phrases int  // how many symbols are the root or phrases
	outer   bool // most trees had a bracket without a label around them
	memory  int64

	tags    [][]weighted // by word: the symbols that rewrite as it
	guesser guesser
	unary   [][]weighted // by phrase: the symbols that it rewrites as

	// The rules with two or more children. Those states that can go on with
	// a phrase are numbered first, then those that can go on at all.
	states          []state
	waiting, active int
	finals          []int32 // the states in which a rule can end
	sum, best       *weights

	leftCorners func() [][]weighted // by phrase: how often each symbol is expected to begin it
	idle        sync.Pool           // of *chart
}

type weighted struct {
	symbol symbol
	weight float64
}

// numberSymbols lists the labels of rules in the order of their symbols.
func numberSymbols(rules []rule) (labels []string, phrases int, _ error) {
	isPhrase := map[string]bool{root: true}
	for _, r := range rules {
		if isPhrase[r.parent] = isPhrase[r.parent] || !r.lexical(); !r.lexical() {
			for _, child := range r.children {
				if !isPhrase[child] {
					isPhrase[child] = false
				}
			}
		}
	}
	var tags []string
	for _, label := range slices.Sorted(maps.Keys(isPhrase)) {
		if isPhrase[label] {
			labels = append(labels, label)
		} else {
			tags = append(tags, label)
		}
	}
	if len(labels)-1 > maxPhrases || len(tags) > maxTags {
		return nil, 0, fmt.Errorf("the trees have %d labels of phrases and %d of words, counting words that lack a label of their own, and the limits are %d and %d; use coarser labels",
			len(labels)-1, len(tags), maxPhrases, maxTags)
	}
	return append(labels, tags...), len(labels), nil
}

// SetMemory bounds the bytes in a chart. It is for before the Grammar is shared.
func (g *Grammar) SetMemory(bytes int64) { g.memory = bytes }

func newGrammar(t *treebank) (*Grammar, error) {
	rules := t.estimate()
	labels, phrases, err := numberSymbols(rules)
	if err != nil {
		return nil, err
	}
	g := &Grammar{treebank: t, labels: labels, phrases: phrases, unary: make([][]weighted, phrases), memory: math.MaxInt64}
	g.Longest, g.TooLong = maxLength, errTooLong
	g.NewReader = func() family.Reader { return &reader{chart: g.newChart(g.sum)} }
	symbols := make(map[string]symbol, len(labels))
	for s, label := range labels {
		symbols[label] = symbol(s)
	}
	g.addWords(rules, symbols)
	trees, left := make([]node, phrases), newMatrix(phrases, len(labels))
	for _, r := range rules {
		if r.lexical() {
			continue
		}
		parent, first := symbols[r.parent], symbols[r.children[0]]
		if left[parent][first] += r.prob; len(r.children) == 1 {
			g.unary[parent] = append(g.unary[parent], weighted{first, r.prob})
			continue
		}
		at := &trees[parent]
		for _, child := range r.children {
			at = at.child(symbols[child])
			at.count, at.prob = at.count+r.count, at.prob+r.prob
		}
		at.stops = r.count
	}
	g.addStates(trees)
	g.best = g.sum.logarithms()
	g.sum.above = g.unaryMatrix().closeBySum().columns(func(p float64) float64 { return p })
	g.best.above = g.unaryMatrix().closeByMax().columns(math.Log10)
	g.leftCorners = sync.OnceValue(func() [][]weighted { return left.closeBySum().rows() })
	return g, nil
}

func (g *Grammar) addWords(rules []rule, symbols map[string]symbol) {
	g.Words = family.NewWords(g.rules)
	g.tags, g.Frequencies = make([][]weighted, trie.FirstWord), make([]float64, trie.FirstWord)
	number := func(child string) trie.Word {
		word := g.Words.Add([]byte(child[len(wordMark):]))
		if int(word) == len(g.tags) {
			g.tags, g.Frequencies = append(g.tags, nil), append(g.Frequencies, 0)
		}
		return word
	}
	for _, r := range rules {
		if r.parent == root {
			g.Frequencies[trie.End] += float64(r.count)
		}
		for _, child := range r.children {
			if !isWord(child) {
				continue
			}
			word := trie.Unknown // which counts as trained only if the trees had it
			if r.count > 0 {
				word = number(child)
			}
			if g.Frequencies[word] += float64(r.count) + r.unseen; r.lexical() {
				g.tags[word] = append(g.tags[word], weighted{symbols[r.parent], r.prob})
			}
		}
	}
	for s, label := range g.labels {
		if isWord(label) {
			word := number(label)
			g.tags[word] = append(g.tags[word], weighted{symbol(s), 1})
		}
	}
	g.outer = float64(2*g.wrapped) > g.Frequencies[trie.End]
	g.Frequencies[trie.End] = max(g.Frequencies[trie.End], 1) // even if all trees were removed
	family.Normalise(g.Frequencies)
	g.guesser = newGuesser(rules, symbols)
}

func (g *Grammar) unaryMatrix() matrix {
	m := newMatrix(g.phrases, len(g.labels))
	for parent, children := range g.unary {
		for _, c := range children {
			m[parent][c.symbol] = c.weight
		}
	}
	return m
}
