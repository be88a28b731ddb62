package store

import (
	"context"
	"fmt"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Merge adds the counts of a corpus, from a snapshot of this store or another,
// to the corpus named into, as if its text had been added. A new corpus gets
// the same settings; an old one must tokenise alike and have no higher order.
func (tx *Tx) Merge(ctx context.Context, from *Corpus, into string) (change Change, err error) {
	err = tx.statement(ctx, func() error {
		t, err := tx.catalog.target(into, Settings{}, true)
		if err != nil {
			return err
		}
		if t.created {
			t.state = corpusState{Rules: from.Rules(), Trie: trie.Trie{Order: from.Order()}}
		}
		if !t.state.Rules.Compatible(from.Rules()) || t.state.Trie.Order > from.Order() {
			return fmt.Errorf("cannot merge corpus %q (%v) into %q (%v): they must tokenise alike, and the first must not have the lower order",
				from.name, from.Settings(), t.name, t.state.settings())
		}
		if err := tx.apply(ctx, &t.state, corpusInput{from}, from.NGrams(from.Order())*int64(from.Order()+4), false); err != nil {
			return err
		}
		t.state.Sentences += from.Sentences()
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

type corpusInput struct{ *Corpus }

func (c corpusInput) vocabulary(context.Context) (*text.Lexicon, []uint64, error) {
	if err := c.snapshot.db.fitVocabulary(int64(c.Size()), 0, updateCost); err != nil {
		return nil, nil, err
	}
	words, counts := text.NewLexicon(), make([]uint64, trie.FirstWord, c.Size()+2)
	root := c.Cursor()
	err := c.state.Vocabulary.ByNumber(c.snapshot.view, func(word []byte, id trie.Word) bool {
		words.Intern(word)
		counts = append(counts, max(1, root.Follower(id).Raw))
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
		to.count(len(ngram) + 4)
		return to.addLongest(ngram, int64(count))
	})
}
