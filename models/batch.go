package models

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/bulk"
	"golang.org/x/sync/errgroup"
)

// A thread takes at least this many words of a batch at a time, and more words
// than the largest batch are scored in pieces to bound the memory.
const (
	smallestShare = 1 << 11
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
	if len(out) >= smallestShare {
		return p.predictBatch(ctx, out)
	}
	return p.predictRun(p.worker(0), 0, len(out), out)
}

// isLarge reports whether a store outgrows the memory budget, and so may not fit
// in the page cache.
func isLarge(s *store.Snapshot) bool { return s.Usage().LiveBytes > s.DB().Options().Memory }

// predictBatch shares a batch out among threads. The order of the text is the
// quickest, unless it would have pages read from the disk again and again.
func (p *ngramPredictor) predictBatch(ctx context.Context, out []Prediction) error {
	snapshot := p.corpus.Snapshot()
	threads, large := min(snapshot.DB().Options().Threads, len(out)/smallestShare), isLarge(snapshot)
	var group errgroup.Group
	var taken atomic.Int64
	for share := range threads {
		w := p.worker(share)
		group.Go(func() error {
			if large {
				return p.predictGrouped(ctx, w, share, threads, out)
			}
			for ctx.Err() == nil {
				end := int(taken.Add(smallestShare))
				if err := p.predictRun(w, end-smallestShare, min(end, len(out)), out); err != nil || end >= len(out) {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// predictRun fills out[from:to] in the order of the text.
func (p *ngramPredictor) predictRun(w *ngramWorker, from, to int, out []Prediction) error {
	for offset := len(p.words) - len(out); from < to; {
		n := 0
		for ; from < to && n < trie.Lanes; from++ {
			if w.positions[n] = uint32(offset + from); p.words[offset+from] > Begin {
				n++
			} else {
				out[from] = Prediction{}
			}
		}
		p.predictAt(w, w.positions[:n], out)
	}
	return w.walker.Err()
}

// predictGrouped fills one share of out in the order of the trie.
func (p *ngramPredictor) predictGrouped(ctx context.Context, w *ngramWorker, share, shares int, out []Prediction) error {
	offset := len(p.words) - len(out)
	for i := len(out) * share / shares; i < len(out)*(share+1)/shares; i++ {
		if p.words[offset+i] <= Begin {
			out[i] = Prediction{}
		}
	}
	for i, n := 0, w.Group(p.words, offset, share, shares); i < n && ctx.Err() == nil; i += trie.Lanes {
		p.predictAt(w, w.Positions(i), out)
	}
	return cmp.Or(ctx.Err(), w.walker.Err())
}

// predictAt scores the words at some positions. The last of out is the last word's.
func (p *ngramPredictor) predictAt(w *ngramWorker, positions []uint32, out []Prediction) {
	w.walker.WalkAll(p.words, positions, p.order-1)
	offset := len(p.words) - len(out)
	switch {
	case p.imported != nil:
		for lane, at := range positions {
			out[int(at)-offset] = p.imported.predict(w.walker.Path(lane))
		}
	case p.rule != nil:
		for lane, at := range positions {
			out[int(at)-offset] = p.predictByRule(w.walker.Path(lane), p.words[:at+1])
		}
	default:
		p.predict(w.walker, &w.predictions, len(positions))
		for lane, at := range positions {
			found := &w.predictions[lane%trie.Lanes]
			out[int(at)-offset] = Prediction{Prob: found.Prob, Order: found.Order, Reach: p.reach(found.Order)}
		}
	}
}
