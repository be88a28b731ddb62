package pcfg

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

type options = map[string]any

func jobOf(trees string, values options) *family.Job {
	return &family.Job{Options: family.Options{Kind: "pcfg", Values: values}, Sources: []text.Source{text.String(trees)},
		Threads: 1, Memory: 1 << 30, Progress: func(string, float64) {}}
}

func encoded(m family.Model) []byte {
	var e family.Encoder
	m.Encode(&e)
	return e.Data
}

// reload makes a grammar as the store does.
func reload(t testing.TB, m family.Model) *Grammar {
	t.Helper()
	d := family.NewDecoder(encoded(m))
	m, err := decode(d)
	if err != nil || d.End() != nil {
		t.Fatal(err, d.End())
	}
	return m.(*Grammar)
}

func grammarOf(t testing.TB, trees string, values options) *Grammar {
	t.Helper()
	m, err := train(t.Context(), jobOf(trees, values))
	if err != nil {
		t.Fatal(err)
	}
	return reload(t, m)
}

func numbered(g *Grammar, tokens []string) []trie.Word {
	words := []trie.Word{trie.Begin}
	for _, token := range tokens {
		words = append(words, g.Words.Find([]byte(token)))
	}
	return words
}

// score returns the log10 of a sentence's inside probability, as SCORE finds it.
func score(ctx context.Context, g *Grammar, tokens []string) (log10 float64, _ error) {
	out := make([]family.Prediction, len(tokens)+1)
	err := g.Predictor().Predict(ctx, append(numbered(g, tokens), trie.End), out)
	for _, p := range out {
		log10 += p.Log10()
	}
	return log10, err
}

func near(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-9 }

// frequencies are the probabilities of rules, counted straight from trees.
type frequencies map[string]map[string]float64

func rightSide(t Tree) string {
	var parts []string
	for _, child := range t.Children {
		if child.Children == nil {
			child.Label = "'" + child.Label
		}
		parts = append(parts, child.Label)
	}
	return strings.Join(parts, " ")
}

func eachNode(t Tree, visit func(Tree)) {
	visit(t)
	for _, child := range t.Children {
		eachNode(child, visit)
	}
}

func frequenciesOf(trees []Tree) frequencies {
	f, totals := frequencies{}, map[string]float64{}
	for _, tree := range trees {
		eachNode(Tree{Children: []Tree{tree}}, func(t Tree) {
			if t.Children != nil {
				if f[t.Label] == nil {
					f[t.Label] = map[string]float64{}
				}
				f[t.Label][rightSide(t)]++
				totals[t.Label]++
			}
		})
	}
	for label, rules := range f {
		for right := range rules {
			rules[right] /= totals[label]
		}
	}
	return f
}

// of returns a tree's probability and its words.
func (f frequencies) of(tree Tree) (p float64, words []string) {
	p = 1
	eachNode(Tree{Children: []Tree{tree}}, func(t Tree) {
		if t.Children == nil {
			words = append(words, t.Label)
		} else {
			p *= f[t.Label][rightSide(t)]
		}
	})
	return p, words
}

// enumerate lists the probability of each way to derive words from symbols. It
// would not end on a cycle of unary rules.
func (f frequencies) enumerate(symbols, words []string) (probs []float64) {
	switch {
	case len(symbols) == 0 && len(words) == 0:
		return []float64{1}
	case len(symbols) == 0 || len(symbols) > len(words):
		return nil
	case symbols[0] == "'"+words[0]:
		return f.enumerate(symbols[1:], words[1:])
	}
	for right, rule := range f[symbols[0]] {
		for _, rest := range f.enumerate(append(strings.Fields(right), symbols[1:]...), words) {
			probs = append(probs, rule*rest)
		}
	}
	return probs
}

// byHeight combines the derivations of up to a given height, with no closure and
// no chart of rules. It allows cycles.
func (f frequencies) byHeight(words []string, height int, combine func(a, b float64) float64) float64 {
	type span struct {
		symbol   string
		from, to int
	}
	var lower map[span]float64
	var sequence func(symbols []string, from, to int) float64
	sequence = func(symbols []string, from, to int) (p float64) {
		if len(symbols) == 1 {
			if to == from+1 && symbols[0] == "'"+words[from] {
				return 1
			}
			return lower[span{symbols[0], from, to}]
		}
		for cut := from + 1; cut < to; cut++ {
			p = combine(p, sequence(symbols[:1], from, cut)*sequence(symbols[1:], cut, to))
		}
		return p
	}
	for range height {
		higher := map[span]float64{}
		for label, rules := range f {
			for right, rule := range rules {
				symbols := strings.Fields(right)
				for from := range words {
					for to := from + len(symbols); to <= len(words); to++ {
						s := span{label, from, to}
						higher[s] = combine(higher[s], rule*sequence(symbols, from, to))
					}
				}
			}
		}
		lower = higher
	}
	return lower[span{root, 0, len(words)}]
}

