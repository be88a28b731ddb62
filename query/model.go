package query

import (
	"errors"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

// A model expression evaluates to a models.Spec, which is built anew on each
// snapshot. A spec may leave its corpus open until it is used.

// model returns the model that IN and USING choose, in the statement's snapshot.
func (r *run) model(scope syntax.Scope) (*models.Model, error) {
	corpus, chosen := r.defaultCorpus, r.defaultModel
	if scope.In != nil {
		c, err := r.corpus(scope.In)
		if err != nil {
			return nil, err
		}
		corpus = c.Name()
	}
	if scope.Using != nil {
		outer := r.defaultCorpus
		r.defaultCorpus = corpus // for TUNED ON
		spec, err := r.spec(scope.Using)
		if r.defaultCorpus = outer; err != nil {
			return nil, err
		}
		chosen = &spec
	}
	if chosen == nil {
		return r.plainModel(corpus)
	}
	m, err := r.build(over(corpus, *chosen))
	switch {
	case err != nil || scope.In == nil || mentions(m.Spec(), corpus):
		return m, at(scope.Using, err)
	case scope.Using == nil:
		return r.plainModel(corpus)
	}
	return nil, scope.In.Pos().Errorf("IN has no effect, since %v does not take its counts from %s", m.Spec(), corpus).WithHint("leave out IN")
}

// plainModel is kn over a corpus or, in a store that holds nothing but one model, that.
func (r *run) plainModel(corpus string) (*models.Model, error) {
	m, err := r.build(models.Spec{Kind: "kn", Corpus: corpus})
	if missing, ok := errors.AsType[*store.NotFoundError](err); !ok || corpus != "" || len(missing.Known) > 0 {
		return m, err
	}
	switch stored, listErr := r.view.Artefacts(); {
	case listErr != nil:
		return nil, listErr
	case len(stored) == 1:
		return r.build(models.Named(stored[0]))
	case len(stored) > 1:
		return nil, &store.NotFoundError{What: "model", Known: stored}
	}
	return nil, err
}

func (r *run) build(spec models.Spec) (*models.Model, error) {
	v, err := r.snapshot()
	if err != nil {
		return nil, err
	}
	m, err := v.build(spec)
	if err == nil && !m.Normalised() && !r.toldOfScores {
		r.toldOfScores = true
		r.opts.Notice(m.Spec().Kind + " gives scores that rank, not probabilities: they do not sum to 1")
	}
	return m, err
}

// over fills in a corpus wherever a spec leaves it open.
func over(corpus string, spec models.Spec) models.Spec {
	if spec.Corpus == "" && spec.Name == "" && len(spec.Parts) == 0 {
		spec.Corpus = corpus
	}
	spec.Parts = slices.Clone(spec.Parts)
	for i, part := range spec.Parts {
		spec.Parts[i] = over(corpus, part)
	}
	return spec
}

// mentions reports whether any part of a spec names a corpus or a stored model.
func mentions(spec models.Spec, name string) bool {
	return spec.Corpus == name || spec.Name == name ||
		slices.ContainsFunc(spec.Parts, func(part models.Spec) bool { return mentions(part, name) })
}

func isModel(v any) bool {
	switch v.(type) {
	case models.Spec, blend:
		return true
	}
	return false
}

// spec evaluates to a model. Text is the name of a stored one.
func (r *run) spec(e syntax.Expr) (models.Spec, error) {
	v, err := r.value(e)
	if err != nil {
		return models.Spec{}, err
	}
	return toSpec(e, v)
}

func toSpec(e syntax.Expr, v any) (models.Spec, error) {
	switch v := asTyped(v).(type) {
	case models.Spec:
		return v, nil
	case blend:
		return models.Spec(v), nil
	case string:
		if v != "" {
			return models.Named(v), nil
		}
	}
	return models.Spec{}, e.Pos().Errorf("expected a model, such as kn(), not %s", describe(v))
}

// storedModel is the last resort for a word that is none of the names known.
func (r *run) storedModel(e *syntax.Ident) (any, error) {
	v, err := r.snapshot()
	if err != nil {
		return nil, err
	}
	stored, err := v.Artefacts()
	if err != nil {
		return nil, err
	}
	if slices.Contains(stored, e.Name) {
		return models.Named(e.Name), nil
	}
	fault := e.Pos().Errorf("there is no variable or model named %q", e.Name).WithHint("if it is text, put it in quotes")
	if _, isKind := modelKinds()[strings.ToLower(e.Name)]; isKind {
		return nil, fault.WithHint("did you mean " + e.Name + "()?")
	}
	if _, err := v.Corpus(e.Name); err == nil {
		return nil, fault.WithHint("it is a corpus; for a model of it, write kn(" + e.Name + ")")
	}
	return nil, fault.Suggest(e.Name, append(r.names(), stored...))
}

func (r *run) tuned(e *syntax.Tuned) (any, error) {
	spec, err := r.spec(e.Model)
	if err != nil {
		return nil, err
	}
	sources, err := r.sources(e.On, "TUNED ON")
	if err != nil {
		return nil, err
	}
	v, err := r.snapshot()
	if err != nil {
		return nil, err
	}
	spec, err = models.Tune(r.ctx, v.Snapshot, over(r.defaultCorpus, spec), sources...)
	return spec, at(e, err)
}
