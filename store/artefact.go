package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/gramdb/gramdb/trie/paged"
)

// An Artefact is a named model as the store sees it: bytes that it keeps with
// the same atomicity as counts. One that [DB.ImportModel] made also has a
// table. Corpora and artefacts share one set of names.
type Artefact struct {
	Name string
	Kind string
	Uses []string // corpora and artefacts that must not be dropped before it
	Data []byte
}

// artefactState is an artefact's entry in the catalog.
type artefactState struct {
	Kind  string   `json:"kind"`
	Uses  []string `json:"uses,omitempty"`
	Pages []uint64 `json:"pages,omitempty"`
	// Table is the vocabulary and Opaque trie of an imported model, and Hash
	// that of the content that it came from.
	Table *corpusState `json:"table,omitempty"`
	Hash  string       `json:"hash,omitempty"`
}

const artefactPageSize = 1 << 20

// Artefacts returns the names of the artefacts, in byte order.
func (s *Snapshot) Artefacts() ([]string, error) {
	defer s.Hold().Release()
	return s.catalog.names(artefactPrefix)
}

// Artefact returns a copy of an artefact.
func (s *Snapshot) Artefact(name string) (Artefact, error) {
	defer s.Hold().Release()
	var state artefactState
	if err := s.catalog.find("model", artefactPrefix, name, &state); err != nil {
		return Artefact{}, err
	}
	a := Artefact{Name: name, Kind: state.Kind, Uses: state.Uses}
	for _, id := range state.Pages {
		page, err := s.view.Page(id)
		if err != nil {
			return Artefact{}, err
		}
		a.Data = append(a.Data, page...)
	}
	return a, nil
}

// PutArtefact saves an artefact, in place of any other of that name that was not
// imported. Putting back what the change before replaced undoes that change, and
// leaves neither in the history.
func (tx *Tx) PutArtefact(ctx context.Context, a Artefact) error {
	var replaced version
	err := tx.statement(ctx, func() error {
		old, err := tx.catalog.artefactAt(a.Name)
		if err != nil {
			return err
		}
		if old.Table != nil {
			return fmt.Errorf("%q is the name of an imported model; choose another, or drop that model first", a.Name)
		}
		if err := tx.catalog.available(a.Uses, a.Name); err != nil {
			return err
		}
		if tx.replaced == (version{a.Name, xxhash.Sum64(a.Data)}) {
			err = tx.catalog.unlog()
		} else if replaced, err = old.version(tx.disk, a.Name); err == nil {
			err = tx.catalog.log(a.Name, Event{Action: "save", Source: a.Kind, Bytes: int64(len(a.Data))})
		}
		if err != nil {
			return err
		}
		return tx.replaceArtefact(ctx, a.Name, &old, &artefactState{Kind: a.Kind, Uses: a.Uses}, a.Data)
	})
	if err == nil {
		tx.replaced = replaced
	}
	return err
}

// A version identifies an artefact's data. That of a missing one is zero.
type version struct {
	name string
	hash uint64
}

func (a *artefactState) version(pages paged.Reader, name string) (v version, _ error) {
	hash := xxhash.New()
	for _, id := range a.Pages {
		page, err := pages.Page(id)
		if err != nil {
			return v, err
		}
		hash.Write(page)
		v = version{name, hash.Sum64()}
	}
	return v, nil
}

// artefactAt checks a name for an artefact, and returns any that has it now.
func (c *catalog) artefactAt(name string) (state artefactState, err error) {
	if err = c.claim(name, corpusPrefix, "corpus"); err == nil {
		_, err = c.get(artefactPrefix+name, &state)
	}
	return state, err
}

func (tx *Tx) replaceArtefact(ctx context.Context, name string, old, state *artefactState, data []byte) error {
	if err := tx.freeArtefact(ctx, old); err != nil {
		return err
	}
	for page := range slices.Chunk(data, artefactPageSize) {
		id, err := tx.disk.Put(page)
		if err != nil {
			return err
		}
		state.Pages = append(state.Pages, id)
	}
	return tx.catalog.set(artefactPrefix+name, state)
}

// DropArtefact deletes an artefact that no other uses.
func (tx *Tx) DropArtefact(ctx context.Context, name string) error {
	return tx.statement(ctx, func() error {
		var state artefactState
		if err := tx.catalog.find("model", artefactPrefix, name, &state); err != nil {
			return err
		}
		if err := tx.catalog.unused(name); err != nil {
			return err
		}
		tx.catalog.delete(artefactPrefix + name)
		if err := tx.freeArtefact(ctx, &state); err != nil {
			return err
		}
		return tx.catalog.log(name, Event{Action: "drop"})
	})
}

func (tx *Tx) freeArtefact(ctx context.Context, state *artefactState) error {
	for _, id := range state.Pages {
		tx.disk.Free(id)
	}
	if state.Table == nil {
		return nil
	}
	return state.Table.free(ctx, tx.disk)
}

func (a *artefactState) check(ctx context.Context, pages paged.Reader, threads int) error {
	for _, id := range a.Pages {
		if _, err := pages.Page(id); err != nil {
			return err
		}
	}
	if a.Table == nil {
		return nil
	}
	return a.Table.check(ctx, pages, threads)
}

// available reports an error unless all that a chain of users uses exists and does
// not in turn use one of them.
func (c *catalog) available(uses []string, users ...string) error {
	for _, name := range uses {
		if slices.Contains(users, name) {
			return fmt.Errorf("model %q would be made from itself; save it under another name", name)
		}
		var state artefactState
		found, err := c.get(artefactPrefix+name, &state)
		if err == nil && found {
			err = c.available(state.Uses, append(users, name)...)
		} else if err == nil {
			err = c.find("corpus", corpusPrefix, name, new(struct{}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unused reports an error if an artefact uses name.
func (c *catalog) unused(name string) error {
	return each(c, artefactPrefix, func(user string, state artefactState) error {
		if slices.Contains(state.Uses, name) {
			return fmt.Errorf("cannot drop %q, because model %q uses it; drop that first", name, user)
		}
		return nil
	})
}
