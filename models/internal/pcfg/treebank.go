package pcfg

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A rule's key is its parent and its children, with spaces between. A word has
// wordMark before it, which no label can have.
const (
	root     = ""
	wordMark = "("
)

const (
	// The closures take memory in the product of these, and time in that times maxPhrases.
	maxPhrases = 1000
	maxTags    = 8000

	// A tag's unknown words count as a share of its words that occurred once, and
	// of leastRare more, so that there are some in any treebank. By default the
	// share is too small to disturb the relative frequencies.
	leastRare      = 0.1
	defaultUnknown = 1e-9

	ruleBytes = 400 // about what a rule takes in a Grammar, besides its spelling
)

// Family is pcfg, for the table of trained models.
func Family() family.Family {
	return family.Family{Options: []string{"unknown", "functions", "tokens", "lowercase"}, Train: train, Decode: decode}
}

// A treebank is the counts of the rules in some trees.
type treebank struct {
	rules     text.Rules
	functions bool
	unknown   float64
	counts    map[string]int64 // by key
	wrapped   int64            // trees that had a bracket without a label
}

func train(ctx context.Context, job *family.Job) (family.Model, error) {
	t := &treebank{rules: job.Rules(), functions: job.Bool("functions", false), unknown: job.Number("unknown", defaultUnknown, 0, 1e6), counts: map[string]int64{}}
	if err := job.Err(); err != nil {
		return nil, err
	}
	m, err := t.Update(ctx, job, 1)
	if err == nil && job.Sentences == 0 {
		err = errors.New("there are no trees to train on; a tree looks like (S (NP (N time)) (VP (V flies)))")
	}
	return m, err
}

// Update makes it a family.Updater.
func (t *treebank) Update(ctx context.Context, job *family.Job, sign int64) (family.Model, error) {
	var held int64
	for _, source := range job.Sources {
		r := bracketReader{rules: t.rules, functions: t.functions, use: func(tree *tree) error {
			for _, key := range tree.rules {
				switch count := t.counts[key] + sign; {
				case count < 0:
					return &text.LineError{Name: source.Name, Line: tree.line,
						Err: fmt.Errorf("%w: the grammar has no more of this tree's rule %.200s", store.ErrNotAdded, parseRule(key))}
				case count == 0:
					delete(t.counts, key)
				default:
					if t.counts[key] = count; count == sign {
						held += ruleBytes + 2*int64(len(key))
					}
				}
			}
			if job.Sentences, job.Tokens = job.Sentences+1, job.Tokens+tree.words+1; tree.wrapped {
				t.wrapped = max(0, t.wrapped+sign)
			}
			return job.Afford(held)
		}}
		if err := job.Fields(ctx, source, t.rules, r.read); err != nil {
			return nil, err
		}
		if len(r.open) > 0 {
			return nil, &text.LineError{Name: source.Name, Line: r.tree.line,
				Err: fmt.Errorf(`the tree that begins here never ends; it lacks %d ")", or the file is cut short`, len(r.open))}
		}
	}
	rules := t.estimate()
	if label := unreachable(rules); label != root {
		return nil, fmt.Errorf("%w: without these trees, rules of %s would be left that belong to no tree", store.ErrNotAdded, label)
	}
	_, _, err := numberSymbols(rules)
	return t, err
}

// unreachable returns a label that has rules and cannot be derived, or else root.
// Each label is a child as often as a parent, so if there is none, the counts are
// those of some trees, and their relative frequencies sum to 1 over all trees.
func unreachable(rules []rule) string {
	children := map[string][]string{}
	for _, r := range rules {
		children[r.parent] = append(children[r.parent], r.children...)
	}
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		queue = append(queue, children[queue[0]]...)
		delete(children, queue[0])
	}
	for _, r := range rules {
		if children[r.parent] != nil {
			return r.parent
		}
	}
	return root
}

type rule struct {
	parent   string
	children []string
	count    int64
	unseen   float64 // what is added to the count, for <unk>
	prob     float64
}

func parseRule(key string) rule {
	parts := strings.Split(key, " ")
	return rule{parent: parts[0], children: parts[1:]}
}

func isWord(child string) bool { return strings.HasPrefix(child, wordMark) }

func (r rule) lexical() bool { return len(r.children) == 1 && isWord(r.children[0]) }

func (r rule) String() string { return r.left() + " → " + r.right() }

func (r rule) left() string {
	if r.parent == root {
		return "(start)"
	}
	return r.parent
}

// right spells the children, with words in quotes.
func (r rule) right() string {
	parts := slices.Clone(r.children)
	for i, child := range parts {
		if isWord(child) {
			parts[i] = `"` + child[len(wordMark):] + `"`
		}
	}
	return strings.Join(parts, " ")
}

// estimate returns the rules in the order of their keys, with their probabilities.
func (t *treebank) estimate() []rule {
	unknown := " " + wordMark + text.UnknownMarker
	keys, rare := slices.Collect(maps.Keys(t.counts)), map[string]float64{} // by tag
	for key, count := range t.counts {
		tag, child, _ := strings.Cut(key, " ")
		if t.unknown == 0 || tag == root || !isWord(child) || strings.Contains(child, " ") {
			continue
		}
		if _, met := rare[tag]; !met && t.counts[tag+unknown] == 0 {
			keys = append(keys, tag+unknown)
		}
		rare[tag] += float64(1 / count) // 1 for a word that occurred once, and otherwise 0
	}
	slices.Sort(keys)
	rules, totals := make([]rule, len(keys)), map[string]float64{}
	for i, key := range keys {
		r := parseRule(key)
		if r.count = t.counts[key]; key[len(r.parent):] == unknown {
			r.unseen = t.unknown * (rare[r.parent] + leastRare)
		}
		r.prob = float64(r.count) + r.unseen
		rules[i] = r
		totals[r.parent] += r.prob
	}
	for i := range rules {
		rules[i].prob /= totals[rules[i].parent]
	}
	return rules
}

// Parameters lists the rules.
func (t *treebank) Parameters() ([]string, iter.Seq[[]any]) {
	return []string{"left", "right", "count", "prob"}, func(yield func([]any) bool) {
		for _, r := range t.estimate() {
			if !yield([]any{r.left(), r.right(), r.count, r.prob}) {
				return
			}
		}
	}
}

// Encode writes the settings, and then the rules in order.
func (t *treebank) Encode(e *family.Encoder) {
	e.Rules(t.rules)
	e.Bool(t.functions)
	e.Float(t.unknown)
	e.Uint(uint64(t.wrapped))
	e.Int(len(t.counts))
	for _, key := range slices.Sorted(maps.Keys(t.counts)) {
		e.Text(key)
		e.Uint(uint64(t.counts[key]))
	}
}

func decode(d *family.Decoder) (family.Model, error) {
	t := &treebank{rules: d.Rules(), functions: d.Bool(), unknown: d.Float(), wrapped: int64(d.Uint())}
	n := d.Len()
	t.counts = make(map[string]int64, n)
	for range n {
		if key, count := d.Text(), int64(d.Uint()); d.Require(count > 0 && strings.Contains(key, " ")) {
			t.counts[key] = count
		}
	}
	return newGrammar(t)
}
