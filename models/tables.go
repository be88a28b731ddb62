package models

import (
	"cmp"
	"sync"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A tabulator is a model over a trie, which lists the followers of each context.
type tabulator interface {
	// tabulate returns the table of the last depth words of a history, above that of
	// the next shorter context. The cursor is on that context, or nil if it is unseen.
	tabulate(at *trie.Cursor, history []Word, depth int, below *dist.Table) (*dist.Table, error)
}

// worthTabling is how many followers a context needs for its table to be remembered.
const worthTabling = 64

// A tableMemo holds the larger tables of all of a corpus's models, for one snapshot.
type tableMemo struct {
	sync.Mutex
	tables map[tableKey]*dist.Table
	bytes  int64
}

type tableKey struct {
	model   string
	context State
	longest bool
}

// tables returns a table for each suffix of a history, the longest on top. minds
// says that a context's table depends on whether it is the longest.
func (m *Model) tables(c *store.Corpus, e tabulator, history []Word, minds bool) (dist.Distribution, error) {
	memo, err := store.Memo(c, (*tableMemo)(nil), func() (*tableMemo, error) { return &tableMemo{}, nil })
	if err != nil {
		return nil, err
	}
	budget := max(m.snapshot.DB().Options().Memory/8, wordCost/2*int64(m.limit))
	cursor, name := c.Cursor(), m.spec.String()
	var top *dist.Table
	for depth := range len(history) + 1 {
		context := history[len(history)-depth:]
		key := tableKey{name, stateOf(context), minds && depth == len(history)}
		if known := memo.get(key); known != nil {
			top = known
			continue
		}
		at := cursor
		if !cursor.Seek(context) {
			at = nil
		}
		top, err = e.tabulate(at, history, depth, top)
		if err = cmp.Or(err, cursor.Err()); err != nil {
			return nil, err
		}
		if depth == 0 || len(top.Probs) >= worthTabling {
			memo.put(key, top, budget)
		}
	}
	return top, nil
}

func (m *tableMemo) get(key tableKey) *dist.Table {
	m.Lock()
	defer m.Unlock()
	return m.tables[key]
}

func (m *tableMemo) put(key tableKey, t *dist.Table, budget int64) {
	m.Lock()
	defer m.Unlock()
	if m.bytes += t.Bytes(); m.tables == nil || m.bytes > budget {
		m.tables, m.bytes = map[tableKey]*dist.Table{}, t.Bytes()
	}
	m.tables[key] = t
}

// newTable starts that of a context. The empty one has a place for every word.
func newTable(c *store.Corpus, depth int, followers uint64, below *dist.Table) *dist.Table {
	if depth == 0 {
		return &dist.Table{Probs: make([]float64, c.Limit()), Order: 1}
	}
	return &dist.Table{Words: make([]Word, 0, followers), Probs: make([]float64, 0, followers), Order: uint8(depth + 1), Weight: 1, Below: below}
}

func (n *ngram) tabulate(at *trie.Cursor, history []Word, depth int, below *dist.Table) (*dist.Table, error) {
	context, level := history[len(history)-depth:], trie.Level{}
	if at != nil {
		level = n.levelOf(at, context)
	}
	// Most counts are small, so their terms are worked out once.
	var known [64]struct {
		count          uint64 // plus 1
		direct, weight float64
	}
	terms := func(count uint64) (direct, weight float64) {
		k := &known[count%uint64(len(known))]
		if k.count != count+1 {
			k.count, level.Count = count+1, count
			_, k.direct, k.weight = n.termsAt(history, depth, &level)
		}
		return k.direct, k.weight
	}
	t := newTable(n.corpus, depth, level.Distinct(), below)
	if depth == 0 {
		err := n.unigrams(at, t.Probs, terms)
		return t, cmp.Or(err, n.err())
	}
	if _, t.Weight = terms(0); level.Sum > 0 {
		for word, counts := range at.Followers(End) {
			count := n.countAt(context, counts)
			if direct, weight := terms(count); direct > 0 || count > 0 && n.rule == nil {
				t.Words, t.Probs = append(t.Words, word), append(t.Probs, direct+weight*below.Prob(word))
			}
		}
	}
	return t, n.err()
}

// unigrams fills in each word's probability, and leaves 0 for unused numbers.
func (n *ngram) unigrams(root *trie.Cursor, probs []float64, terms func(uint64) (direct, weight float64)) error {
	direct, weight := terms(0)
	uncounted := direct + weight*n.uniform
	probs[End], probs[Unknown] = uncounted, uncounted
	if n.corpus.Listed() { // a word of a count table need not be among its unigrams
		if err := n.corpus.EachWord("", func(_ []byte, word Word) bool {
			probs[word] = uncounted
			return true
		}); err != nil {
			return err
		}
	}
	for word, counts := range root.Followers(End) {
		direct, weight := terms(n.countAt(nil, counts))
		probs[word] = direct + weight*n.uniform
	}
	return nil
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

func (m *imported) tabulate(at *trie.Cursor, _ []Word, depth int, below *dist.Table) (*dist.Table, error) {
	t := newTable(m.Corpus, depth, 0, below)
	if at == nil {
		return t, nil
	}
	for word, counts := range at.Followers(0) {
		switch {
		case word == Begin:
			t.Weight = m.weight(counts.Raw)
		case depth == 0:
			t.Probs[word] = probability(counts.Raw)
		default:
			t.Words, t.Probs = append(t.Words, word), append(t.Probs, probability(counts.Raw))
		}
	}
	return t, nil
}
