package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A distributor is an Estimator that can give every next word's probability
// faster than by predicting each.
type distributor interface {
	// Distribution returns one that the caller may change. Its classes are
	// the same for every history.
	Distribution(ctx context.Context, history []Word) (*dist.Distribution, error)
}

func (m *Model) distribution(ctx context.Context, history []Word) (*dist.Distribution, error) {
	if err := cmp.Or(ctx.Err(), m.snapshot.Err()); err != nil {
		return nil, err
	}
	if e, ok := m.estimator.(distributor); ok {
		return e.Distribution(ctx, history)
	}
	classes, err := m.oneClass()
	if err != nil {
		return nil, err
	}
	ids := []Word{Unknown}
	for rank := range classes.All().To {
		ids = append(ids, classes.Word(rank))
	}
	slices.Sort(ids)
	d, words := dist.Uniform(classes, 0), append(slices.Clip(history), None)
	for _, id := range ids {
		var out [1]Prediction
		words[len(history)] = id
		if err := cmp.Or(ctx.Err(), m.Predict(ctx, words, out[:])); err != nil {
			return nil, err
		}
		if id == Unknown {
			d.Shared[0] = out[0].Prob
		} else {
			d.Listed = append(d.Listed, dist.Entry{Prob: out[0].Prob, Word: id, Order: out[0].Order})
		}
	}
	return d, nil
}

// lexiconCost is about the bytes that a word takes in a lexicon and its classes.
const lexiconCost = 64

// lexiconOf loads a vocabulary; a corpus's, once for each snapshot.
func lexiconOf(snapshot *store.Snapshot, v Vocabulary) (*dist.Lexicon, error) {
	if need := lexiconCost * int64(v.Limit()); need > snapshot.DB().Options().Memory {
		return nil, fmt.Errorf("%w: choosing among %d words needs %d MB", store.ErrMemory, v.Size(), need>>20+1)
	}
	load := func() (*dist.Lexicon, error) { return dist.NewLexicon(v) }
	if c, ok := v.(*store.Corpus); ok {
		return store.Memo(c, (*dist.Lexicon)(nil), load)
	}
	return load()
}

// fromLexicon makes something of a model's lexicon when it is first asked for.
func fromLexicon[T any](m *Model, derive func(*dist.Lexicon) *T) func() (*T, error) {
	return sync.OnceValues(func() (*T, error) {
		lexicon, err := lexiconOf(m.snapshot, m.Vocabulary())
		if err != nil {
			return nil, err
		}
		return derive(lexicon), nil
	})
}

// countClasses are a corpus's words by their counts, which all its models share.
type countClasses struct {
	*dist.Classes
	counts []trie.Counts // by class
}

func classesOf(c *store.Corpus) (*countClasses, error) {
	return store.Memo(c, (*countClasses)(nil), func() (*countClasses, error) {
		lexicon, err := lexiconOf(c.Snapshot(), c)
		if err != nil {
			return nil, err
		}
		root, all := c.Cursor(), make([]trie.Counts, c.Limit())
		for word, counts := range root.Followers(0) {
			all[word] = counts
		}
		classes := &countClasses{Classes: dist.Classify(lexicon, func(w Word) trie.Counts { return all[w] })}
		for class := range classes.Len() {
			classes.counts = append(classes.counts, all[classes.Example(class)])
		}
		return classes, root.Err()
	})
}

func (n *ngram) usesRaw(context []Word) bool {
	return len(context) >= n.rawFrom || len(context) > 0 && context[0] == Begin
}

// countAt returns the count that the model uses in a context.
func (n *ngram) countAt(context []Word, c trie.Counts) uint64 {
	if n.usesRaw(context) {
		return c.Raw
	}
	return c.Continuation
}

// levelOf returns the totals that the model uses of the context that a cursor is on.
func (n *ngram) levelOf(cursor *trie.Cursor, context []Word) trie.Level {
	raw, continuation := cursor.Totals()
	if n.usesRaw(context) {
		return trie.Level{Totals: raw}
	}
	return trie.Level{Totals: continuation}
}

// Distribution starts from the unigrams, and lets each longer context rescale
// all words and set apart its own followers.
func (n *ngram) Distribution(_ context.Context, history []Word) (*dist.Distribution, error) {
	history = n.context(history)
	d, err := n.unigrams(history)
	if err != nil {
		return nil, err
	}
	cursor := n.corpus.Cursor()
	for depth := 1; depth <= len(history); depth++ {
		context := history[len(history)-depth:]
		var level trie.Level
		if cursor.Seek(context) {
			level = n.levelOf(cursor, context)
		}
		_, _, others := n.termsAt(history, depth, &level)
		unknown := others * d.Shared[0]
		if level.Sum > 0 {
			d.Listed = n.list(d, cursor, history, level, others)
			level.Count = n.countAt(context, cursor.Follower(Unknown))
			_, direct, weight := n.termsAt(history, depth, &level)
			unknown = direct + weight*d.Shared[0]
		} else {
			scale(d.Listed, others)
		}
		for class := range d.Shared {
			d.Shared[class] *= others
		}
		d.Shared[0] = unknown
	}
	return d, cmp.Or(cursor.Err(), n.err())
}

