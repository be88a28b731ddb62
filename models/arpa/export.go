package arpa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
	"golang.org/x/sync/errgroup"
)

// Pruning says what an export leaves out. The zero value keeps everything. What
// is kept has its exact probability, and backoffs make up the rest.
type Pruning struct {
	// Counts drops the n-grams of each order, from 1, that occur at most so often.
	// They must not decrease, and the last goes for all higher orders.
	Counts []uint64
	// Entropy drops each n-gram whose loss alone would raise the perplexity by a
	// smaller share than this, such as 1e-8 (Stolcke, 1998).
	Entropy float64
	// Vocabulary, unless nil, has the only words to keep. The probability of the
	// others goes to <unk>.
	Vocabulary []string
}

// Check reports a threshold that makes no sense.
func (p Pruning) Check() error {
	switch {
	case !slices.IsSorted(p.Counts):
		return fmt.Errorf("the counts to prune cannot decrease with the order, as %v do", p.Counts)
	case !(p.Entropy >= 0 && p.Entropy < 1):
		return fmt.Errorf("the entropy to prune must be from 0 to below 1, such as 1e-8, not %v", p.Entropy)
	}
	return nil
}

// threshold is the highest count that is pruned at an order.
func (p *Pruning) threshold(order int) uint64 {
	if len(p.Counts) == 0 {
		return 0
	}
	return p.Counts[min(order, len(p.Counts))-1]
}

// Shares of the memory budget.
const (
	vocabularyShare = 0.4
	sortingShare    = 0.35
	spillShare      = 0.1
)

// An export has two stages, since a file begins with its totals. A scan of the
// tries sets aside each order's rows, as numbers. It also finds the backoffs, but
// at the nodes where the n-grams are contexts, so those are sorted into the order
// of the rows. Then the two are written out side by side.
type export struct {
	Pruning
	store.Options
	order int
	parts []part
	// closed says that the context and the suffix of each n-gram that is kept
	// will be kept anyway, as they are for counts of text. Otherwise the orders
	// are scanned from the top down, and each says what it needs of the next.
	closed bool
	// complete says that every n-gram below the top order is a context too, unless
	// it ends a sentence.
	complete bool

	logs     *logTable
	words    *spellings
	allowed  []bool      // by word: it may be in an n-gram above order 1
	shares   []trie.Word // where each share of the root's children starts, then the end
	spill    trie.Spill
	sections [trie.MaxOrder + 2]section // by order
}

// Export writes a model as an ARPA file, and returns how many n-grams of each
// order that lists. It writes nothing until the model is known to be writable.
func Export(ctx context.Context, w io.Writer, m *models.Model, p Pruning) (ngrams []int64, _ error) {
	form, err := m.BackoffForm()
	if err = cmp.Or(p.Check(), err); err != nil {
		return nil, err
	}
	snapshot := form[0].Corpus.Snapshot()
	defer snapshot.Hold().Release()
	db := snapshot.DB()
	e := &export{Pruning: p, Options: db.Options(), closed: p.Entropy == 0, logs: logTables()}
	limit := m.Vocabulary().Limit()
	if need := float64(limit) * float64(64+(24+8*e.Threads)*len(form)) / vocabularyShare; need > float64(e.Memory) {
		return nil, fmt.Errorf("%w to export %d words; raise it to %dM (--memory %[3]dM)", store.ErrMemory, m.Vocabulary().Size(), int64(need)>>20+1)
	}
	for _, f := range form {
		kind := f.Corpus.Cursor().Kind()
		if kind == trie.Opaque && p.threshold(trie.MaxOrder) > 0 {
			return nil, fmt.Errorf("model %q was imported, and has no counts to prune by; prune by entropy", f.Corpus.Name())
		}
		e.order, e.closed = max(e.order, f.Order), e.closed && kind == trie.Derived
		e.parts = append(e.parts, part{Part: f})
	}
	// Low numbers are frequent words, with large subtrees.
	for word := trie.Begin; word < limit; word += min(1+word/8, limit-word) {
		e.shares = append(e.shares, word)
	}
	e.shares = append(e.shares, limit)

	var release func()
	e.spill, release = db.Spill(int64(spillShare * float64(e.Memory)))
	defer release()
	if err := e.listWords(m.Vocabulary()); err != nil {
		return nil, err
	}
	e.complete = e.closed && len(form) == 1 && form[0].ListsAll && p.threshold(e.order) == 0 && p.Vocabulary == nil
	step := 1
	if e.closed {
		step = e.order - 1
	}
	for top := e.order; top > 1; top -= step {
		if err := e.scan(ctx, top-step+1, top); err != nil {
			return nil, err
		}
	}
	return e.write(ctx, w)
}

