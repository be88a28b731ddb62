package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

// countAt returns the count that the model uses in a context.
func (n *ngram) countAt(context []Word, c trie.Counts) uint64 {
	if len(context) >= n.rawFrom || len(context) > 0 && context[0] == Begin {
		return c.Raw
	}
	return c.Continuation
}

// Distribution starts from the unigrams, and lets each longer context rescale
// all words and then set apart its own followers.
func (n *ngram) Distribution(_ context.Context, history []Word) (*dist.Distribution, error) {
	classes, err := classesOf(n.corpus)
	if err != nil {
		return nil, err
	}
	history = n.context(history)
	walker, cursor := n.corpus.Walker(n.rawFrom), n.corpus.Cursor()
	levels := walker.Walk(history, Unknown)
	d, level := dist.Uniform(classes.Classes, n.uniform), *levelAt(levels, 0)
	for class, counts := range classes.counts {
		level.Count = n.countAt(nil, counts)
		_, direct, weight := n.termsAt(history, 0, &level)
		d.Shared[class] = direct + weight*n.uniform
	}
	for depth := 1; depth <= len(history); depth++ {
		level = *levelAt(levels, depth)
		_, direct, weight := n.termsAt(history, depth, &level)
		unknown := direct + weight*d.Shared[0]
		level.Count = 0
		_, _, others := n.termsAt(history, depth, &level)
		listed := len(d.Listed)
		if depth == 1 {
			d.Listed = make([]dist.Entry, 0, level.Distinct())
		}
		at, context := 0, history[len(history)-depth:]
		if level.Sum > 0 && cursor.Seek(context) {
			for word, counts := range cursor.Followers(0) {
				count := n.countAt(context, counts)
				if count == 0 || word == Unknown {
					continue
				}
				if count != level.Count {
					level.Count = count
					_, direct, weight = n.termsAt(history, depth, &level)
				}
				for ; at < listed && d.Listed[at].Word < word; at++ {
					d.Listed[at].Prob *= others
				}
				e := &dist.Entry{}
				if at < listed && d.Listed[at].Word == word {
					e, at = &d.Listed[at], at+1
				} else {
					d.Listed = append(d.Listed, d.Unlisted(word))
					e = &d.Listed[len(d.Listed)-1]
				}
				if e.Prob = direct + weight*e.Prob; n.rule == nil || direct > 0 {
					e.Order = uint8(depth + 1)
				}
			}
		}
		for ; at < listed; at++ {
			d.Listed[at].Prob *= others
		}
		if listed > 0 && listed < len(d.Listed) {
			slices.SortFunc(d.Listed, dist.ByWord)
		}
		for class := range d.Shared {
			d.Shared[class] *= others
		}
		d.Shared[0] = unknown
	}
	return d, cmp.Or(walker.Err(), cursor.Err(), n.err())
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
