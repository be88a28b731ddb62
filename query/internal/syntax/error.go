package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// source is a window on a script, with every line ending in LF.
type source struct {
	file         string
	text         string
	line, column int    // of text's first byte
	moved        *shape // if set, positions stand for others; see Pos.current
}

func newSource(file, text string) *source {
	return &source{file: file, text: normalizeLineEnds(strings.TrimPrefix(text, "\uFEFF")), line: 1, column: 1}
}

func normalizeLineEnds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func (s *source) locate(offset int) (line, column int) {
	before := s.text[:offset]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		return s.line + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[i+1:])
	}
	return s.line, s.column + utf8.RuneCountInString(before)
}

// Pos is a stretch of source. Once its Reader has moved on, it may be of a later statement.
// The zero Pos makes errors that have no position.
type Pos struct {
	src        *source
	start, end int
}

// Text returns the source as typed, say to head a PRINT column or to quote an ASSERT.
func (p Pos) Text() string {
	if p = p.current(); p.src == nil {
		return ""
	}
	return p.src.text[p.start:p.end]
}

// Errorf returns an error that points at the start of p. It wraps an operand of %w.
func (p Pos) Errorf(format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	e := &Error{Message: cause.Error(), cause: cause}
	if p = p.current(); p.src != nil {
		e.File = p.src.file
		e.Line, e.Column = p.src.locate(p.start)
		e.Excerpt = excerpt(p.src.text, p.start)
	}
	return e
}

// Error is a fault at a place in a script.
type Error struct {
	File         string // may be empty
	Line, Column int    // from 1; a column is a Unicode code point
	Message      string
	Excerpt      string // two lines: the source, shortened if long, and a caret
	Hint         string // a remedy, or ""

	cause    error
	unclosed bool // more input could close the string
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// Suggest sets the hint to "did you mean ...?" if word is near a candidate, and returns e.
func (e *Error) Suggest(word string, candidates []string) *Error {
	if near := Nearest(word, candidates); near != "" {
		e.Hint = "did you mean " + near + "?"
	}
	return e
}

// Error gives "file:line:column: message", then the excerpt and the hint on indented lines.
func (e *Error) Error() string {
	text := e.Message
	if e.Line > 0 {
		text = fmt.Sprintf("%d:%d: %s\n%s", e.Line, e.Column, text, e.Excerpt)
	}
	if e.File != "" {
		text = e.File + ":" + text
	}
	if e.Hint != "" {
		text += "\n" + e.Hint
	}
	return strings.ReplaceAll(text, "\n", "\n  ")
}

func (e *Error) Unwrap() error { return e.cause }

// excerptWidth is how many bytes an excerpt shows on each side of its caret.
const excerptWidth = 100

func excerpt(text string, at int) string {
	before := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	after, _, _ := strings.Cut(text[at:], "\n")
	if len(before) > excerptWidth {
		before = "..." + strings.ToValidUTF8(before[len(before)-excerptWidth:], "")
	}
	before = strings.Map(printable, before)
	indent := 0
	for _, r := range before {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			indent += 2
		} else if !unicode.Is(unicode.Mn, r) {
			indent++
		}
	}
	return before + shorten(after, excerptWidth) + "\n" + strings.Repeat(" ", indent) + "^"
}

func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
		return utf8.RuneError
	}
	return r
}

// shorten makes text fit for one line of a message.
func shorten(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return strings.Map(printable, text)
}

func quote(text string) string { return `"` + shorten(text, 40) + `"` }

// Nearest returns the candidate that word most likely misspells, or "" if none is close.
// It ignores case, allows one edit for every three letters (and at least one), counts swapped
// neighbours as one edit, and prefers the earlier of equally close candidates.
func Nearest(word string, candidates []string) string {
	typed := []rune(strings.ToLower(word))
	best, bound := "", max(1, len(typed)/3)+1
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) >= bound || len(meant) > excerptWidth {
			continue
		}
		if d := editDistance(typed, meant); d < bound && d < len(typed) {
			best, bound = candidate, d
		}
	}
	return best
}

// editDistance is the optimal string alignment distance.
func editDistance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
