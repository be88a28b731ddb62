package store

import (
	"context"
	"fmt"
	"slices"
)

// An Artefact is a named model as the store sees it: bytes that it keeps with
// the same atomicity as counts. Corpora and artefacts share one set of names.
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
}

const artefactPageSize = 1 << 20

// Artefacts returns the names of the artefacts, in byte order.
func (s *Snapshot) Artefacts() ([]string, error) { return s.catalog.names(artefactPrefix) }

// Artefact returns a copy of an artefact.
func (s *Snapshot) Artefact(name string) (Artefact, error) {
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

// PutArtefact saves an artefact, in place of any other of that name.
func (tx *Tx) PutArtefact(ctx context.Context, a Artefact) error {
	return tx.statement(ctx, func() error {
		if err := tx.catalog.claim(a.Name, corpusPrefix, "corpus"); err != nil {
			return err
		}
		if err := tx.catalog.available(a.Uses, a.Name); err != nil {
			return err
		}
		var old artefactState
		if _, err := tx.catalog.get(artefactPrefix+a.Name, &old); err != nil {
			return err
		}
		tx.freeArtefact(&old)
		state := artefactState{Kind: a.Kind, Uses: a.Uses}
		for page := range slices.Chunk(a.Data, artefactPageSize) {
			id, err := tx.disk.Put(page)
			if err != nil {
				return err
			}
			state.Pages = append(state.Pages, id)
		}
		return tx.catalog.set(artefactPrefix+a.Name, state)
	})
}

// DropArtefact deletes an artefact that no other uses.
func (tx *Tx) DropArtefact(ctx context.Context, name string) error {
	return tx.statement(ctx, func() error {
		var state artefactState
		if err := tx.catalog.find("model", artefactPrefix, name, &state); err != nil {
			return err
		}
		tx.freeArtefact(&state)
		tx.catalog.delete(artefactPrefix + name)
		return tx.catalog.unused(name)
	})
}

func (tx *Tx) freeArtefact(state *artefactState) {
	for _, id := range state.Pages {
		tx.disk.Free(id)
	}
}

// available reports an error unless all that user uses exists and does not in
// turn use it.
func (c *catalog) available(uses []string, user string) error {
	for _, name := range uses {
		if name == user {
			return fmt.Errorf("model %q would be made from itself; save it under another name", user)
		}
		var state artefactState
		found, err := c.get(artefactPrefix+name, &state)
		if err == nil && found {
			err = c.available(state.Uses, user)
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
