package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/store/text"
)

// A Choice is one of the texts that a pattern stands for.
type Choice struct {
	Sentence
	Share float64 // of the probability of them all; NaN if that is 0
}

// Choose scores each text that a pattern stands for, and returns them best
// first, with ties in byte order. In the pattern, [a|b c|] are alternatives of
// any length, a word with * in it is each known word that fits, and \ escapes.
// A fragment is scored without <s> and </s>.
func (m *Model) Choose(ctx context.Context, pattern string, fragment bool) ([]Choice, error) {
	defer m.snapshot.Hold().Release()
	e := expansion{vocabulary: m.Vocabulary(), budget: m.snapshot.DB().Options().Memory / 4}
	texts, err := e.expand(pattern)
	if err != nil {
		return nil, err
	}
	totals, at := make([]Total, len(texts)), 0
	opts := ReadOptions{Records: true, NoBegin: fragment, NoEnd: fragment}
	_, err = m.Read(ctx, opts, []text.Source{text.String(strings.Join(texts, "\n"))}, func(blocks []*Scored) error {
		for _, b := range blocks {
			from := 0
			for _, record := range b.Records {
				totals[at].Add(b.Total(from, record.End))
				if from = record.End; !record.Continues {
					at++
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	choices := make([]Choice, len(texts))
	for i, t := range totals {
		choices[i].Sentence = Sentence{texts[i], t.Log10}
	}
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.Log10, a.Log10) })
	sum := 0.0
	for i, c := range choices {
		choices[i].Share = math.Pow(10, c.Log10-choices[0].Log10)
		sum += choices[i].Share
	}
	for i := range choices {
		choices[i].Share /= sum
	}
	return choices, nil
}

const (
	star       = "\x00" // stands for a wildcard once escapes are gone; no text holds it
	choiceCost = 128    // bytes for each text, besides its own
)

// An expansion multiplies out a pattern, within a budget of bytes.
type expansion struct {
	vocabulary Vocabulary
	budget     int64
}

// expand returns the distinct texts that are not blank, in byte order.
func (e *expansion) expand(pattern string) (texts []string, _ error) {
	slots, err := alternatives(pattern)
	if err != nil {
		return nil, err
	}
	globs, err := e.multiply(slots)
	if err != nil {
		return nil, err
	}
	for _, glob := range globs {
		if slots, err = e.fill(strings.Join(strings.FieldsFunc(glob, isASCIISpace), " ")); err != nil {
			return nil, err
		}
		more, err := e.multiply(slots)
		if err != nil {
			return nil, err
		}
		texts = append(texts, more...)
	}
	texts = slices.DeleteFunc(texts, func(s string) bool { return strings.TrimSpace(s) == "" })
	if len(texts) == 0 && !strings.Contains(pattern, "*") {
		return nil, errors.New(`the pattern is empty; write alternatives as in "over [there|their] now"`)
	}
	slices.Sort(texts)
	return slices.Compact(texts), nil
}

func isASCIISpace(c rune) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// alternatives cuts a pattern into slots, each with the strings that may fill it.
func alternatives(pattern string) (slots [][]string, _ error) {
	var piece strings.Builder
	var slot []string
	open := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == 0:
			return nil, errors.New("the pattern holds a NUL byte")
		case c == '*':
			piece.WriteString(star)
		case c == '[' && !open, open && (c == '|' || c == ']'):
			slot = append(slot, piece.String())
			if piece.Reset(); c != '|' {
				slots, slot, open = append(slots, slot), nil, !open
			}
		case c == '[' || c == '|' || c == ']':
			return nil, fmt.Errorf(`the pattern has a stray %[1]c; write alternatives as [a|b], without nesting, or \%[1]c for the character`, c)
		case c == '\\':
			if i++; i == len(pattern) || pattern[i] == 0 {
				return nil, errors.New(`the pattern has nothing after \; write \\ for the character`)
			}
			fallthrough
		default:
			piece.WriteByte(pattern[i])
		}
	}
	if open {
		return nil, errors.New(`a [ in the pattern is never closed; add ], or write \[ for the character`)
	}
	return append(slots, []string{piece.String()}), nil
}

// fill makes a slot of each word, with the known words for one that has a star.
func (e *expansion) fill(glob string) (slots [][]string, _ error) {
	rules, gap := e.vocabulary.Rules(), " "
	if rules.Tokens == text.Chars {
		glob, gap = strings.ReplaceAll(glob, star, "\n"+star+"\n"), "\n"
	}
	for i, word := range strings.Split(glob, gap) {
		if i > 0 && gap == " " {
			slots = append(slots, []string{gap})
		}
		slot := []string{word}
		if pieces := strings.Split(word, star); len(pieces) > 1 {
			prefix := rules.NormalizePart(pieces[0], true, false)
			for j, piece := range pieces {
				pieces[j] = regexp.QuoteMeta(rules.NormalizePart(piece, j == 0, j == len(pieces)-1))
			}
			fits, err := regexp.Compile("^" + strings.Join(pieces, ".*") + "$")
			if err != nil {
				return nil, fmt.Errorf("the pattern cannot be used: %w", err)
			}
			slot = nil
			if err := e.vocabulary.EachWord(prefix, func(known []byte, _ Word) bool {
				if word == star || fits.Match(known) {
					slot, e.budget = append(slot, rules.Join([]string{string(known)})), e.budget-int64(len(known)+16)
				}
				return e.budget >= 0
			}); err != nil || e.budget < 0 {
				return nil, cmp.Or(err, errManyChoices)
			}
		}
		slots = append(slots, slot)
	}
	return slots, nil
}

var errManyChoices = errors.New("the pattern stands for more texts than the memory budget holds; give it fewer alternatives or wildcards")

// multiply returns every way to fill the slots.
func (e *expansion) multiply(slots [][]string) ([]string, error) {
	ways, size := 1.0, float64(choiceCost)
	for _, slot := range slots {
		if len(slot) == 0 {
			return nil, nil
		}
		ways *= float64(len(slot))
		for _, s := range slot {
			size += float64(len(s)) / float64(len(slot))
		}
	}
	if ways*size > float64(e.budget) {
		return nil, errManyChoices
	}
	e.budget -= int64(ways * size)
	texts := make([]string, int(ways))
	var buf []byte
	for i := range texts {
		rest := i
		for _, slot := range slots {
			buf, rest = append(buf, slot[rest%len(slot)]...), rest/len(slot)
		}
		texts[i], buf = string(buf), buf[:0]
	}
	return texts, nil
}
