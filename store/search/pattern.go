package search

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gramdb/gramdb/store/text"
)

// Limits on a pattern's bytes, and on one word once its brackets are multiplied out.
const (
	maxPattern      = 64 << 10
	maxAlternatives = 10_000
	maxExpansion    = 1 << 20
)

// A glob is the literal pieces around a word's stars: one piece if it has none.
type glob []string

func (g glob) isAny() bool { return len(g) > 1 && strings.Join(g, "") == "" }

// matches is for a glob that has a star.
func (g glob) matches(word []byte) bool {
	first, last := g[0], g[len(g)-1]
	end := len(word) - len(last)
	if end < len(first) || string(word[end:]) != last || string(word[:len(first)]) != first {
		return false
	}
	word = word[len(first):end]
	for _, piece := range g[1 : len(g)-1] {
		var found bool
		if _, word, found = bytes.Cut(word, []byte(piece)); !found {
			return false
		}
	}
	return true
}

// then returns the glob for g directly followed by next.
func (g glob) then(next glob) glob {
	return slices.Concat(g[:len(g)-1], glob{g[len(g)-1] + next[0]}, next[1:])
}

// A term is what one token may be.
type term []glob

func (t term) size() (n int) {
	for _, g := range t {
		for _, piece := range g {
			n += len(piece) + 1
		}
	}
	return n
}

type parser struct {
	rest  string
	rules text.Rules
	chars bool
	err   error
}

// parse returns a term for each token of a pattern, normalised by the rules.
func parse(pattern string, rules text.Rules) (terms []term, _ error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is over %d KiB; split it into several", maxPattern>>10)
	}
	if !utf8.ValidString(pattern) || strings.Contains(pattern, "\x00") {
		return nil, errors.New("the pattern holds invalid UTF-8 or a NUL byte")
	}
	p := &parser{rest: pattern, rules: rules, chars: rules.Tokens == text.Chars}
	for p.skipSpace(); p.rest != "" && p.err == nil; p.skipSpace() {
		terms = append(terms, p.tokenise(p.word())...)
	}
	if len(terms) == 0 {
		p.fail("the pattern is empty; write words, with * for any word")
	}
	return terms, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

// separates reports whether c stands between words. Among characters none does.
func (p *parser) separates(c rune) bool {
	return !p.chars && unicode.IsSpace(c) && (c < utf8.RuneSelf || p.rules.Tokens != text.Exact)
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeftFunc(p.rest, p.separates) }

func (p *parser) atSpace() bool {
	c, _ := utf8.DecodeRuneInString(p.rest)
	return p.separates(c)
}

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// word reads up to a space, or among characters one star, bracket or literal.
func (p *parser) word() term {
	word, work := term{{""}}, 0
	for p.rest != "" && !p.atSpace() && p.err == nil {
		var part term
		switch {
		case p.accept("["):
			part = p.alternatives()
		case p.accept("*"):
			part = term{{"", ""}}
		case p.rest[0] == '|' || p.rest[0] == ']':
			p.fail(`the pattern has %[1]c outside brackets; write alternatives as [a|b], or \%[1]c for the character`, p.rest[0])
		default:
			part = term{{p.literal()}}
		}
		if p.chars {
			return part
		}
		if work += word.size()*len(part) + part.size()*len(word); work > maxExpansion || len(word)*len(part) > maxAlternatives {
			p.fail("a word of the pattern has over %d alternatives, or they come to over %d MiB; split it into several patterns", maxAlternatives, maxExpansion>>20)
			return nil
		}
		var longer term
		for _, g := range word {
			for _, next := range part {
				longer = append(longer, g.then(next))
			}
		}
		word = longer
	}
	return word
}

// alternatives reads what follows an opening bracket.
func (p *parser) alternatives() (t term) {
	for p.err == nil {
		p.skipSpace()
		g := glob{p.literal()}
		for p.accept("*") {
			g = append(g, p.literal())
		}
		t = append(t, g)
		switch p.skipSpace(); {
		case p.accept("]"):
			return t
		case p.accept("|"):
		case !strings.Contains(p.rest, "]"):
			p.fail(`the pattern has a [ that is never closed; add ], or write \[ for the character`)
		case p.rest[0] == '[':
			p.fail(`brackets in a pattern do not nest; write \[ for the character`)
		default:
			p.fail("each alternative in a pattern must be one word; use a pattern for each phrase")
		}
	}
	return t
}

func (p *parser) literal() string {
	var s strings.Builder
	for p.rest != "" && !p.atSpace() && !strings.Contains("*[|]", p.rest[:1]) {
		if p.accept(`\`) && p.rest == "" {
			p.fail(`the pattern ends in \; write \\ for the character`)
		}
		_, n := utf8.DecodeRuneInString(p.rest)
		s.WriteString(p.rest[:n])
		p.rest = p.rest[n:]
	}
	return s.String()
}

// tokenise spells a word as the corpus does. Plain text may be several tokens.
func (p *parser) tokenise(word term) (terms []term) {
	for _, g := range word {
		if len(g) > 1 {
			for i, piece := range g {
				g[i] = p.rules.NormalizePart(piece, i == 0, i == len(g)-1)
			}
			continue
		}
		tokens, err := p.rules.Split(g[0])
		switch {
		case err != nil:
			p.fail("%w", err)
		case len(tokens) == 1:
			g[0] = tokens[0]
		case len(word) == 1 && len(tokens) > 1:
			for _, token := range tokens {
				terms = append(terms, term{{token}})
			}
			return terms
		default:
			p.fail("each alternative in a pattern must be one token, but %q is %d: %q", g[0], len(tokens), tokens)
		}
	}
	return []term{word}
}
