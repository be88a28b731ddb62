package models

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gramdb/gramdb/store"
)

// A Spec describes a model without being tied to a snapshot, so that the model
// can be made again after an update. It is a call in the query language:
// kn(news, order=3) is Spec{Kind: "kn", Corpus: "news", Options: {"order": 3.0}}.
type Spec struct {
	Kind    string         `json:"kind"`
	Corpus  string         `json:"corpus,omitempty"`  // empty for the default corpus
	Options map[string]any `json:"options,omitempty"` // float64, string, bool or []any
	Parts   []Spec         `json:"parts,omitempty"`   // of a mixture
	Weights []float64      `json:"weights,omitempty"` // of a mixture; equal if there are none
}

// A kind is a model that a Spec can name.
type kind struct {
	options []string
	build   func(*store.Snapshot, Spec) (*Model, error)
}

func kinds() map[string]kind {
	return map[string]kind{
		"kn":  {[]string{"order"}, counted(func(c *store.Corpus, order int, _ Spec) (*Model, error) { return KN(c, order) })},
		"mix": {nil, buildMixture},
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

// Build makes the model that a spec describes.
func Build(snapshot *store.Snapshot, spec Spec) (*Model, error) {
	all := kinds()
	k, ok := all[spec.Kind]
	if !ok {
		return nil, fmt.Errorf("there is no kind of model called %q; there are %s", spec.Kind, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Options)) {
		if !slices.Contains(k.options, name) {
			return nil, fmt.Errorf("%s has no option %q; its options are %q", spec.Kind, name, k.options)
		}
	}
	return k.build(snapshot, spec)
}

// counted builds a model of one corpus at an order.
func counted(build func(c *store.Corpus, order int, spec Spec) (*Model, error)) func(*store.Snapshot, Spec) (*Model, error) {
	return func(snapshot *store.Snapshot, spec Spec) (*Model, error) {
		c, err := snapshot.Corpus(spec.Corpus)
		if err != nil {
			return nil, err
		}
		order, err := spec.count("order", 0)
		if err != nil {
			return nil, err
		}
		return build(c, order, spec)
	}
}

func buildMixture(snapshot *store.Snapshot, spec Spec) (_ *Model, err error) {
	parts := make([]*Model, len(spec.Parts))
	for i, part := range spec.Parts {
		if parts[i], err = Build(snapshot, part); err != nil {
			return nil, err
		}
	}
	if spec.Weights == nil {
		spec.Weights = slices.Repeat([]float64{1 / float64(len(parts))}, len(parts))
	}
	return Mix(spec.Weights, parts...)
}

// count returns an option that is a positive whole number.
func (s Spec) count(name string, fallback int) (int, error) {
	switch v := s.Options[name].(type) {
	case nil:
		return fallback, nil
	case int:
		if v >= 1 {
			return v, nil
		}
	case float64:
		if v >= 1 && v <= math.MaxInt32 && v == math.Trunc(v) {
			return int(v), nil
		}
	}
	return 0, fmt.Errorf("the %s of %s must be a whole number from 1 up, not %s", name, s.Kind, literal(s.Options[name]))
}

// String writes the spec in the query language.
func (s Spec) String() string {
	var args []string
	if s.Corpus != "" {
		args = append(args, name(s.Corpus))
	}
	for _, part := range s.Parts {
		args = append(args, part.String())
	}
	if s.Weights != nil {
		args = append(args, "weights="+list(s.Weights))
	}
	for _, option := range slices.Sorted(maps.Keys(s.Options)) {
		args = append(args, option+"="+literal(s.Options[option]))
	}
	return s.Kind + "(" + strings.Join(args, ", ") + ")"
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\d_]*$`) })

func name(s string) string {
	if identifier().MatchString(s) {
		return s
	}
	return literal(s)
}

func literal(value any) string {
	switch v := value.(type) {
	case string:
		return `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case []any:
		return list(v)
	}
	return fmt.Sprint(value)
}

func list[T any](values []T) string {
	items := make([]string, len(values))
	for i, v := range values {
		items[i] = literal(v)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
