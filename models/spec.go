package models

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/store"
)

// A Spec describes a model without being tied to a snapshot, so that the model
// can be made again after an update. It is a call in the query language:
// kn(news, order=3) is Spec{Kind: "kn", Corpus: "news", Options: {"order": 3.0}}.
type Spec struct {
	// Name is that of a model in the store, which then decides all the rest.
	// See [Named]. In a built model's Spec, the rest says what it stands for.
	Name    string         `json:"name,omitempty"`
	Kind    string         `json:"kind,omitempty"`
	Corpus  string         `json:"corpus,omitempty"`  // empty for the default corpus
	Options map[string]any `json:"options,omitempty"` // numbers, strings, booleans and slices of them
	Parts   []Spec         `json:"parts,omitempty"`   // of a mixture, or the one that adapts
	Weights []float64      `json:"weights,omitempty"` // of a mixture; equal if there are none
}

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

func (s Spec) checkOptions(known []string) error {
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no option %q; its options are %q", s.Kind, name, known)
		}
	}
	return nil
}

// counted is a kind of n-gram model over one corpus.
func counted(smooth smoothing, options ...string) kind {
	return kind{append([]string{"order"}, options...), func(snapshot *store.Snapshot, spec Spec) (*Model, error) {
		c, err := snapshot.Corpus(spec.Corpus)
		if err != nil {
			return nil, err
		}
		order, err := spec.count("order", 0)
		if err != nil {
			return nil, err
		}
		return newCounted(c, order, spec, smooth)
	}}
}

func buildMixture(snapshot *store.Snapshot, spec Spec) (_ *Model, err error) {
	if level := spec.option("level", "word"); level != "word" && level != "sentence" {
		return nil, fmt.Errorf(`the level of mix must be "word" or "sentence", not %s`, literal(level))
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

// size counts the models in a spec, itself included.
func (s Spec) size() int {
	n := 1
	for _, part := range s.Parts {
		n += part.size()
	}
	return n
}

// with returns the spec with an option set.
func (s Spec) with(name string, value any) Spec {
	options := map[string]any{}
	maps.Copy(options, s.Options)
	s.Options, options[name] = options, value
	return s
}

func (s Spec) option(name string, fallback any) any {
	if value := s.Options[name]; value != nil {
		return value
	}
	return fallback
}

func number(value any) (float64, bool) {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case v.CanFloat():
		return v.Float(), !math.IsNaN(v.Float())
	}
	return 0, false
}

// asList returns the elements of any slice.
func asList(value any) (list []any, ok bool) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice {
		return nil, false
	}
	for i := range v.Len() {
		list = append(list, v.Index(i).Interface())
	}
	return list, true
}

// positive returns an option that is a number above 0.
func (s Spec) positive(name string, fallback, most float64) (float64, error) {
	if v, ok := number(s.option(name, fallback)); ok && v > 0 && v <= most {
		return v, nil
	}
	return 0, fmt.Errorf("the %s of %s must be a number above 0 and at most %g, not %s", name, s.Kind, most, literal(s.Options[name]))
}

// count returns an option that is a positive whole number.
func (s Spec) count(name string, fallback int) (int, error) {
	if s.Options[name] == nil {
		return fallback, nil
	}
	if v, ok := number(s.Options[name]); ok && v >= 1 && v <= math.MaxInt32 && v == math.Trunc(v) {
		return int(v), nil
	}
	return 0, fmt.Errorf("the %s of %s must be a whole number from 1 up, not %s", name, s.Kind, literal(s.Options[name]))
}

// String writes the spec in the query language.
func (s Spec) String() string {
	if s.Name != "" {
		return name(s.Name)
	}
	var args []string
	if s.Corpus != "" && !isFamily(s.Kind) {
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
	}
	if values, ok := asList(value); ok {
		return list(values)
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
