package models

import (
	"context"
	"errors"
	"slices"

	"github.com/gramdb/gramdb/models/internal/dist"
	"github.com/gramdb/gramdb/models/outside"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func buildScores(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	files, isList := asList(spec.Options["file"])
	if !isList {
		files = []any{spec.Options["file"]}
	}
	var sources []text.Source
	for _, file := range files {
		if path, _ := file.(string); path != "" {
			sources = append(sources, text.File(path))
		}
	}
	if len(sources) == 0 || len(sources) < len(files) {
		return nil, errors.New(`scores needs a path or a list of them, as in scores(file=["valid.scores", "test.scores"])`)
	}
	c, err := snapshot.Corpus(spec.Corpus)
	if err != nil {
		return nil, err
	}
	s, err := outside.Read(context.Background(), newJob(snapshot.DB(), spec.Kind, sources), c)
	if err != nil {
		return nil, err
	}
	spec.Corpus = c.Name()
	return newModel(snapshot, spec, scores{s}), nil
}

// scores refuses at once to rank words, where each would fail in turn.
type scores struct{ Estimator }

func (scores) Distribution(context.Context, []Word) (*dist.Distribution, error) {
	return nil, outside.ErrOnlyItsText
}

func (s Spec) readsFiles() bool {
	return s.Kind == "scores" || slices.ContainsFunc(s.Parts, Spec.readsFiles)
}
