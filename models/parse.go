package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/models/internal/pcfg"
	"github.com/gramdb/gramdb/store/text"
)

// A Tree is a Label over its Children, or else a word. Its String is in brackets.
type Tree = pcfg.Tree

// Parse returns the likeliest tree of a sentence under a trained pcfg, and the log10
// of its probability. If the grammar has none, the tree is empty and that is -Inf.
func (m *Model) Parse(ctx context.Context, sentence string) (Tree, float64, error) {
	g, ok := m.trained.(*pcfg.Grammar)
	if !ok {
		return Tree{}, 0, fmt.Errorf(`%v is not a grammar; write TRAIN g = pcfg() ON FILE "trees", and parse USING g`, m.spec)
	}
	sentence = strings.TrimSuffix(strings.TrimPrefix(strings.Trim(sentence, " \t\r\n"), text.BeginMarker), text.EndMarker)
	tokens, err := m.Tokens(strings.Trim(sentence, " \t"), false)
	if err != nil {
		return Tree{}, 0, err
	}
	if slices.Contains(tokens, text.BeginMarker) || slices.Contains(tokens, text.EndMarker) {
		return Tree{}, 0, errors.New("a sentence to parse cannot have <s> or </s> inside it; put each on a line of its own")
	}
	return g.Parse(ctx, tokens)
}
