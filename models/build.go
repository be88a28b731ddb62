package models

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/store"
)

// A kind is a model that a Spec can name.
type kind struct {
	options []string
	build   func(*store.Snapshot, Spec) (*Model, error)
}

func kinds() map[string]kind {
	return map[string]kind{
		"kn":       counted(smoothKN),
		"mle":      counted(smoothMLE),
		"addk":     counted(smoothAddK, "k"),
		"wb":       counted(smoothWB),
		"absolute": counted(smoothAbsolute, "discount"),
		"katz":     counted(smoothKatz),
		"jm":       counted(smoothJM, "lambda"),
		"stupid":   counted(smoothStupid, "alpha"),
		"uniform":  counted(smoothUniform),
		"cache":    {[]string{"size"}, buildCache},
		"mix":      {[]string{"level"}, buildMixture},
		"adapt":    {[]string{"rate", "every"}, buildAdaptive},
		"scores":   {[]string{"file"}, buildScores},
	}
}

// Kinds lists the kinds of model, each with the options that it takes.
func Kinds() map[string][]string {
	options := map[string][]string{}
	for name, k := range kinds() {
		options[name] = k.options
	}
	return options
}

// maxParts bounds the models in a mixture, at every depth together.
const maxParts = 1024

// Build makes the model that a spec describes.
func Build(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	return usable(assemble(snapshot, spec))
}

// Describe checks a spec and fills in its defaults. Unlike Build, it accepts a
// model whose corpora are still empty.
func Describe(snapshot *store.Snapshot, spec Spec) (Spec, error) {
	m, err := assemble(snapshot, spec)
	if err != nil {
		return Spec{}, err
	}
	return m.spec, nil
}

func assemble(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	defer snapshot.Hold().Release()
	left := maxParts
	spec, err := resolve(snapshot, spec, &left)
	if err != nil {
		return nil, err
	}
	return build(snapshot, spec)
}

func build(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	if spec.Kind == backoff.Kind {
		return buildImported(snapshot, spec)
	}
	if isFamily(spec.Kind) {
		return buildTrained(snapshot, spec)
	}
	all := kinds()
	k, ok := all[spec.Kind]
	if !ok {
		return nil, fmt.Errorf("there is no kind of model called %q; there are %s", spec.Kind, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	if err := spec.checkOptions(k.options); err != nil {
		return nil, err
	}
	return k.build(snapshot, spec)
}

// counted is a kind of n-gram model over one corpus.
func counted(smooth smoothing, options ...string) kind {
	return kind{append([]string{"order"}, options...), func(snapshot *store.Snapshot, spec Spec) (*Model, error) {
		o := spec.options()
		order := o.Int("order", 0, 1, math.MaxInt32)
		c, err := snapshot.Corpus(spec.Corpus)
		if err = cmp.Or(err, o.Err()); err != nil {
			return nil, err
		}
		return newCounted(c, order, spec, smooth)
	}}
}

func buildMixture(snapshot *store.Snapshot, spec Spec) (_ *Model, err error) {
	o := spec.options()
	if o.Text("level", "word", "word", "sentence"); o.Err() != nil {
		return nil, o.Err()
	}
	parts := make([]*Model, len(spec.Parts))
	for i, part := range spec.Parts {
		if parts[i], err = build(snapshot, part); err != nil {
			return nil, err
		}
	}
	if spec.Weights == nil {
		spec.Weights = slices.Repeat([]float64{1 / float64(len(parts))}, len(parts))
	}
	return newMixture(spec, parts)
}
