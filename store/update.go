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
	Settings  Settings
	// Created says that the corpus is new. First is then the start of its first
	// sentence, which shows how the text is being tokenised.
	Created bool
	First   []string
}

// Add counts text into a corpus, which it creates if need be, and commits. It
// reads all the text before it waits for its turn to write.
func (db *DB) Add(ctx context.Context, u Update, sources ...text.Source) (Change, error) {
	return db.changeText(ctx, u, sources, false)
}

// Remove takes text back out of a corpus, and commits. If any count would become
// negative, it returns [ErrNotAdded] and changes nothing.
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
	t, err := snapshot.catalog.target(u.Corpus, u.Settings, !remove)
	snapshot.Close()
	if err != nil {
		return change, err
	}
	b, err := db.readBatch(ctx, t.state.Rules, sources)
	if err != nil {
		return change, err
	}
	defer b.space.Close()
	u.Corpus = t.name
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
	t, err := tx.catalog.target(u.Corpus, u.Settings, !remove)
	if err != nil {
		return Change{}, err
	}
	b, err := tx.db.readBatch(ctx, t.state.Rules, sources)
	if err != nil {
		return Change{}, err
	}
	defer b.space.Close()
	return tx.applyBatch(ctx, u, b, remove)
}

func (tx *Tx) applyBatch(ctx context.Context, u Update, b *batch, remove bool) (change Change, err error) {
	err = tx.statement(ctx, func() error {
		t, err := tx.catalog.target(u.Corpus, u.Settings, !remove)
		if err != nil {
			return err
		}
		if t.state.Rules != b.rules {
			return fmt.Errorf("corpus %q was created with other settings (%v) while the text was being read; try again", t.name, t.state.settings())
		}
		change = Change{Corpus: t.name, Settings: t.state.settings(), Created: t.created}
		var events []Event
		skipped := false
		for i := range b.parts {
			p := &b.parts[i]
			event, err := tx.admit(t.name, u, p, remove)
			if err != nil {
				return err
			}
			if skipped = skipped || p.skipped; !p.skipped && p.tokens > 0 {
				events = append(events, event)
				change.Sentences += p.sentences
				if change.Tokens += p.tokens; change.Tokens < 0 {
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
		if err := tx.apply(ctx, &t.state, b, change.Tokens+change.Sentences, remove); err != nil {
			return err
		}
		if remove {
			t.state.Sentences -= change.Sentences
		} else {
			t.state.Sentences += change.Sentences
		}
		return tx.save(&t, events...)
	})
	if err != nil {
		return Change{}, err
	}
	return change, nil
}

func (b *batch) emptiness() string {
	if len(b.parts) == 1 && !b.parts[0].source.IsString() {
		return b.parts[0].source.Name + " holds no words"
	}
	return "the input holds no words"
}

// admit decides from the history whether a part is to be counted, and notes it.
func (tx *Tx) admit(corpus string, u Update, p *part, remove bool) (Event, error) {
	event := Event{Action: "add", Source: "text", Bytes: p.Bytes, Sentences: p.sentences, Tokens: p.tokens}
	if remove {
		event.Action = "remove"
	}
	// A string may be a secret, and its hash would let it be guessed.
	if p.source.IsString() || p.tokens == 0 {
		return event, nil
	}
	event.Source, event.Hash = p.source.Name, hex.EncodeToString(p.Hash[:])
	var copies int64
	known, err := tx.catalog.get(fileKey(corpus, event.Hash), &copies)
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
	return event, tx.catalog.set(fileKey(corpus, event.Hash), copies)
}
