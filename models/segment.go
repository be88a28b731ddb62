package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gramdb/gramdb/models/internal/segment"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

const (
	// A search keeps this many paths at each place. A model without a fixed order
	// merges few of them and is slow to ask, so it gets fewer.
	segmentBeam          = 128
	unlimitedSegmentBeam = 12
	segmentCost          = 128 // bytes of memory for each of the text
)

// Segment returns the likeliest way to put spaces into a sentence, under a model
// of words or of characters. Spaces that it has already stay. The time is in
// proportion to its length. A blank one gives the zero Sentence.
func (m *Model) Segment(ctx context.Context, s string) (Sentence, error) {
	defer m.snapshot.Hold().Release()
	if most := m.snapshot.DB().Options().Memory / segmentCost; int64(len(s)) > most {
		return Sentence{}, fmt.Errorf("%w: it allows %d bytes in one line to segment; split the text into lines", store.ErrMemory, most)
	}
	s = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(s), text.BeginMarker), text.EndMarker)
	tokens, err := m.chunks(strings.TrimSpace(s))
	if err != nil || len(tokens) == 0 {
		return Sentence{}, err
	}
	if slices.Contains(tokens, text.BeginMarker) || slices.Contains(tokens, text.EndMarker) {
		return Sentence{}, errors.New("text to segment cannot have <s> or </s> inside it; put each sentence on a line of its own")
	}
	search := segment.Model[State]{Start: Start(), Beam: segmentBeam, Step: func(state State, word Word) (float64, State, error) {
		p, next, err := m.step(state, word)
		return p.Prob, next, err
	}}
	if m.unlimited {
		search.Beam = unlimitedSegmentBeam
	}
	if m.Vocabulary().Rules().Tokens == text.Chars {
		tokens, err = m.insertSpaces(ctx, search, tokens)
	} else {
		tokens, err = m.splitWords(ctx, search, tokens)
	}
	if err != nil {
		return Sentence{}, err
	}
	words, err := m.IDs(tokens...)
	if err != nil {
		return Sentence{}, err
	}
	return m.sentence(ctx, tokens, slices.Concat([]Word{Begin}, words, []Word{End}))
}

// chunks is Tokens, but for runs without a space that may be too long for a token.
func (m *Model) chunks(s string) (chunks []string, _ error) {
	rules, isSpace := m.Vocabulary().Rules(), unicode.IsSpace
	if rules.Tokens == text.Chars || !utf8.ValidString(s) || strings.Contains(s, "\x00") {
		return rules.Split(s)
	} else if rules.Tokens == text.Exact {
		isSpace = isASCIISpace
	}
	for run := range strings.FieldsFuncSeq(s, isSpace) {
		tokens, err := rules.Split(run)
		if err != nil { // its length is the one fault left
			tokens = []string{rules.Normalize(run)}
		}
		chunks = append(chunks, tokens...)
	}
	return chunks, nil
}

func (m *Model) insertSpaces(ctx context.Context, search segment.Model[State], chars []string) (tokens []string, _ error) {
	space, err := m.Tokens(" ", false)
	if err != nil {
		return nil, err
	}
	spaceID, err := m.Vocabulary().ID(space[0])
	if err != nil {
		return nil, err
	}
	ids, err := m.IDs(chars...)
	if err != nil {
		return nil, err
	}
	cuts, err := segment.Characters(ctx, search, ids, spaceID)
	from := 0
	for _, at := range cuts {
		tokens, from = append(append(tokens, chars[from:at]...), space...), at
	}
	return append(tokens, chars[from:]...), err
}

// newDictionary loads the vocabulary; a corpus's, once for each snapshot.
func (m *Model) newDictionary() (*segment.Dictionary, error) {
	if err := m.affordWords(); err != nil {
		return nil, err
	}
	load := func() (*segment.Dictionary, error) { return segment.NewDictionary(m.Vocabulary()) }
	if c, ok := m.Vocabulary().(*store.Corpus); ok {
		return store.Memo(c, (*segment.Dictionary)(nil), load)
	}
	return load()
}

func (m *Model) splitWords(ctx context.Context, search segment.Model[State], chunks []string) (tokens []string, _ error) {
	dictionary, err := m.dictionary()
	if err != nil {
		return nil, err
	}
	cuts, err := segment.Words(ctx, search, dictionary, chunks)
	joined := strings.Join(chunks, "")
	cuts = append(cuts, len(joined))
	for i := 1; i < len(cuts); i++ {
		tokens = append(tokens, joined[cuts[i-1]:cuts[i]])
	}
	return tokens, err
}
