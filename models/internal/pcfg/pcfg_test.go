package pcfg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

const penn = `*x* a notice (with brackets) *x*

( (S
    (NP-SBJ-1 (DT The) (NN dog) )
    (VP (VBD tried)
      (S (NP-SBJ (-NONE- *-1) )
        (VP=2 (-LRB- -LRB-) (VBG running) )))
    (. .) ))
`

func TestBrackets(t *testing.T) {
	const plain = "(S (NP (DT The) (NN dog)) (VP (VBD tried) (S (VP (-LRB- -LRB-) (VBG running)))) (. .))"
	const sentence = "The dog tried ( running ."
	for _, c := range []struct {
		trees          string
		options        options
		sentence, want string
	}{
		{penn, nil, sentence, "( " + plain + ")"},
		{"\ufeff" + strings.ReplaceAll(penn, "\n", "\r\n"), nil, sentence, "( " + plain + ")"},
		{strings.ReplaceAll(penn, "\n", "\r"), nil, sentence, "( " + plain + ")"},
		{plain, nil, sentence, plain},
		{plain + plain + "(" + plain + ")( (-NONE- *))", nil, sentence, plain},
		{penn, options{"functions": true}, sentence, "( " + strings.Replace(plain, "NP", "NP-SBJ", 1) + ")"},
		{"(TOP(\nN\nDog))", options{"lowercase": true}, "dog", "(TOP (N dog))"},
		{"( (N a) (V b))", nil, "a b", "( (N a) (V b))"},
		{"(S the (N old man))", nil, "the old man", "(S the (N old man))"},
		{"(S (N <unk>))", options{"unknown": 0}, "zebra", "(S (N zebra))"},
	} {
		tree, _, err := grammarOf(t, c.trees, c.options).Parse(t.Context(), strings.Fields(c.sentence))
		if err != nil || tree.String() != c.want {
			t.Errorf("%q gives %v (%v), want %s", c.trees, tree, err, c.want)
		}
	}
}

