package models

import (
	"context"
	"errors"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/outside"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func buildScores(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	files, _ := family.List(spec.Options["file"])
	var sources []text.Source
	for _, file := range files {
		if path, _ := file.(string); path != "" {
			sources = append(sources, text.File(path))
		}
	}
	if len(sources) == 0 || len(sources) < len(files) {
		return nil, errors.New(`scores needs a path or a list of them, as in scores(file=["valid.scores", "test.scores"])`)
	}
	s := scores{sources: sources, borrows: spec.Corpus == ""}
	c, err := snapshot.Corpus(spec.Corpus)
	if err != nil && s.borrows { // only a mixture can make it usable
		s.Estimator = speechless{family.NewWords(text.Rules{Tokens: text.Spaces}), err}
		m := newModel(snapshot, spec, s)
		m.empty = err
		return m, nil
	} else if err != nil {
		return nil, err
	}
	spec.Corpus, s.own = c.Name(), c
	return s.read(snapshot, spec, c)
}

// scores is a model whose probabilities are in files.
type scores struct {
	family.Estimator
	sources []text.Source
	own     Vocabulary // a file's <unk> stands for any word outside it
	borrows bool       // it names no corpus, so a mixture's other parts decide its words
}

func (s scores) read(snapshot *store.Snapshot, spec Spec, vocabulary Vocabulary) (_ *Model, err error) {
	s.Estimator, err = outside.Read(context.Background(), newJob(snapshot.DB(), spec.Kind, s.sources), vocabulary, s.own)
	if err != nil {
		return nil, err
	}
	return newModel(snapshot, spec, s), nil
}

// borrowsWords reports whether a model is made only of scores that name no corpus.
func (m *Model) borrowsWords() bool {
	switch e := m.estimator.(type) {
	case scores:
		return e.borrows
	case *mixture:
		return !slices.ContainsFunc(e.components, func(c component) bool { return !c.borrowsWords() })
	}
	return false
}

// within returns a model as a part of a mixture with that vocabulary. Scores, at
// any depth, take the whole of it: a file's number is for one word, and must not
// be shared out as the probability of <unk> is.
func (m *Model) within(vocabulary Vocabulary) (*Model, error) {
	if !m.spec.readsFiles() || m.Vocabulary() == vocabulary && !m.borrowsWords() {
		return m, nil
	}
	if mix, ok := m.estimator.(*mixture); ok {
		var parts []*Model
		for _, c := range mix.components {
			parts = append(parts, c.Model)
		}
		return mixOver(vocabulary, m.spec, parts)
	}
	s, spec := m.estimator.(scores), m.spec
	if s.borrows {
		s.own, spec.Corpus = vocabulary, ""
	}
	return s.read(m.snapshot, spec, vocabulary)
}

// Distribute refuses at once to rank words, where each would fail in turn.
func (scores) Distribute(context.Context, []Word, []Prediction) error { return outside.ErrOnlyItsText }

func (s Spec) readsFiles() bool {
	return s.Kind == "scores" || slices.ContainsFunc(s.Parts, Spec.readsFiles)
}
