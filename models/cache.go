package models

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store"
)

// A cache gives each word its share of the last few (Kuhn and De Mori, 1990).
type cache struct {
	corpus *store.Corpus
	size   int
}

func buildCache(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	o := spec.options()
	size := o.Int("size", 200, 1, math.MaxInt32)
	c, err := snapshot.Corpus(spec.Corpus)
	if err = cmp.Or(err, o.Err()); err != nil {
		return nil, err
	}
	spec.Corpus = c.Name()
	return newModel(snapshot, spec.with("size", float64(size)), cache{c, size}), nil
}

func (c cache) Vocabulary() Vocabulary { return c.corpus }
func (c cache) Order() int             { return 0 }

func (c cache) Predictor() family.Predictor {
	return &cachePredictor{cache: c, counts: make([]int32, c.corpus.Limit())}
}

type cachePredictor struct {
	cache
	counts []int32 // by word
	recent []Word  // a ring, once it is full
	oldest int
}

func (p *cachePredictor) Predict(ctx context.Context, words []Word, out []Prediction) error {
	clear(out)
	for i, word := range words {
		if word == None {
			for _, w := range p.recent {
				p.counts[w] = 0
			}
			p.recent, p.oldest = p.recent[:0], 0
		}
		if word <= Begin {
			continue
		}
		if at := i - len(words) + len(out); at >= 0 {
			out[at] = Prediction{Prob: p.share(int(p.counts[word]), len(p.recent)), Order: 1}
		}
		if p.counts[word]++; len(p.recent) < p.size {
			p.recent = append(p.recent, word)
			continue
		}
		p.counts[p.recent[p.oldest]]--
		p.recent[p.oldest] = word
		if p.oldest++; p.oldest == p.size {
			p.oldest = 0
		}
	}
	return ctx.Err()
}

func (c cache) share(count, total int) float64 {
	if total == 0 {
		return 1 / float64(c.corpus.Size())
	}
	return float64(count) / float64(total)
}

// count returns what the cache holds after a history.
func (c cache) count(history []Word) (counts map[Word]int, total int) {
	counts = map[Word]int{}
	for _, word := range slices.Backward(history) {
		if word == None || total == c.size {
			break
		}
		if word != Begin {
			counts[word]++
			total++
		}
	}
	return counts, total
}

func (c cache) Explain(_ context.Context, history []Word, word Word) ([]Term, error) {
	counts, total := c.count(history)
	t := Term{Order: 1, Count: uint64(counts[word]), Adjusted: uint64(counts[word]), Total: uint64(total), Prob: c.share(counts[word], total)}
	if t.Direct = t.Prob; total == 0 {
		t.Direct, t.Weight = 0, 1
	}
	return []Term{t, uniformTerm(c.corpus)}, nil
}

func (c cache) distribution(ctx context.Context, history []Word) (dist.Distribution, error) {
	counts, total := c.count(history)
	if total == 0 {
		uniform, err := newCounted(c.corpus, 1, Spec{Kind: "uniform"}, smoothUniform)
		if err != nil {
			return nil, err
		}
		return uniform.distribution(ctx, nil)
	}
	t := &dist.Table{Words: slices.Sorted(maps.Keys(counts)), Order: 1}
	for _, word := range t.Words {
		t.Probs = append(t.Probs, c.share(counts[word], total))
	}
	return t, nil
}
