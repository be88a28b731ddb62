package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A listing is what a corpus of count tables records beyond one of text, where
// all of it follows from the other totals.
type listing struct {
	// Open says that the order rises with the longest row. Text closes it, since
	// text must be removed at the order at which it was added.
	Open     bool  `json:"open,omitempty"`
	Ends     int64 `json:"ends,omitempty"`     // the count of </s>
	Unknowns int64 `json:"unknowns,omitempty"` // and of <unk>
}

func (c *corpusState) listed() bool { return c.Trie.Kind == trie.Explicit }

// Listed reports whether the corpus holds count tables. Each n-gram then has its
// own count, and its parts may have a lower one, or none.
func (c *Corpus) Listed() bool { return c.state.listed() }

// areTables reports whether sources are count tables, which all or none must be.
func areTables(sources []text.Source) (bool, error) {
	i := slices.IndexFunc(sources, text.Source.IsCountTable)
	if i >= 0 && slices.ContainsFunc(sources, func(s text.Source) bool { return !s.IsCountTable() }) {
		return false, fmt.Errorf("%s is a count table, but other sources are text; give them in separate updates", sources[i].Name)
	}
	return i >= 0, nil
}

// tableTarget is target for count tables, where an open order yields to the settings.
func (c *catalog) tableTarget(name string, settings Settings, create bool) (target, error) {
	order := settings.Order
	settings.Order = 0
	t, err := c.target(name, settings, create)
	if err != nil {
		return t, err
	}
	if t.created && settings.Tokens == "" && !settings.Prose {
		t.state.Rules.Tokens = text.Exact
	}
	if t.created {
		t.state.Trie.Order, t.state.Listing.Open = 1, true
	}
	if settings.Order = order; t.state.Listing.Open && create && order > t.state.Trie.Order || order < 0 {
		_, err = settings.resolve()
	} else {
		err = settings.agree(t.name, t.state.settings())
	}
	if err != nil {
		return t, err
	}
	return t, t.takeTables()
}

// takeTables makes an empty corpus one of count tables, and refuses one of text.
func (t *target) takeTables() error {
	if !t.state.listed() && t.state.Trie.Root != 0 {
		return fmt.Errorf("corpus %q was counted from text, so its lower orders are sums of its higher ones, which a count table's need not be; import the table under another name, and merge %[1]q into that", t.name)
	}
	t.state.Trie.Kind = trie.Explicit
	return nil
}

// lengthen raises an open order, if it is lower.
func (tx *Tx) lengthen(ctx context.Context, c *corpusState, order int) (err error) {
	if c.Listing.Open && order > c.Trie.Order {
		c.Trie, err = c.Trie.Lengthen(ctx, c.Trie.Cursor(tx.disk), order)
	}
	return err
}

// fitRows gives a corpus the order that a batch of tables needs.
func (tx *Tx) fitRows(ctx context.Context, t *target, b *batch, remove bool) error {
	longest := b.order
	for _, p := range b.parts {
		if p.skipped || p.longest <= max(longest, t.state.Trie.Order) {
			continue
		}
		switch longest = p.longest; {
		case remove && t.state.Listing.Open:
			return fmt.Errorf("%w: %s has %d-grams, and corpus %q has none", ErrNotAdded, p.source.Name, longest, t.name)
		case !t.state.Listing.Open:
			return fmt.Errorf("%s has %d-grams, but the order of corpus %q is fixed at %d; leave them out with --order %[4]d, or name a new corpus", p.source.Name, longest, t.name, t.state.Trie.Order)
		}
	}
	err := tx.lengthen(ctx, &t.state, longest)
	t.state.Listing.Open = t.state.Listing.Open && b.order == 0
	return err
}

// keepRows renumbers, tallies and spills a block's rows, up to an order or of any.
func (p *part) keepRows(b *batch, block *text.Block, numbers []trie.Word, buf *[]trie.Word) error {
	rows := text.Rows((*buf)[:0])
	for ngram, count := range block.Rows.All() {
		if b.order > 0 && len(ngram) > b.order {
			p.tooLong++
			continue
		}
		if slices.Contains(ngram[1:], trie.Begin) {
			p.crossing++
			continue
		}
		if p.total += count; p.total < 0 {
			return fmt.Errorf("%s: %w", p.source.Name, trie.ErrOverflow)
		}
		p.rows, p.size, p.longest = p.rows+1, p.size+int64(len(ngram))+4, max(p.longest, len(ngram))
		if len(ngram) == 1 && ngram[0] == trie.Begin {
			p.sentences += count
			continue
		} else if len(ngram) == 1 {
			p.tokens += count
		}
		for i, id := range ngram {
			ngram[i] = numbers[id]
		}
		rows = rows.Append(ngram, count)
	}
	*buf = rows
	return p.spill(b.space, rows, true)
}

// tally notes a change to an n-gram's count.
func (l *listing) tally(ngram []trie.Word, count int64) {
	switch {
	case len(ngram) > 1:
	case ngram[0] == trie.End:
		l.Ends += count
	case ngram[0] == trie.Unknown:
		l.Unknowns += count
	}
}

func (l *listing) add(o listing, subtract bool) {
	if subtract {
		o.Ends, o.Unknowns = -o.Ends, -o.Unknowns
	}
	*l = listing{l.Open && o.Open, l.Ends + o.Ends, l.Unknowns + o.Unknowns}
}

var errAllInUse = errors.New("all in use")

// unusedWords returns, in order, the words that are in no n-gram once removed has
// been subtracted from an explicit trie, on whose old root the cursor stands.
// words are those of removed, and gone those that have stopped following any.
//
// A word that follows nothing may still be deep in a context. It is unused if the
// n-grams that have it count for as much in removed as in the whole trie, which
// is read for as long as any word is in doubt.
func unusedWords(ctx context.Context, old *trie.Cursor, removed *trie.Sorter, words, gone []trie.Word) ([]trie.Word, error) {
	doubtful := gone
	for _, word := range words {
		if word >= trie.FirstWord && old.Follower(word) == (trie.Counts{}) {
			doubtful = append(doubtful, word)
		}
	}
	if len(doubtful) == 0 {
		return nil, old.Err()
	}
	slices.Sort(doubtful)
	inDoubt := make([]bool, doubtful[len(doubtful)-1]+1)
	for _, word := range doubtful {
		inDoubt[word] = true
	}
	taken, left := make([]int64, len(doubtful)), len(doubtful)
	weigh := func(ngram []trie.Word, count int64) error {
		for at, word := range ngram {
			if int(word) < len(inDoubt) && inDoubt[word] && !slices.Contains(ngram[:at], word) {
				i, _ := slices.BinarySearch(doubtful, word)
				if taken[i] += count; taken[i] < 0 {
					inDoubt[word], left = false, left-1
				}
			}
		}
		if left == 0 {
			return errAllInUse
		}
		return ctx.Err()
	}
	rows := removed.Sorted(trie.None)
	for ; rows.Key() != nil; rows.Next() {
		if err := weigh(rows.Key(), rows.Count()); err != nil {
			return nil, err
		}
	}
	err := cmp.Or(rows.Err(), old.NGrams(func(ngram []trie.Word, count uint64) error { return weigh(ngram, -int64(count)) }))
	if err != nil && err != errAllInUse {
		return nil, err
	}
	return slices.DeleteFunc(doubtful, func(word trie.Word) bool { return !inDoubt[word] }), nil
}
