package store

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// An Update says where and how to add or remove text. The zero value means the
// default corpus.
type Update struct {
	Corpus string
	// Settings are those of a new corpus. They must not contradict an old one's.
	Settings Settings
	// Once skips a file whose content is in the corpus already or, when
	// removing, is not, so that a job can be retried.
	Once bool
	// Force removes a file even if the history shows it as already removed.
	Force bool
}

// A Change is what an update did.
type Change struct {
	Corpus    string
	Sentences int64
	Tokens    int64 // words, plus one for each sentence's end
	Rows      int64 // of count tables, whose Sentences and Tokens are their unigrams'
	Settings  Settings
	// Created says that the corpus is new. First is then the start of its first
	// sentence, which shows how the text is being tokenised.
	Created bool
	First   []string
}

// Add counts text into a corpus, which it creates if need be, and commits. It
// reads all the text before it waits for its turn to write.
//
// Sources whose Format is that of a count table are imported: each row's count
// is added to that n-gram alone. A new corpus then tokenises later text as
// [text.Exact] by default. Its order is that of the longest row so far, unless
// the Settings give one, in which case longer rows are left out.
func (db *DB) Add(ctx context.Context, u Update, sources ...text.Source) (Change, error) {
	return db.changeText(ctx, u, sources, false)
}

// Remove takes text or count tables back out of a corpus, and commits. If any
// count would become negative, it returns [ErrNotAdded] and changes nothing.
func (db *DB) Remove(ctx context.Context, u Update, sources ...text.Source) (Change, error) {
	return db.changeText(ctx, u, sources, true)
}

// Add is [DB.Add] within a transaction.
func (tx *Tx) Add(ctx context.Context, u Update, sources ...text.Source) (Change, error) {
	return tx.changeText(ctx, u, sources, false)
}

// Remove is [DB.Remove] within a transaction.
func (tx *Tx) Remove(ctx context.Context, u Update, sources ...text.Source) (Change, error) {
	return tx.changeText(ctx, u, sources, true)
}

func (db *DB) changeText(ctx context.Context, u Update, sources []text.Source, remove bool) (change Change, err error) {
	snapshot, err := db.Snapshot()
	if err != nil {
		return change, err
	}
	b, err := db.newBatch(&snapshot.catalog, &u, sources, remove)
	snapshot.Close()
	if err == nil {
		err = b.read(ctx, sources)
	}
	if err != nil {
		return change, err
	}
	defer b.space.Close()
	err = db.Update(ctx, func(tx *Tx) error {
		change, err = tx.applyBatch(ctx, u, b, remove)
		return err
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

func (tx *Tx) changeText(ctx context.Context, u Update, sources []text.Source, remove bool) (Change, error) {
	b, err := tx.db.newBatch(&tx.catalog, &u, sources, remove)
	if err == nil {
		err = b.read(ctx, sources)
	}
	if err != nil {
		return Change{}, err
	}
	defer b.space.Close()
	return tx.applyBatch(ctx, u, b, remove)
}

// newBatch prepares to read sources for a corpus, whose name it settles in u.
func (db *DB) newBatch(c *catalog, u *Update, sources []text.Source, remove bool) (*batch, error) {
	tables, err := areTables(sources)
	if err != nil {
		return nil, err
	}
	b := &batch{db: db, tables: tables, order: u.Settings.Order}
	t, err := b.target(c, *u, remove)
	u.Corpus, b.rules = t.name, t.state.Rules
	return b, err
}

func (b *batch) target(c *catalog, u Update, remove bool) (target, error) {
	if b.tables {
		return c.tableTarget(u.Corpus, u.Settings, !remove)
	}
	return c.target(u.Corpus, u.Settings, !remove)
}

func (tx *Tx) applyBatch(ctx context.Context, u Update, b *batch, remove bool) (change Change, err error) {
	err = tx.statement(ctx, func() error {
		t, err := b.target(&tx.catalog, u, remove)
		if err != nil {
			return err
		}
		if t.state.Rules != b.rules {
			return fmt.Errorf("corpus %q was created with other settings (%v) while the text was being read; try again", t.name, t.state.settings())
		}
		change = Change{Corpus: t.name, Settings: t.state.settings(), Created: t.created}
		var events []Event
		var size int64
		skipped := false
		for i := range b.parts {
			p := &b.parts[i]
			event, err := tx.admit(t.name, u, p, remove)
			if err != nil {
				return err
			}
			if skipped = skipped || p.skipped; !p.skipped && p.size > 0 {
				events, size, change.Rows = append(events, event), size+p.size, change.Rows+p.rows
				change.Sentences += p.sentences
				if change.Tokens += p.tokens; change.Tokens < 0 || change.Sentences < 0 {
					return trie.ErrOverflow
				}
			}
		}
		switch {
		case len(events) == 0 && t.created:
			return fmt.Errorf("%w to count: %s, so corpus %q was not created", ErrNoText, b.emptiness(), t.name)
		case len(events) == 0:
			if !skipped {
				tx.db.opts.Notice(b.emptiness() + ", so nothing changed")
			}
			return nil
		case t.created:
			change.First = b.first
		}
		if b.tables {
			if err := tx.fitRows(ctx, &t, b, remove); err != nil {
				return err
			}
		}
		change.Settings = t.state.settings()
		if err := tx.apply(ctx, &t.state, b, size, remove); err != nil {
			return err
		}
		if err := t.state.countSentences(change.Sentences, remove); err != nil {
			return err
		}
		return tx.save(&t, events...)
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

func (b *batch) emptiness() string {
	what, lack := "the input", " holds no words"
	if len(b.parts) == 1 && !b.parts[0].source.IsString() {
		what = b.parts[0].source.Name
	}
	if b.tables {
		lack = " holds no rows to import"
	}
	return what + lack
}

// admit decides from the history whether a part is to be counted, and notes it.
func (tx *Tx) admit(corpus string, u Update, p *part, remove bool) (Event, error) {
	event := Event{Action: "add", Source: "text", Bytes: p.Bytes, Sentences: p.sentences, Tokens: p.tokens}
	if remove {
		event.Action = "remove"
	}
	// A string may be a secret, and its hash would let it be guessed.
	if p.source.IsString() || p.size == 0 {
		return event, nil
	}
	event.Source, event.Hash = p.source.Name, hex.EncodeToString(p.Hash[:])
	key := fileKey(corpus, event.Hash)
	if years := p.source.Years; years != (text.Years{}) { // other years of a file are other counts
		key += fmt.Sprintf("/%d-%d", years.First, years.Last)
	}
	var copies int64
	known, err := tx.catalog.get(key, &copies)
	switch {
	case err != nil:
		return event, err
	case u.Once && remove == (copies == 0):
		state := "is already in"
		if remove {
			state = "is not in"
		}
		tx.db.opts.Notice(fmt.Sprintf("skipped %s, which %s corpus %q", p.source.Name, state, corpus))
		p.skipped = true
		return event, nil
	case !remove:
		copies++
	case known && copies == 0 && !u.Force:
		return event, fmt.Errorf("%w: the history shows that %s was already removed from corpus %q; skip it with --once, or remove it again with --force", ErrNotAdded, p.source.Name, corpus)
	default:
		copies = max(0, copies-1)
	}
	return event, tx.catalog.set(key, copies)
}