func TestBadBrackets(t *testing.T) {
	var many strings.Builder
	for i := range maxPhrases + 1 {
		fmt.Fprintf(&many, "(P%d (N a))", i)
	}
	for trees, want := range map[string]string{
		"(S (N a))\n\n(S (N b)\n(S (N c))": `line 3: the tree that begins here never ends; it lacks 1 ")"`,
		"( (S (N a))\n( (S (N b)))":        "line 2: only a tree's outermost bracket may lack a label",
		"(S (N a))\n(S (N a)))":            `line 2: this ")" closes nothing`,
		"time flies":                       `line 1: "time" is outside any bracket`,
		"(S (N))":                          "line 1: (N) is empty",
		"()":                               "line 1: () is empty",
		"(S (N </s>))":                     "line 1: </s> cannot be a word",
		"(S\n(N \xff))":                    "line 2",
		"\n":                               "no trees",
		many.String():                      "the limits are 1000 and 8000",
	} {
		if _, err := train(t.Context(), jobOf(trees, nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", trees, err, want)
		}
	}
}

func TestUnknownWords(t *testing.T) {
	trees := "(S (N Ann) (V walked)) (S (N Bob) (V talked)) (S (N Cy) (A quickly)) (S (N Cy) (A slowly)) (S (N Cy) (A badly))"
	g := grammarOf(t, trees, options{"unknown": 1})
	// N has 5 words, 2 of them once; V has 2 and A has 3, all once.
	n, v, a := 2.1/7.1, 0.4*2.1/4.1, 0.6*3.1/6.1
	for word, want := range map[string]struct {
		tag  string
		prob float64
	}{"jumped": {"V", n * v}, "sadly": {"A", n * a}} {
		tokens := []string{"Di", word}
		tree, log10, err := g.Parse(t.Context(), tokens)
		if err != nil || tree.String() != fmt.Sprintf("(S (N Di) (%s %s))", want.tag, word) || !near(log10, math.Log10(want.prob)) {
			t.Errorf("got %v at %v (%v), want %v", tree, log10, err, want)
		}
		if inside, _ := score(t.Context(), g, tokens); !near(inside, math.Log10(n*(v+a))) {
			t.Errorf("inside is %v", inside)
		}
	}
}

func TestLongSentences(t *testing.T) {
	var trees strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&trees, "(S (S (W w%d)) (S (W w%[1]d)))", i)
	}
	g := grammarOf(t, trees.String(), options{"unknown": 0})
	const n = maxLength
	tokens := slices.Repeat([]string{"w7"}, n)
	// All trees are equally likely, and there are Catalan(n-1) of them.
	best := (n-1)*math.Log10(1.0/3) + n*math.Log10(2.0/3/1000)
	sum := best
	for k := 2.0; k < n; k++ {
		sum += math.Log10((n - 1 + k) / k)
	}
	if got, err := score(t.Context(), g, tokens); err != nil || !near(got, sum) || sum > -700 {
		t.Errorf("inside is %v (%v), want %v", got, err, sum)
	}
	if _, got, err := g.Parse(t.Context(), tokens); err != nil || !near(got, best) {
		t.Errorf("the best is %v (%v), want %v", got, err, best)
	}

	refused := func(ctx context.Context, tokens []string, want error) {
		t.Helper()
		_, scoreErr := score(ctx, g, tokens)
		if _, _, err := g.Parse(ctx, tokens); !errors.Is(err, want) || !errors.Is(scoreErr, want) {
			t.Errorf("got %v and %v, want %v", err, scoreErr, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	refused(cancelled, tokens, context.Canceled)
	g.SetMemory(1000)
	refused(t.Context(), tokens, store.ErrMemory)
	refused(t.Context(), append(tokens, "w7"), errTooLong) // before the chart could fill the memory
}

func TestUpdatesEqualTraining(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 30 {
		_, first := randomTrees(r, 5, true)
		_, second := randomTrees(r, 5, true)
		second += penn
		g := grammarOf(t, first, nil)
		for _, step := range []struct {
			trees string
			sign  int64
			left  string
		}{{second, 1, second + first}, {first, -1, second}, {second, -1, ""}, {first, 1, first}} {
			m, err := g.Update(t.Context(), jobOf(step.trees, nil), step.sign)
			if err != nil {
				t.Fatal(err)
			}
			if g = reload(t, m); step.left == "" {
				if p, err := score(t.Context(), g, []string{"a"}); !math.IsInf(p, -1) || err != nil {
					t.Fatalf("without trees, a sentence has %v (%v)", p, err)
				}
			} else if !bytes.Equal(encoded(g), encoded(grammarOf(t, step.left, nil))) {
				t.Fatalf("the update differs from training on\n%s", step.left)
			}
		}
	}
}

func TestRemovingWhatWasNotAdded(t *testing.T) {
	// The second has all its rules, and would leave a cycle with no way out.
	for _, tree := range []string{"(S (A y))", "(S (A x))"} {
		g := grammarOf(t, "(S (A (B (A x))))", nil)
		if _, err := g.Update(t.Context(), jobOf(tree, nil), -1); !errors.Is(err, store.ErrNotAdded) {
			t.Errorf("%s: %v", tree, err)
		}
	}
}

func TestTrainingReportsAndStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job := jobOf(strings.Repeat(penn, 20_000), nil)
	job.Memory, job.Progress = 16<<20, func(string, float64) { cancel() }
	if _, err := train(ctx, job); !errors.Is(err, context.Canceled) || job.Sentences == 20_000 {
		t.Errorf("read %d trees, and got %v", job.Sentences, err)
	}
}

// FuzzBrackets demands that whatever is read gives a normalised grammar, which can
// derive a sentence and read its own tree back.
func FuzzBrackets(f *testing.F) {
	for _, seed := range []string{penn, "(S a (A (A b)) c)", "( (N <unk>) (-NONE- (A b)))", "(A=1 (B-2 x))(", "(S (A\x01 a) (A a))(S (A a))"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, trees string, functions bool) {
		m, err := train(t.Context(), jobOf(trees, options{"functions": functions, "unknown": 1}))
		if err != nil {
			return
		}
		g := reload(t, m)
		words, tokens := []trie.Word{trie.Begin}, []string(nil)
		for len(words) < 12 {
			out, sum, best := make([]family.Prediction, g.Words.Limit()), 0.0, trie.End
			err := g.Distribute(t.Context(), words, out)
			for word, p := range out {
				if sum += p.Prob; out[trie.End].Prob == 0 && p.Prob > out[best].Prob {
					best = trie.Word(word)
				}
			}
			if err != nil || !near(sum, 1) {
				t.Fatalf("after %q the sum is %v (%v)", tokens, sum, err)
			}
			if best == trie.End {
				tree, log10, err := g.Parse(t.Context(), tokens)
				if inside, _ := score(t.Context(), g, tokens); err != nil || math.IsInf(log10, 0) || log10 > inside+1e-9 {
					t.Fatalf("%q has the tree %v at %v (%v), and %v in all", tokens, tree, log10, err, inside)
				}
				grammarOf(t, tree.String(), nil)
				return
			}
			words, tokens = append(words, best), append(tokens, g.Words.Spelling(best))
		}
	})
}
