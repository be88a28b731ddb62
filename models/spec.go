package models

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gramdb/gramdb/models/internal/family"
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

func (s Spec) checkOptions(known []string) error {
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no option %q; its options are %q", s.Kind, name, known)
		}
	}
	return nil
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

// options returns a reader of the spec's options, which leaves them as they are.
func (s Spec) options() *family.Options {
	return &family.Options{Kind: s.Kind, Values: maps.Clone(s.Options)}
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

// name quotes what is not an identifier.
func name(s string) string {
	for i, c := range s {
		if !unicode.IsLetter(c) && c != '_' && (i == 0 || c < '0' || c > '9') {
			return literal(s)
		}
	}
	return s
}

func literal(value any) string {
	switch v := value.(type) {
	case string:
		return `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	if values, ok := family.List(value); ok {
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
