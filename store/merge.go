package store

import (
	"context"
	"fmt"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Merge adds the counts of a corpus, from a snapshot of this store or another,
// to the corpus named into, as if its text had been added. A new corpus gets
// the same settings; an old one must tokenise alike. Text cannot go into a corpus
// of a higher order, nor count tables into one that was counted from text.
func (tx *Tx) Merge(ctx context.Context, from *Corpus, into string) (change Change, err error) {
	defer from.snapshot.Hold().Release()
	err = tx.statement(ctx, func() error {
		t, err := tx.catalog.target(into, Settings{}, true)
		if err != nil {
			return err
		}
		if from.snapshot.db == tx.db && from.name == t.name && !t.created {
			return fmt.Errorf("cannot merge corpus %q into itself; name another", t.name)
		}
		if t.created {
			t.state = corpusState{Rules: from.Rules(), Trie: trie.Trie{Order: from.Order()}, Listing: listing{Open: from.Listed()}}
		}
		if !t.state.Rules.Compatible(from.Rules()) || t.state.Trie.Order > from.Order() && !from.Listed() {
			return fmt.Errorf("cannot merge corpus %q (%v) into %q (%v): they must tokenise alike, and the first must not have the lower order",
				from.name, from.Settings(), t.name, t.state.settings())
		}
		size := from.NGrams(from.Order()) * int64(from.Order()+4)
		if from.Listed() {
			if err := t.takeTables(); err != nil {
				return fmt.Errorf("cannot merge the count tables of %q: %w", from.name, err)
			}
			if err := tx.lengthen(ctx, &t.state, from.Order()); err != nil {
				return err
			}
			for order := 1; order < from.Order(); order++ {
				size += from.NGrams(order) * int64(order+4)
			}
		}
		t.state.Listing.Open = t.state.Listing.Open && from.state.Listing.Open
		if err := tx.apply(ctx, &t.state, corpusInput{from, t.state.Trie.Order}, size, false); err != nil {
			return err
		}
		if err := t.state.countSentences(from.Sentences(), false); err != nil {
			return err
		}
		if err := tx.inheritFiles(from, t.name); err != nil {
			return err
		}
		change = Change{Corpus: t.name, Sentences: from.Sentences(), Tokens: from.Tokens(), Settings: t.state.settings(), Created: t.created}
		source := from.name
		if from.snapshot.db != tx.db {
			source = from.snapshot.db.dir + ":" + source
		}
		return tx.save(&t, Event{Action: "merge", Source: source, Sentences: change.Sentences, Tokens: change.Tokens})
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

// inheritFiles notes that the files in one corpus are now in another too.
func (tx *Tx) inheritFiles(from *Corpus, into string) error {
	return each(&from.snapshot.catalog, fileKey(from.name, ""), func(hash string, copies int64) error {
		var had int64
		if _, err := tx.catalog.get(fileKey(into, hash), &had); err != nil || copies == 0 {
			return err
		}
		return tx.catalog.set(fileKey(into, hash), had+copies)
	})
}

// A corpusInput is a corpus's n-grams up to an order.
type corpusInput struct {
	*Corpus
	order int
}

func (c corpusInput) vocabulary(ctx context.Context) (*text.Lexicon, []uint64, error) {
	if err := c.snapshot.db.fitVocabulary(int64(c.Size()), 0, updateCost); err != nil {
		return nil, nil, err
	}
	words, counts := text.NewLexicon(), make([]uint64, trie.FirstWord, c.Size()+2)
	root := c.Cursor()
	count := func(id trie.Word) uint64 { return max(1, root.Follower(id).Raw) }
	if c.Listed() && c.order < c.Order() { // some words may be only in rows that are left out
		rows := make([]uint64, c.Limit())
		err := root.NGrams(func(ngram []trie.Word, _ uint64) error {
			for i := 0; i < len(ngram) && len(ngram) <= c.order; i++ {
				rows[ngram[i]]++
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, nil, err
		}
		count = func(id trie.Word) uint64 { return rows[id] }
	}
	err := c.state.Vocabulary.ByNumber(c.snapshot.view, func(word []byte, id trie.Word) bool {
		words.Intern(word)
		counts = append(counts, count(id))
		return true
	})
	if err == nil {
		err = root.Err()
	}
	return words, counts, err
}

func (c corpusInput) feed(ctx context.Context, numbers []trie.Word, to *intake) error {
	// The lexicon skipped the numbers that are no longer in use.
	byID, next := make([]trie.Word, c.Limit()), trie.FirstWord
	copy(byID, numbers[:next])
	err := c.state.Vocabulary.ByNumber(c.snapshot.view, func(_ []byte, id trie.Word) bool {
		byID[id], next = numbers[next], next+1
		return true
	})
	if err != nil {
		return err
	}
	// Cancellation arrives through the sorter.
	return c.Cursor().Records(func(ngram []trie.Word, count uint64) error {
		for i, id := range ngram {
			ngram[i] = byID[id]
		}
		if c.Listed() {
			return to.addRow(ngram, int64(count))
		}
		to.count(len(ngram) + 4)
		return to.addLongest(ngram, int64(count))
	})
}
