package store

import (
	"context"
	"fmt"
	"sync"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/paged"
)

// A target is a corpus that is about to change, or to be created.
type target struct {
	name    string
	state   corpusState
	created bool
}

// target finds a corpus that agrees with settings or, if create, makes one.
func (c *catalog) target(name string, settings Settings, create bool) (t target, err error) {
	if t.name, err = c.corpusName(name); err != nil {
		return t, err
	}
	err = c.find("corpus", corpusPrefix, t.name, &t.state)
	if err == nil {
		return t, settings.agree(t.name, t.state.settings())
	}
	if _, missing := err.(*NotFoundError); !missing || !create {
		return t, err
	}
	if settings, err = settings.resolve(); err != nil {
		return t, err
	}
	t.state, t.created = corpusState{Rules: settings.Rules, Trie: trie.Trie{Order: settings.Order}}, true
	return t, c.claim(t.name, artefactPrefix, "model")
}

// Target returns the name and the settings of the corpus that an add would
// change or create, or the error that it would meet.
func (db *DB) Target(corpus string, settings Settings) (string, Settings, error) {
	snapshot, err := db.Snapshot()
	if err != nil {
		return "", Settings{}, err
	}
	defer snapshot.Close()
	t, err := snapshot.catalog.target(corpus, settings, true)
	return t.name, t.state.settings(), err
}

// Create makes an empty corpus.
func (tx *Tx) Create(ctx context.Context, name string, settings Settings) error {
	return tx.statement(ctx, func() error {
		if old, err := tx.catalog.Get(corpusPrefix + name); old != nil || name == "" {
			return fmt.Errorf("cannot create corpus %q: the name is taken or empty; choose another, or drop that corpus", name)
		} else if err != nil {
			return err
		}
		t, err := tx.catalog.target(name, settings, true)
		if err != nil {
			return err
		}
		return tx.save(&t, Event{Action: "create"})
	})
}

// save records a corpus's new state, and the events that led to it.
func (tx *Tx) save(t *target, events ...Event) error {
	if err := tx.catalog.set(corpusPrefix+t.name, &t.state); err != nil {
		return err
	}
	return tx.catalog.log(t.name, events...)
}

// Drop deletes a corpus that no saved model uses.
func (tx *Tx) Drop(ctx context.Context, name string) error {
	return tx.statement(ctx, func() error {
		var state corpusState
		if err := tx.catalog.find("corpus", corpusPrefix, name, &state); err != nil {
			return err
		}
		if err := tx.catalog.unused(name); err != nil {
			return err
		}
		if err := state.free(ctx, tx.disk); err != nil {
			return err
		}
		tx.catalog.delete(corpusPrefix + name)
		err := each(&tx.catalog, fileKey(name, ""), func(hash string, _ int64) error {
			tx.catalog.delete(fileKey(name, hash))
			return nil
		})
		if err != nil {
			return err
		}
		return tx.catalog.log(name, Event{Action: "drop", Sentences: state.Sentences})
	})
}

// free retires every page of a corpus.
func (c *corpusState) free(ctx context.Context, pages paged.Writer) error {
	r := &recorder{Reader: pages}
	err := c.Trie.Touch(ctx, r)
	for _, index := range []paged.Index{c.Vocabulary.Numbers, c.Vocabulary.Spellings} {
		if err == nil {
			_, err = paged.Leaves(r, index, "", func([]byte) bool { return true })
		}
	}
	for id := range r.read {
		pages.Free(id)
	}
	return err
}

// A recorder notes which pages are read through it.
type recorder struct {
	paged.Reader
	mu   sync.Mutex
	read map[uint64]struct{}
}

func (r *recorder) Page(id uint64) ([]byte, error) {
	r.mu.Lock()
	if r.read == nil {
		r.read = map[uint64]struct{}{}
	}
	r.read[id] = struct{}{}
	r.mu.Unlock()
	return r.Reader.Page(id)
}

// countSentences changes the count of <s>, which the trie does not hold.
func (c *corpusState) countSentences(n int64, remove bool) error {
	if !remove {
		if c.Sentences += n; c.Sentences < 0 {
			return trie.ErrOverflow
		}
	} else if c.Sentences -= n; c.Sentences < 0 {
		return fmt.Errorf("%w: the count of %q would become %d", ErrNotAdded, text.BeginMarker, c.Sentences)
	}
	return nil
}
