package query

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/query/internal/syntax"
)

// Incomplete reports whether a shell should read another line before it runs
// text, because the last statement still lacks its ";" or "}".
func Incomplete(text string) bool { return syntax.Incomplete(text) }

// Completions returns the variables, corpora, models, kinds of model (with their
// opening bracket) and keywords that begin with prefix, in any case. Keywords
// come last, and in lower case if prefix is.
func (s *Session) Completions(prefix string) []string {
	words := slices.Sorted(maps.Keys(s.variables))
	r := s.newRun(context.Background(), nil, nil)
	defer r.letGo()
	// A store that cannot be read offers no names; the next statement will say why.
	if v, err := r.snapshot(); err == nil {
		corpora, _ := v.Corpora()
		stored, _ := v.Artefacts()
		words = slices.Concat(words, corpora, stored)
	}
	for _, kind := range slices.Sorted(maps.Keys(modelKinds())) {
		words = append(words, kind+"(")
	}
	lower := strings.ToLower(prefix)
	for _, keyword := range syntax.Keywords() {
		if prefix != "" && prefix == lower {
			keyword = strings.ToLower(keyword)
		}
		words = append(words, keyword)
	}
	var matches []string
	for _, word := range words {
		if strings.HasPrefix(strings.ToLower(word), lower) && !slices.Contains(matches, word) {
			matches = append(matches, word)
		}
	}
	return matches
}
