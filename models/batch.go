package models

import (
	"cmp"
	"context"

	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/bulk"
	"golang.org/x/sync/errgroup"
)

// Batches of at least this many words are worth grouping by context, and those
// of more are scored in pieces to bound the memory.
const (
	smallestBatch = 1 << 11
	largestBatch  = 1 << 23
)

type ngramPredictor struct {
	*ngram
	words   []Word // the end of the text so far, then the words at hand
	workers []*ngramWorker
}

type ngramWorker struct {
	walker      *trie.Walker
	positions   [trie.Lanes]uint32
	predictions [trie.Lanes]Prediction
	pairs       []Word // for an imported model
	trie.Grouper
}

func (p *ngramPredictor) worker(i int) *ngramWorker {
	for len(p.workers) <= i {
		p.workers = append(p.workers, &ngramWorker{walker: p.corpus.Walker(p.rawFrom)})
	}
	return p.workers[i]
}

func (p *ngramPredictor) Predict(ctx context.Context, words []Word, out []Prediction) error {
	if len(out) > largestBatch {
		rest := len(out) - largestBatch
		if err := p.Predict(ctx, words[:len(words)-rest], out[:largestBatch]); err != nil {
			return err
		}
		return p.Predict(ctx, words[len(words)-rest:], out[largestBatch:])
	}
	kept := copy(p.words, p.words[max(0, len(p.words)-p.order):])
	words = words[max(0, len(words)-len(out)-p.order):]
	p.words = append(append(bulk.Resize(p.words, kept+len(words))[:0], p.words[:kept]...), words...)
	from := len(p.words) - len(out)
	if len(out) >= smallestBatch {
		return p.predictBatch(ctx, from, out)
	}
	w, n := p.worker(0), 0
	for at := from; at < len(p.words); at++ {
		if out[at-from] = (Prediction{}); p.words[at] > Begin {
			w.positions[n] = uint32(at)
			n++
		}
		if n == trie.Lanes || n > 0 && at+1 == len(p.words) {
			p.predictAt(w, w.positions[:n], from, out)
			n = 0
		}
	}
	return w.walker.Err()
}

func (p *ngramPredictor) predictAt(w *ngramWorker, positions []uint32, from int, out []Prediction) {
	if p.imported != nil {
		p.imported.predictAt(w, p.words, positions)
	} else {
		p.smoothAt(w, positions)
	}
	// In a loop of their own, these scattered stores overlap.
	for lane, at := range positions {
		out[int(at)-from] = w.predictions[lane]
	}
}

func (p *ngramPredictor) smoothAt(w *ngramWorker, positions []uint32) {
	w.walker.WalkAll(p.words, positions, p.order-1)
	for lane := range positions {
		if p.rule != nil {
			w.predictions[lane] = p.predictByRule(w.walker.Levels(lane), p.words[:positions[lane]+1])
			continue
		}
		w.predictions[lane] = p.predict(w.walker.Levels(lane))
	}
}

func (p *ngramPredictor) predictBatch(ctx context.Context, from int, out []Prediction) error {
	for i, word := range p.words[from:] {
		if word <= Begin {
			out[i] = Prediction{}
		}
	}
	threads := min(p.corpus.Snapshot().DB().Options().Threads, len(out)/smallestBatch)
	var group errgroup.Group
	for share := range threads {
		w := p.worker(share)
		group.Go(func() error {
			for i, n := 0, w.Group(p.words, from, share, threads); i < n && ctx.Err() == nil; i += trie.Lanes {
				p.predictAt(w, w.Positions(i), from, out)
			}
			return cmp.Or(ctx.Err(), w.walker.Err())
		})
	}
	return group.Wait()
}
