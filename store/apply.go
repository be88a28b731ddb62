package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gramdb/gramdb/store/internal/spill"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// An input is n-grams over a vocabulary of its own: text, or another corpus.
type input interface {
	// vocabulary gives up the words, with how often each occurs.
	vocabulary(ctx context.Context) (*text.Lexicon, []uint64, error)
	// feed passes on the n-grams, with numbers[id] for each word.
	feed(ctx context.Context, numbers []trie.Word, to *intake) error
}

// An intake passes an input's n-grams to the sorter in the form that a trie takes.
type intake struct {
	*trie.Sorter
	trie     trie.Trie
	window   []trie.Word // the last words of weighted text
	listed   listing     // what the rows add to one
	fed      int64
	progress func(fed int64)
}

func (in *intake) addText(tokens []trie.Word, weight int64) error {
	in.count(len(tokens))
	if weight == 0 && in.trie.Kind == trie.Derived {
		return in.AddText(tokens)
	}
	for _, id := range tokens {
		if id == trie.Begin {
			in.window = append(in.window[:0], id)
			continue
		}
		if len(in.window) == in.trie.Order {
			in.window = in.window[:copy(in.window, in.window[1:])]
		}
		in.window = append(in.window, id)
		if err := in.addLongest(in.window, max(weight, 1)); err != nil {
			return err
		}
	}
	return nil
}

// addLongest counts an n-gram and, with it, all its suffixes.
func (in *intake) addLongest(ngram []trie.Word, count int64) error {
	for ngram = ngram[max(0, len(ngram)-in.trie.Order):]; len(ngram) > 0; ngram = ngram[1:] {
		in.listed.tally(ngram, count)
		in.listed.Open = false
		if err := in.Add(ngram, count); err != nil || in.trie.Kind == trie.Derived {
			return err
		}
	}
	return nil
}

// addRow counts an n-gram alone, unless it is too long for the trie.
func (in *intake) addRow(ngram []trie.Word, count int64) error {
	if in.count(len(ngram) + 4); len(ngram) > in.trie.Order {
		return nil
	}
	in.listed.tally(ngram, count)
	return in.Add(ngram, count)
}

// count reports progress now and then.
func (in *intake) count(n int) {
	before := in.fed
	if in.fed += int64(n); in.fed>>18 != before>>18 {
		in.progress(in.fed)
	}
}

// apply adds an input to a corpus, or subtracts it. size is what the input will
// pass to intake.count. This is the one path by which counts change.
func (tx *Tx) apply(ctx context.Context, c *corpusState, in input, size int64, subtract bool) error {
	db := tx.db
	numbers, err := tx.number(ctx, c, in, subtract)
	if err != nil {
		return err
	}

	runs := spill.New(db.share(runShare), db.disk.Scratch)
	defer runs.Close()
	sorter := trie.NewSorter(ctx, c.Trie, trie.Resources{Memory: db.share(sortingShare), Threads: db.opts.Threads, Spill: runs, Words: size})
	to := &intake{Sorter: sorter, trie: c.Trie, listed: listing{Open: true}, progress: func(fed int64) {
		db.opts.Progress("sorting", min(1, float64(fed)/float64(size)))
	}}
	err = in.feed(ctx, numbers, to)
	if closeErr := sorter.Close(); err != nil || closeErr != nil {
		return cmp.Or(closeErr, err)
	}

	var gone []trie.Word
	old := c.Trie
	c.Trie, err = old.Merge(ctx, tx.disk, sorter, trie.MergeOptions{
		Subtract: subtract,
		PageSize: db.pageSize,
		Progress: func(done float64) { db.opts.Progress("merging", done) },
		Gone: func(id trie.Word) {
			if id >= trie.FirstWord {
				gone = append(gone, id)
			}
		},
	})
	if negative := (*trie.NegativeError)(nil); errors.As(err, &negative) {
		return tx.describe(c, negative)
	} else if err != nil {
		return err
	}
	if c.listed() {
		if c.Listing.add(to.listed, subtract); subtract {
			if gone, err = unusedWords(ctx, old.Cursor(tx.disk), sorter, numbers, gone); err != nil {
				return err
			}
		}
	}
	c.Vocabulary, err = c.Vocabulary.Remove(tx.disk, db.pageSize, gone)
	return err
}

// number maps an input's words to the corpus's, which gains those that it lacks.
func (tx *Tx) number(ctx context.Context, c *corpusState, in input, subtract bool) ([]trie.Word, error) {
	words, counts, err := in.vocabulary(ctx)
	if err != nil {
		return nil, err
	}
	numbers, missing, err := c.Vocabulary.Resolve(tx.disk, words, counts)
	if err != nil {
		return nil, err
	}
	if subtract && len(missing) > 0 && c.listed() {
		return nil, fmt.Errorf("%w: no n-gram has the word %q", ErrNotAdded, words.Word(missing[0]))
	} else if subtract && len(missing) > 0 {
		return nil, fmt.Errorf("%w: the count of %q would become -%d", ErrNotAdded, words.Word(missing[0]), counts[missing[0]])
	}
	c.Vocabulary, err = c.Vocabulary.Add(tx.disk, tx.db.pageSize, words, counts, numbers, missing)
	return numbers, err
}

func (tx *Tx) describe(c *corpusState, negative *trie.NegativeError) (err error) {
	words := make([]string, len(negative.NGram))
	for i, id := range negative.NGram {
		if words[i], err = c.Vocabulary.Spelling(tx.disk, id); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the count of %q would become -%d", ErrNotAdded, strings.Join(words, " "), negative.Excess)
}