// unigrams returns the distribution at the foot of a context's backoff path.
func (n *ngram) unigrams(context []Word) (*dist.Distribution, error) {
	classes, err := classesOf(n.corpus)
	if err != nil {
		return nil, err
	}
	root := n.corpus.Cursor()
	d, level := dist.Uniform(classes.Classes, 0), n.levelOf(root, nil)
	for class, counts := range classes.counts {
		level.Count = n.countAt(nil, counts)
		_, direct, weight := n.termsAt(context, 0, &level)
		d.Shared[class] = direct + weight*n.uniform
	}
	return d, cmp.Or(root.Err(), n.err())
}

// list brings d.Listed up to the context that the cursor is on. others is the
// weight of the words that did not follow it.
func (n *ngram) list(d *dist.Distribution, cursor *trie.Cursor, history []Word, level trie.Level, others float64) []dist.Entry {
	depth := len(cursor.Path())
	raw, rest, added := n.usesRaw(history[len(history)-depth:]), d.Listed, []dist.Entry(nil)
	if len(rest) == 0 {
		added = make([]dist.Entry, 0, level.Distinct())
	}
	// Most counts are small, so their terms are worked out once.
	var known [64]struct {
		count          uint64
		direct, weight float64
	}
	for word, counts := range cursor.Followers(0) {
		if level.Count = counts.Continuation; raw {
			level.Count = counts.Raw
		}
		if level.Count == 0 || word == Unknown {
			continue
		}
		t := &known[level.Count%uint64(len(known))]
		if t.count != level.Count {
			t.count = level.Count
			_, t.direct, t.weight = n.termsAt(history, depth, &level)
		}
		for ; len(rest) > 0 && rest[0].Word < word; rest = rest[1:] {
			rest[0].Prob *= others
		}
		var e *dist.Entry
		if len(rest) > 0 && rest[0].Word == word {
			e, rest = &rest[0], rest[1:]
		} else {
			added = append(added, d.Unlisted(word))
			e = &added[len(added)-1]
		}
		if e.Prob = t.direct + t.weight*e.Prob; n.rule == nil || t.direct > 0 {
			e.Order = uint8(depth + 1)
		}
	}
	if scale(rest, others); len(added) == 0 {
		return d.Listed
	}
	if added = append(added, d.Listed...); len(d.Listed) > 0 {
		slices.SortFunc(added, dist.ByWord)
	}
	return added
}

func scale(entries []dist.Entry, by float64) {
	for i := range entries {
		entries[i].Prob *= by
	}
}

func (m *mixture) Distribution(ctx context.Context, history []Word) (*dist.Distribution, error) {
	weights, err := m.weightsAfter(ctx, history)
	if err != nil {
		return nil, err
	}
	classes, err := m.classes()
	if err != nil {
		return nil, err
	}
	sum := dist.Uniform(classes, 0)
	for i := range m.components {
		c := &m.components[i]
		d, err := c.distribution(ctx, c.translate(new([]Word), history))
		if err != nil {
			return nil, err
		}
		if d.Classes != classes {
			d = c.widen(d, classes)
		}
		sum.Add(weights[i], d)
	}
	return sum, nil
}

// classify finds the words that every component treats alike.
func (m *mixture) classify() (classes *dist.Classes, _ error) {
	for i := range m.components {
		c := &m.components[i]
		d, err := c.distribution(context.Background(), nil)
		if err != nil {
			return nil, err
		}
		if c.numbers == nil && (classes == nil || classes == d.Classes) {
			classes = d.Classes
			continue
		}
		if classes == nil {
			lexicon, err := lexiconOf(c.snapshot, m.vocabulary)
			if err != nil {
				return nil, err
			}
			classes = dist.OneClass(lexicon)
		}
		classes = dist.Classify(classes.Lexicon, func(w Word) [2]uint32 { return [2]uint32{classes.Of(w), d.Of(c.own(w))} })
	}
	return classes, nil
}

// widen turns a component's distribution into one over its mixture's classes.
func (c *component) widen(d *dist.Distribution, classes *dist.Classes) *dist.Distribution {
	wide := dist.Uniform(classes, 0)
	d.Shared[0] *= c.unknownShare
	for class := range wide.Shared {
		wide.Shared[class] = d.Unlisted(c.own(classes.Example(class))).Prob
	}
	if wide.Listed = d.Listed; c.numbers != nil {
		for i, e := range wide.Listed {
			wide.Listed[i].Word = c.inMixture[e.Word]
		}
		slices.SortFunc(wide.Listed, dist.ByWord)
	}
	return wide
}
