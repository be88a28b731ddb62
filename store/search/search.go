// Package search answers questions about a corpus's counts: which n-grams fit a
// pattern ([Find]), which words keep a word company ([Collocates] and [Pairs]),
// and which n-grams set one corpus apart from another ([Keyness] and
// [Underused]). Each yields [Row] values, chosen by [Options].
//
// Rankings are exact: best first, and ties in the byte order of Row.Text. A
// search uses the threads and memory of the store's Options, and sorts a ranking
// that does not fit through a scratch file. The corpus's snapshot must stay open
// until the loop ends. An error is the last thing that a sequence yields.
package search

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync/atomic"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// A Row is one n-gram or collocate. Find sets only Text and Count.
type Row struct {
	Text  string
	Count uint64
	// Reference is the n-gram's count in the reference corpus, or the
	// collocate's count in the whole corpus.
	Reference uint64
	Score     float64 // the measure of association, or the log-likelihood
	LogRatio  float64 // in Keyness
}

// Options select rows. The zero value asks for all of them, ranked.
type Options struct {
	// Limit, if positive, asks for only that many. Memory is then in proportion
	// to it, and counts that are too low to get in are mostly never read.
	Limit    int
	MinCount uint64 // leaves out rows with a lower Count
	// Keep, if set, chooses among the rows before Limit applies. It is called on
	// the caller's goroutine, and not for rows that are too far down to matter.
	Keep func(Row) (bool, error)
	// Unranked yields rows as they are found, in no fixed order, and holds none.
	Unranked bool
}

// Find returns the n-grams that fit a pattern, ranked by count.
//
// In a pattern, * is any one word, walk* and *ing match within a word, [a|b]
// are alternatives, and \ escapes. A wildcard never matches <s> or </s>, which
// can be written out. The rest is tokenised as the corpus's text is. In a corpus
// of characters, * and each alternative are one character.
//
// Time is in proportion to the n-grams around the pattern's rarest word, and at
// worst that of one pass over the corpus on all threads.
func Find(ctx context.Context, c *store.Corpus, pattern string, opts Options) iter.Seq2[Row, error] {
	toRow := func(count, _ uint64) Row { return Row{Count: count} }
	return collect(ctx, c, opts, toRow, func(out *collector) error {
		slots, err := compile(ctx, c, pattern)
		if err != nil {
			return err
		}
		out.spellWith(c)
		p := newPlan(c, slots)
		p.least = func() uint64 { return max(opts.MinCount, out.bar.Load()) }
		return p.run(ctx, out.offer)
	})
}

// tableShare is the part of the budget for tables with a row for each word.
const tableShare = 0.25

// A hit is a row before it is spelled.
type hit struct {
	words        [trie.MaxOrder]trie.Word
	n            int
	count, other uint64
	rank         uint64 // higher is better
}

// rankOf maps scores to whole numbers in the same order.
func rankOf(score float64) uint64 {
	if score < 0 {
		return ^math.Float64bits(score)
	}
	return math.Float64bits(score) | 1<<63
}

// A collector takes a search's hits, on the caller's goroutine, and makes of
// them the rows that the options select.
type collector struct {
	Options
	*ranking // nil if Unranked
	speller  *speller
	toRow    func(count, other uint64) Row
	yield    func(Row, error) bool
	given    int
	text     []byte
	// bar is a rank below which no hit can be selected. Workers watch it rise.
	bar atomic.Uint64
}

// errEnough ends a search whose caller wants no more.
var errEnough = errors.New("no more rows are wanted")

func collect(ctx context.Context, c *store.Corpus, opts Options, toRow func(count, other uint64) Row, search func(*collector) error) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		defer c.Snapshot().Hold().Release()
		out := &collector{Options: opts, toRow: toRow, yield: yield}
		if !opts.Unranked {
			out.ranking = newRanking(ctx, c.Snapshot().DB(), opts.Limit)
			defer out.close()
		}
		err := errors.Join(ctx.Err(), c.Snapshot().Err())
		if opts.Limit < 0 {
			err = fmt.Errorf("cannot keep %d rows; give a positive limit, or 0 for none", opts.Limit)
		}
		if err == nil {
			err = search(out)
		}
		if err == nil && out.ranking != nil {
			err = out.drain(func(e *entry) error { return out.give(out.row(e)) })
		}
		if err != nil && err != errEnough {
			yield(Row{}, err)
		}
	}
}

// spellWith says whose word numbers the next hits have.
func (out *collector) spellWith(c *store.Corpus) { out.speller = newSpeller(c) }

func (out *collector) offer(h *hit) (err error) {
	if h.count < out.MinCount || h.rank < out.bar.Load() {
		return nil
	}
	if out.text, err = out.speller.append(out.text[:0], h.words[:h.n]); err != nil {
		return err
	}
	e := entry{rank: h.rank, count: h.count, other: h.other, text: out.text}
	if out.ranking != nil && !out.admits(&e) {
		return nil
	}
	if out.Keep != nil {
		if keep, err := out.Keep(out.row(&e)); !keep || err != nil {
			return err
		}
	}
	if out.ranking == nil {
		return out.give(out.row(&e))
	}
	err = out.add(&e)
	if out.last.rank > out.bar.Load() {
		out.bar.Store(out.last.rank)
	}
	return err
}

func (out *collector) row(e *entry) Row {
	row := out.toRow(e.count, e.other)
	row.Text = string(e.text)
	return row
}

func (out *collector) give(row Row) error {
	if out.given++; !out.yield(row, nil) || out.given == out.Limit {
		return errEnough
	}
	return nil
}