// randomTree has unary and long rules, words beside brackets, and labels that
// are both phrases and tags. Without cycles, a unary rule leads to a later label.
func randomTree(r *rand.Rand, label byte, depth int, cycles bool) Tree {
	t, n := Tree{Label: string(label)}, 1+r.IntN(3)
	if depth == 0 {
		n = 1
	}
	for range n {
		child := byte('A' + r.IntN(4))
		if depth == 0 || r.IntN(6) == 0 || n == 1 && !cycles && child <= label {
			t.Children = append(t.Children, Tree{Label: string(rune('a' + r.IntN(2)))})
		} else {
			t.Children = append(t.Children, randomTree(r, child, r.IntN(depth), cycles))
		}
	}
	return t
}

func randomTrees(r *rand.Rand, n int, cycles bool) (trees []Tree, brackets string) {
	for range n {
		tree := randomTree(r, byte('A'+r.IntN(2)), 3, cycles)
		trees, brackets = append(trees, tree), brackets+tree.String()+"\n"
	}
	return trees, brackets
}

func randomWords(r *rand.Rand, most int) (words []string) {
	for range 1 + r.IntN(most) {
		words = append(words, string(rune('a'+r.IntN(2))))
	}
	return words
}

// agrees checks a grammar's inside probability, best probability and best tree.
func agrees(t *testing.T, g *Grammar, f frequencies, words []string, sum, best float64) {
	t.Helper()
	inside, err := score(t.Context(), g, words)
	if err != nil || !near(inside, math.Log10(sum)) {
		t.Fatalf("%v: inside is %v (%v), want %v\n%v", words, inside, err, math.Log10(sum), f)
	}
	tree, log10, err := g.Parse(t.Context(), words)
	if err != nil || !near(log10, math.Log10(best)) {
		t.Fatalf("%v: the best is %v (%v), want %v\n%v", words, log10, err, math.Log10(best), f)
	}
	if p, leaves := f.of(tree); best > 0 && (!near(math.Log10(p), log10) || fmt.Sprint(leaves) != fmt.Sprint(words)) {
		t.Fatalf("%v: %v has probability %v, want %v", words, tree, p, best)
	}
}

func TestChartEqualsEnumeration(t *testing.T) {
	r, ambiguous := rand.New(rand.NewPCG(1, 2)), 0
	for range 60 {
		trees, brackets := randomTrees(r, 2+r.IntN(6), false)
		g, f := grammarOf(t, brackets, options{"unknown": 0}), frequenciesOf(trees)
		for range 8 {
			words, sum, best := randomWords(r, 5), 0.0, 0.0
			probs := f.enumerate([]string{root}, words)
			for _, p := range probs {
				sum, best = sum+p, max(best, p)
			}
			if agrees(t, g, f, words, sum, best); len(probs) > 1 {
				ambiguous++
			}
		}
	}
	if ambiguous < 100 {
		t.Errorf("only %d sentences were ambiguous", ambiguous)
	}
}

func TestUnaryCycles(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 25 {
		trees, brackets := randomTrees(r, 6, true)
		cycle := Tree{"A", []Tree{{"B", []Tree{{"B", []Tree{{"A", []Tree{{Label: "a"}}}}}}}}}
		g, f := grammarOf(t, brackets+cycle.String(), options{"unknown": 0}), frequenciesOf(append(trees, cycle))
		for range 2 {
			words := randomWords(r, 4)
			agrees(t, g, f, words, f.byHeight(words, 80, func(a, b float64) float64 { return a + b }), f.byHeight(words, 20, math.Max))
		}
	}
}

// Together with the tests above, this shows that the prefix probabilities are right.
func TestDistributionsSumToOne(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 200 {
		_, brackets := randomTrees(r, 1+r.IntN(8), true)
		g := grammarOf(t, brackets, options{"unknown": i % 2})
		tokens := randomWords(r, 8)
		if i%3 == 0 {
			tokens[r.IntN(len(tokens))] = "new"
		}
		words := numbered(g, tokens)
		for n := range len(words) + 1 {
			out, sum := make([]family.Prediction, g.Words.Limit()), 0.0
			err := g.Distribute(t.Context(), words[:n], out)
			for _, p := range out {
				sum += p.Prob
			}
			if err != nil || !near(sum, 1) {
				t.Fatalf("after %v the sum is %v (%v)\n%s", words[:n], sum, err, brackets)
			}
		}
	}
}