// scan sets aside the rows of the orders from low to top, on all threads.
func (e *export) scan(ctx context.Context, low, top int) (err error) {
	var piles []*pile
	for order := low; order <= top; order++ {
		e.sections[order].blocks = make([][]block, len(e.shares))
		below := &e.sections[order-1]
		if piles = append(piles, &below.contexts); !e.closed {
			piles = append(piles, &below.suffixes)
		}
		memory := int64(sortingShare*float64(e.Memory)) / int64(max(2, top-low+1))
		for _, p := range piles {
			if p.Sorter == nil {
				p.Sorter = trie.NewSorter(ctx, trie.Trie{Order: order - 1, Kind: trie.Opaque}, trie.Resources{Memory: memory, Threads: e.Threads, Spill: e.spill})
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for thread := range e.Threads {
		group.Go(func() error {
			s := e.newScanner(ctx, low, top)
			for share := int(taken.Add(1) - 1); share+1 < len(e.shares); share = int(taken.Add(1) - 1) {
				if thread == 0 {
					e.Progress("estimating", (float64(e.order-top)+float64((top-low+1)*share)/float64(len(e.shares)))/float64(e.order-1))
				}
				if err := s.scanShare(share); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err = group.Wait()
	var closing errgroup.Group // each pile has a last chunk to sort
	for _, p := range piles {
		closing.Go(p.Close)
	}
	// A sorter's own failure is the cause of the cancellation that the others saw.
	if closeErr := closing.Wait(); closeErr != nil && (err == nil || errors.Is(err, context.Canceled)) {
		err = closeErr
	}
	return err
}

// listWords chooses the vocabulary, and sets aside the rows of order 1.
func (e *export) listWords(v models.Vocabulary) (err error) {
	if e.words, err = spell(v); err != nil {
		return err
	}
	probs, counts := make([]float64, v.Limit()), make([]uint64, v.Limit())
	var rows []backoff.Row
	for i := range e.parts {
		p := &e.parts[i]
		if rows, err = p.readRoot(slices.Grow(rows[:0], p.Corpus.Size()+1)); err != nil {
			return err
		}
		for _, r := range rows {
			word := p.inModel(r.Word)
			counts[word] = max(counts[word], r.Count)
		}
		for word := range trie.Word(len(probs)) {
			probs[word] += p.share(word) * p.root[p.own(word)]
		}
	}
	if e.allowed = slices.Repeat([]bool{e.Vocabulary == nil}, len(probs)); e.Vocabulary != nil {
		for _, token := range e.Vocabulary {
			word, err := v.ID(token)
			if err != nil {
				return err
			}
			e.allowed[word] = true
		}
	}
	e.allowed[trie.Begin], e.allowed[trie.End], e.allowed[trie.Unknown] = true, true, true
	for word := trie.FirstWord; word < v.Limit(); word++ {
		switch {
		case !e.words.has(word):
			e.allowed[word] = false
		case !e.allowed[word] || e.threshold(1) > 0 && counts[word] <= e.threshold(1):
			// <unk> now means more words than the longer n-grams that have it do.
			e.allowed[word], e.allowed[trie.Unknown] = false, false
			probs[trie.Unknown] += probs[word]
		default:
			if err := e.words.check(word); err != nil {
				return err
			}
		}
	}
	e.sections[1].blocks = make([][]block, 1)
	out := shelf{export: e, order: 1}
	probs[trie.Begin] = 0
	for word := trie.Begin; word < v.Limit(); word++ {
		if e.allowed[word] || word == trie.Unknown {
			out.addRow(nil, word, probs[word])
		}
	}
	return out.flush()
}
