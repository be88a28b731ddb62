package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/paged"
)

// Check verifies every checksum, recounts every derived statistic, and makes
// sure that each stored page is in use. Damage is reported as [ErrCorrupt].
func (s *Snapshot) Check(ctx context.Context) error {
	defer s.Hold().Release()
	var live []uint64
	if err := s.view.Check(ctx, func(id uint64) error { live = append(live, id); return nil }); err != nil {
		return err
	}
	err := s.checkContents(ctx, live)
	if err == nil || errors.Is(err, ErrCorrupt) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%s: %w: %v; restore the store from a backup", s.db.dir, ErrCorrupt, err)
}

// checkContents checks what the live pages hold, which after a restore may be anything.
func (s *Snapshot) checkContents(ctx context.Context, live []uint64) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(runtime.Error) // a decoder's bounds check
			if !ok {
				panic(cause)
			}
			err = fmt.Errorf("a page is malformed: %w", failed)
		}
	}()
	pages := &recorder{Reader: s.view}
	c := &catalog{Map: paged.Map{Pages: pages, Index: s.catalog.Index}}
	if err := c.Map.Check(); err != nil {
		return err
	}
	err = cmp.Or(
		each(c, "", func(string, any) error { return nil }),
		each(c, corpusPrefix, func(name string, state corpusState) error {
			if err := state.check(ctx, pages, s.db.opts.Threads); err != nil {
				return fmt.Errorf("corpus %q: %w", name, err)
			}
			return nil
		}),
		each(c, artefactPrefix, func(name string, state artefactState) error {
			if err := state.check(ctx, pages, s.db.opts.Threads); err != nil {
				return fmt.Errorf("model %q: %w", name, err)
			}
			return c.available(state.Uses, name)
		}))
	for _, id := range live {
		if _, used := pages.read[id]; err == nil && !used {
			err = fmt.Errorf("page %d belongs to nothing", id)
		}
	}
	if err == nil && len(pages.read) != len(live) {
		err = errors.New("a page that was freed is still in use")
	}
	return err
}

// wordBits is a set of words that is safe for concurrent use.
type wordBits []atomic.Uint32

func newWordBits(limit trie.Word) wordBits { return make(wordBits, limit/32+1) }

func (s wordBits) has(id trie.Word) bool { return s[id/32].Load()>>(id%32)&1 != 0 }

func (s wordBits) add(id trie.Word) {
	if !s.has(id) { // spares threads from fighting over common words
		s[id/32].Or(1 << (id % 32))
	}
}

func (c *corpusState) check(ctx context.Context, pages paged.Reader, threads int) error {
	for _, index := range []paged.Index{c.Vocabulary.Numbers, c.Vocabulary.Spellings} {
		if err := (paged.Map{Pages: pages, Index: index}).Check(); err != nil {
			return err
		}
	}
	limit := c.Vocabulary.Limit()
	spelled, counted := newWordBits(limit), newWordBits(limit)
	for marker := trie.Begin; marker < trie.FirstWord; marker++ {
		spelled.add(marker)
	}
	if err := c.Vocabulary.Check(ctx, pages, spelled.add); err != nil {
		return err
	}
	err := c.Trie.Check(ctx, pages, threads, func(id trie.Word) error {
		if id >= limit || !spelled.has(id) {
			return fmt.Errorf("word %d is counted, but has no spelling", id)
		}
		counted.add(id)
		return nil
	})
	if err != nil || c.Trie.Kind == trie.Opaque {
		return err
	}
	for id := trie.FirstWord; id < limit; id++ {
		if spelled.has(id) && !counted.has(id) {
			return fmt.Errorf("word %d has a spelling, but is in no n-gram", id)
		}
	}
	if c.listed() {
		root := c.Trie.Cursor(pages)
		ends, unknowns := int64(root.Follower(trie.End).Raw), int64(root.Follower(trie.Unknown).Raw)
		if root.Err() == nil && (ends != c.Listing.Ends || unknowns != c.Listing.Unknowns) {
			return fmt.Errorf("it should have </s> %d times and <unk> %d, but counts %d and %d", c.Listing.Ends, c.Listing.Unknowns, ends, unknowns)
		}
		return root.Err()
	}
	root, words := c.Trie.Cursor(pages), 0
	for range root.Followers(trie.FirstWord) {
		words++
	}
	if ends := root.Follower(trie.End).Raw; root.Err() == nil && (words != c.Vocabulary.Live || int64(ends) != c.Sentences) {
		return fmt.Errorf("it should have %d words and %d sentences, but counts %d and %d", c.Vocabulary.Live, c.Sentences, words, ends)
	}
	return root.Err()
}
