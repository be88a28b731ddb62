package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// A Tokenizer names a way to cut text into tokens.
type Tokenizer string

const (
	Spaces Tokenizer = "spaces" // split on Unicode white space, normalised to NFC
	Words  Tokenizer = "words"  // UAX 29 words and punctuation, in NFC and with straight quotes
	Chars  Tokenizer = "chars"  // grapheme clusters in NFC; a run of white space is ▁
	Exact  Tokenizer = "exact"  // split on ASCII white space, bytes kept
)

// The spellings of trie.Begin, trie.End and trie.Unknown.
const (
	BeginMarker   = "<s>"
	EndMarker     = "</s>"
	UnknownMarker = "<unk>"
)

var markers = [...]string{BeginMarker, EndMarker, UnknownMarker}

const (
	spaceToken = "▁"      // white space under Chars
	maxToken   = 64 << 10 // bytes
)

var (
	errUTF8      = errors.New("invalid UTF-8")
	errNUL       = errors.New("a NUL byte")
	errLongToken = errors.New("a token over 64 KiB")
)

// Rules say how text becomes tokens. They are stored with a corpus.
type Rules struct {
	Tokens    Tokenizer `json:"tokens"` // if empty, Spaces, or Words with Prose
	Lowercase bool      `json:"lowercase,omitempty"`
	Prose     bool      `json:"prose,omitempty"` // find sentences by UAX 29, not one a line
}

// Resolve fills in the default tokeniser, and rejects an unknown one.
func (r Rules) Resolve() (Rules, error) {
	switch r.Tokens = r.tokenizer(); r.Tokens {
	case Spaces, Words, Chars, Exact:
		return r, nil
	}
	return r, fmt.Errorf("unknown tokeniser %q: use spaces, words, chars or exact", r.Tokens)
}

func (r Rules) tokenizer() Tokenizer {
	switch {
	case r.Tokens != "":
		return r.Tokens
	case r.Prose:
		return Words
	}
	return Spaces
}

// Compatible reports whether counts made under r and o can be mixed, merged or
// compared. Spaces and Exact go together; no other difference does.
func (r Rules) Compatible(o Rules) bool {
	r.Tokens, o.Tokens = r.tokenizer(), o.tokenizer()
	if !r.segments() && !o.segments() {
		o.Tokens = r.Tokens
	}
	return r == o
}

// Describe gives the rules as CREATE CORPUS takes them.
func (r Rules) Describe() string {
	return fmt.Sprintf("tokens=%q, lowercase=%t, prose=%t", r.tokenizer(), r.Lowercase, r.Prose)
}

// NormalizePart is Normalize for a prefix or a piece of a pattern, of which
// starts and ends say whether it is at that edge of its token. Lower case
// depends on that: Greek has a sigma of its own for the end of a word.
func (r Rules) NormalizePart(s string, starts, ends bool) string {
	if r.Tokens == Chars {
		if s != "" && strings.TrimSpace(s) == "" {
			return spaceToken
		}
		return r.Normalize(s)
	}
	const letter = "ĸ" // lower case, and composes with no accent
	if !starts {
		s = letter + s
	}
	if !ends {
		s += letter
	}
	if s = r.Normalize(s); !starts {
		s = s[len(letter):]
	}
	if !ends {
		s = s[:len(s)-len(letter)]
	}
	return s
}

// Normalize spells s as a token is spelled.
func (r Rules) Normalize(s string) string {
	if isASCII(s) {
		if r.Lowercase {
			return strings.ToLower(s)
		}
		return s
	}
	if r.Lowercase {
		s = cases.Lower(language.Und).String(s)
	}
	switch r.tokenizer() {
	case Exact:
		return s
	case Words:
		s = strings.Map(straighten, s)
	}
	return norm.NFC.String(s)
}

// straighten undoes what a word processor does to apostrophes and quotes.
func straighten(c rune) rune {
	switch c {
	case '‘', '’':
		return '\''
	case '“', '”':
		return '"'
	}
	return c
}

// Split returns the tokens of a phrase as written. It adds no boundaries, and
// keeps markers as tokens. Under Chars, white space at either end is a token
// too, so that "the " can be a context; beside <s> or </s> it is not.
func (r Rules) Split(s string) ([]string, error) {
	r, err := r.Resolve()
	if err != nil {
		return nil, err
	}
	tokens := make([]string, 0, min(len(s), 6))
	space := false
	err = r.split(s, false, func(token string) {
		if token == "" {
			space = len(tokens) == 0 || !isBoundary(tokens[len(tokens)-1])
			return
		}
		if space && !isBoundary(token) {
			tokens = append(tokens, spaceToken)
		}
		tokens, space = append(tokens, token), false
	})
	if err != nil {
		return nil, fmt.Errorf("the phrase holds %w", err)
	}
	if space {
		tokens = append(tokens, spaceToken)
	}
	return tokens, nil
}

// Join turns tokens back into text for display.
func (r Rules) Join(tokens []string) string {
	if r.Tokens == Chars {
		return strings.ReplaceAll(strings.Join(tokens, ""), spaceToken, " ")
	}
	return strings.Join(tokens, " ")
}

// split is the one definition of the tokenisers. It validates s and emits its
// tokens; under Chars it emits "" for each white space character. With literal,
// no token is spelled as a marker. The Rules must be resolved.
func (r Rules) split(s string, literal bool, emit func(token string)) (err error) {
	if strings.IndexByte(s, 0) >= 0 {
		return errNUL
	}
	if !utf8.ValidString(s) {
		return errUTF8
	}
	checked := func(token string) {
		if len(token) > maxToken {
			err = errLongToken
		}
		emit(token)
	}
	start := 0
	for i, c := range s {
		if r.isSpace(c) {
			r.splitField(s[start:i], literal, checked)
			if r.Tokens == Chars {
				emit("")
			}
			start = i + utf8.RuneLen(c)
		}
	}
	r.splitField(s[start:], literal, checked)
	return err
}

// splitField emits the tokens of a run of text without white space.
func (r Rules) splitField(field string, literal bool, emit func(string)) {
	if field == "" {
		return
	}
	field = r.Normalize(field)
	if !r.segments() {
		if literal && markerAt(field) == field {
			field = `\` + field
		}
		emit(field)
		return
	}
	start := 0
	for i := 0; i < len(field) && !literal; i++ {
		if marker := markerAt(field[i:]); marker != "" {
			r.segment(field[start:i], emit)
			emit(marker)
			start = i + len(marker)
		}
	}
	r.segment(field[start:], emit)
}

// segments reports whether the tokeniser cuts where there is no white space.
func (r Rules) segments() bool { return r.Tokens == Words || r.Tokens == Chars }

func (r Rules) segment(s string, emit func(string)) {
	if r.Tokens == Words {
		for it := words.FromString(s); it.Next(); {
			emit(it.Value())
		}
		return
	}
	for it := graphemes.FromString(s); it.Next(); {
		emit(it.Value())
	}
}

func (r Rules) isSpace(c rune) bool {
	if c < utf8.RuneSelf {
		return c == ' ' || '\t' <= c && c <= '\r'
	}
	// Joining files leaves their byte-order marks in the middle of the text.
	return r.Tokens != Exact && (unicode.IsSpace(c) || c == '\uFEFF')
}

// markerAt returns the marker with which s, which is not empty, begins, or "".
func markerAt(s string) string {
	if s[0] == '<' {
		for _, marker := range markers {
			if strings.HasPrefix(s, marker) {
				return marker
			}
		}
	}
	return ""
}

func isBoundary(token string) bool { return token == BeginMarker || token == EndMarker }

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
