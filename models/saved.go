package models

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/store"
)

// specKind is the kind of artefact that holds a Spec as JSON.
const specKind = "spec"

// Named returns the Spec of a model that is kept in the store.
func Named(name string) Spec { return Spec{Name: name} }

// Save keeps a model in the store, in place of any other of that name. It keeps
// the description, so the model follows later changes to the corpora and saved
// models that it uses, and those cannot be dropped before it.
func Save(ctx context.Context, tx *store.Tx, name string, spec Spec) error {
	snapshot := tx.Snapshot()
	defer snapshot.Close()
	spec, err := Describe(snapshot, spec)
	if err != nil {
		return err
	}
	if spec.readsFiles() {
		return fmt.Errorf("cannot save %v, because scores are in a file outside the store; name it with LET", spec)
	}
	a := store.Artefact{Name: name, Kind: specKind}
	if a.Data, err = json.Marshal(spec.stored(&a)); err != nil {
		return err
	}
	slices.Sort(a.Uses)
	a.Uses = slices.Compact(a.Uses)
	return tx.PutArtefact(ctx, a)
}

// stored leaves only the names of other saved models, and notes all that a uses.
// The model that a replaces is spelled out, since its name is being taken over.
func (s Spec) stored(a *store.Artefact) Spec {
	if s.Name != "" && s.Name != a.Name {
		a.Uses = append(a.Uses, s.Name)
		return Named(s.Name)
	}
	if s.Name, s.Parts = "", slices.Clone(s.Parts); s.Corpus != "" {
		a.Uses = append(a.Uses, s.Corpus)
	}
	for i, part := range s.Parts {
		s.Parts[i] = part.stored(a)
	}
	return s
}

// resolve fills in what each name in a spec stands for. It takes one from left
// for each part, so that models made of models cannot multiply without limit.
func resolve(snapshot *store.Snapshot, s Spec, left *int) (_ Spec, err error) {
	if *left--; *left < 0 {
		return s, fmt.Errorf("a model cannot have more than %d parts in all", maxParts)
	}
	if name := s.Name; name != "" {
		a, err := snapshot.Artefact(name)
		if err != nil {
			return s, err
		}
		if a.Kind == backoff.Kind || isFamily(a.Kind) {
			return Spec{Name: name, Kind: a.Kind, Corpus: name}, nil
		}
		if s = (Spec{}); a.Kind != specKind || json.Unmarshal(a.Data, &s) != nil {
			return s, fmt.Errorf("model %q, of kind %q, is not one that this release can read", name, a.Kind)
		}
		s, err = resolve(snapshot, s, left)
		s.Name = name
		return s, err
	}
	s.Parts = slices.Clone(s.Parts)
	for i := 0; i < len(s.Parts) && err == nil; i++ {
		s.Parts[i], err = resolve(snapshot, s.Parts[i], left)
	}
	return s, err
}
