package models

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/store/text"
)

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
	var all strings.Builder
	all.Grow(int(ways*(size-choiceCost)) + 1)
	for i := range texts {
		start, rest := all.Len(), i
		for _, slot := range slots {
			all.WriteString(slot[rest%len(slot)])
			rest /= len(slot)
		}
		texts[i] = all.String()[start:]
	}
	return texts, nil
}
