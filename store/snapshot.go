package store

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/gramdb/gramdb/store/internal/disk"
	"github.com/gramdb/gramdb/trie/paged"
)

// mainCorpus is the corpus that is meant when none is named.
const mainCorpus = "main"

// A Snapshot is one unchanging state of a store, safe for concurrent use. The
// space of what later updates replace is not given back while it is open.
type Snapshot struct {
	db      *DB
	view    *disk.View
	catalog catalog
	corpora sync.Map // *Corpus by name, and the default under ""
}

func (db *DB) newSnapshot(view *disk.View) *Snapshot {
	return &Snapshot{db: db, view: view, catalog: catalog{Map: paged.Map{Pages: view, Index: view.Root()}}}
}

// Close releases the snapshot. It may be called again.
func (s *Snapshot) Close() { s.view.Close() }

// A Hold keeps a snapshot's pages in memory.
type Hold struct{ view *disk.View }

// Hold is for code that uses a Cursor or a Walker, which read mapped memory
// unchecked. After it, and a check of Err, they are safe to use until Release
// even if the snapshot is closed meanwhile; they then fail with ErrClosed.
func (s *Snapshot) Hold() Hold {
	if s.view.Hold() {
		return Hold{s.view}
	}
	return Hold{}
}

// Release ends the hold.
func (h Hold) Release() {
	if h.view != nil {
		h.view.Release()
	}
}

// Err returns ErrClosed once the snapshot is closed, and nil before.
func (s *Snapshot) Err() error { return s.view.Err() }

// DB returns the store that this is a state of.
func (s *Snapshot) DB() *DB { return s.db }

// Generation counts the commits that led to this state.
func (s *Snapshot) Generation() uint64 { return s.view.Generation() }

// Current reports whether nothing has been committed since, in any process.
func (s *Snapshot) Current() bool {
	newest, err := s.db.disk.View()
	if err != nil {
		return false
	}
	defer newest.Close()
	return newest.Generation() == s.Generation()
}

// Corpora returns the names of the corpora, in byte order.
func (s *Snapshot) Corpora() ([]string, error) {
	defer s.Hold().Release()
	return s.catalog.names(corpusPrefix)
}

// Corpus returns a corpus. The empty name means "main" if there is one, and
// otherwise the only corpus.
func (s *Snapshot) Corpus(name string) (*Corpus, error) {
	defer s.Hold().Release()
	if err := s.Err(); err != nil {
		return nil, err
	}
	if c, ok := s.corpora.Load(name); ok {
		return c.(*Corpus), nil
	}
	c := &Corpus{snapshot: s, name: name}
	var err error
	if name != "" {
		err = s.catalog.find("corpus", corpusPrefix, name, &c.state)
	} else if c.name, err = s.catalog.corpusName(""); err == nil {
		c, err = s.Corpus(c.name)
	}
	if err != nil {
		return nil, err
	}
	shared, _ := s.corpora.LoadOrStore(name, c)
	return shared.(*Corpus), nil
}

// corpusName resolves the empty name. In a store without corpora it is "main".
func (c *catalog) corpusName(name string) (string, error) {
	if name != "" {
		return name, nil
	}
	names, err := c.names(corpusPrefix)
	switch {
	case err != nil || len(names) == 0 || slices.Contains(names, mainCorpus):
		return mainCorpus, err
	case len(names) == 1:
		return names[0], nil
	}
	return "", &NotFoundError{What: "corpus", Known: names}
}

// Usage is the size of a state of a store.
type Usage struct {
	Segments  int   // Badger directories
	Pages     int64 // in use
	LiveBytes int64 // in those pages
	DiskBytes int64 // in the files, with what updates have left unused
}

// Usage returns the size of this state.
func (s *Snapshot) Usage() Usage { return Usage(s.view.Usage()) }

// Backup writes this state as one stream, for [DB.Restore].
func (s *Snapshot) Backup(ctx context.Context, w io.Writer) error {
	defer s.Hold().Release()
	return s.view.Backup(ctx, w)
}
