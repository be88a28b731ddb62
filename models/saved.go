package models

import (
	"context"
	"encoding/json"
	"errors"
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
// models that it uses, and those cannot be dropped before it. It refuses a
// replacement that would break another saved model.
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
	return put(ctx, tx, a)
}

// put keeps an artefact, unless a saved model would then no longer build.
func put(ctx context.Context, tx *store.Tx, a store.Artefact) error {
	before := tx.Snapshot()
	defer before.Close()
	users, err := dependants(before, a.Name)
	if err != nil {
		return err
	}
	if len(users) == 0 {
		return tx.PutArtefact(ctx, a)
	}
	old, err := before.Artefact(a.Name)
	if err == nil {
		err = tx.PutArtefact(ctx, a)
	}
	if err != nil {
		return err
	}
	after := tx.Snapshot()
	defer after.Close()
	for _, user := range users {
		if _, cause := Describe(after, Named(user.Name)); cause != nil {
			if err = tx.PutArtefact(context.WithoutCancel(ctx), old); err != nil {
				tx.Rollback() // so that the replacement cannot be committed
			}
			return errors.Join(wouldBreak(a.Name, user.Name, cause), err)
		}
	}
	return nil
}

func wouldBreak(name, user string, cause error) error {
	return fmt.Errorf("cannot replace %q, because model %q uses it and would break (%w); choose another name, or drop that model first", name, user, cause)
}

// dependants describes the saved models that use a model, directly or not. Any
// that is broken already is left out, so that it cannot prevent a repair.
func dependants(snapshot *store.Snapshot, name string) (users []Spec, _ error) {
	names, err := snapshot.Artefacts()
	if err != nil || !slices.Contains(names, name) {
		return nil, err
	}
	usedBy := map[string][]string{}
	for _, user := range names {
		a, _ := snapshot.Artefact(user) // one that cannot be read is broken already
		for _, used := range a.Uses {
			usedBy[used] = append(usedBy[used], user)
		}
	}
	found := []string{name}
	for i := 0; i < len(found); i++ {
		for _, user := range usedBy[found[i]] {
			if slices.Contains(found, user) {
				continue
			}
			found = append(found, user)
			if spec, err := Describe(snapshot, Named(user)); err == nil {
				users = append(users, spec)
			}
		}
	}
	return users, nil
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
