package tagging

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/store/text"
)

// A Census counts the tags of tagged text, to find those that are mistakes.
type Census struct {
	numbers map[[2]string]int
	pairs   []pair // in order of first appearance
}

// A pair is two neighbouring tags, with "" beyond a sentence, and where they first met.
type pair struct {
	tags   [2]string
	count  int64
	source string
	line   int
}

// Count adds a sentence, whose last cells are its tags.
func (c *Census) Count(s *conll.Sentence) {
	if c.numbers == nil {
		c.numbers = map[[2]string]int{}
	}
	for i := range s.Len() + 1 {
		tags := [2]string{TagAt(s, i-1), TagAt(s, i)}
		n, ok := c.numbers[tags]
		if !ok {
			n = len(c.pairs)
			c.numbers[tags], c.pairs = n, append(c.pairs, pair{tags, 0, s.Source, s.Lines[min(i, s.Len()-1)]})
		}
		c.pairs[n].count++
	}
}

// TagAt returns a token's last cell, or "" beyond the sentence.
func TagAt(s *conll.Sentence, i int) string {
	if i < 0 || i >= s.Len() {
		return ""
	}
	return s.Token(i)[s.Width-1]
}

// Pairs yields how often each tag followed each, as SchemeOf takes them.
func (c *Census) Pairs(yield func([2]string, int64) bool) {
	for _, p := range c.pairs {
		if !yield(p.tags, p.count) {
			return
		}
	}
}

// Check refuses the first tag that marks no span, if most of the text's tags do
// (by tokens or by different tags), or all those that a model knew before.
func (c *Census) Check(known []string) error {
	counts := map[string]int64{}
	for tags, count := range c.Pairs {
		counts[tags[1]] += count
	}
	delete(counts, "")
	var tokens, kinds int64 // by which span tags outnumber the others
	for tag, count := range counts {
		if _, isPart := parse(tag); isPart {
			tokens, kinds = tokens+count, kinds+1
		} else {
			tokens, kinds = tokens-count, kinds-1
		}
	}
	mostly := (tokens > 0 || kinds > 0) && meansSpans(slices.Collect(maps.Keys(counts)))
	if !mostly && !(MarksSpans(known) && meansSpans(known)) {
		return nil
	}
	for _, p := range c.pairs {
		if _, isPart := parse(p.tags[1]); !isPart {
			return &text.LineError{Name: p.source, Line: p.line,
				Err: fmt.Errorf("%.40q is not a span tag, though most tags are; write the capital letter O, or B-, I-, E- or S- and a type", p.tags[1])}
		}
	}
	return nil
}

// meansSpans reports whether some tags can only be those of spans. A lone letter may be any label.
func meansSpans(tags []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool {
		p, _ := parse(tag)
		return p.open() && (p.kind != "" || p.place == 'I' && slices.Contains(tags, "B"))
	})
}

// NoteSlips gives notice of the tags that break a scheme.
func (c *Census) NoteSlips(scheme Scheme, notice func(string)) {
	var first pair
	var slips int64
	for _, p := range c.pairs {
		next, _ := parse(p.tags[1])
		foreign := (scheme == IOB1 || scheme == IOB2) && (next.place == 'E' || next.place == 'S')
		if foreign || !scheme.Allows(p.tags[0], p.tags[1]) {
			if slips == 0 {
				first = p
			}
			slips += p.count
		}
	}
	if slips > 0 {
		notice(fmt.Sprintf("most spans are tagged as %v; tags that break that scheme: %d, first in %s, line %d", scheme, slips, first.source, first.line))
	}
}
