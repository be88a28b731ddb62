package syntax

import (
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
	"golang.org/x/text/unicode/norm"
)

// A string token keeps its quotes, and a parameter its $, so neither can match a keyword.
const (
	identToken lexer.TokenType = iota + 1
	stringToken
	numberToken
	paramToken
	punctToken
)

// definition describes the scanner to participle.
type definition struct{}

func (definition) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Ident": identToken, "String": stringToken,
		"Number": numberToken, "Param": paramToken, "Punct": punctToken,
	}
}

func (definition) Lex(file string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	src := newSource(file, string(text))
	return &scanner{src: src, end: len(src.text)}, err
}

// scanner yields the tokens of src.text[at:end]. Of a token's position it sets Offset, and Column
// to the length in bytes: lines and columns are worked out only when there is an error.
type scanner struct {
	src     *source
	at, end int
	depth   int
}

func (s *scanner) Next() (lexer.Token, error) {
	lastEnd := s.at
	s.skipBlanks()
	if s.at == s.end {
		return lexer.EOFToken(lexer.Position{Offset: lastEnd}), nil
	}
	typ, n, err := s.measure(s.src.text[s.at:s.end])
	if err != nil {
		return lexer.Token{}, err
	}
	value := s.src.text[s.at : s.at+n]
	if typ == identToken || typ == paramToken {
		value = norm.NFC.String(value)
	}
	t := lexer.Token{Type: typ, Value: value, Pos: lexer.Position{Offset: s.at, Column: n}}
	s.at += n
	return t, nil
}

func (s *scanner) skipBlanks() {
	for s.at < s.end {
		rest := s.src.text[s.at:s.end]
		switch r, n := utf8.DecodeRuneInString(rest); {
		case unicode.IsSpace(r) || r == '\uFEFF':
			s.at += n
		case strings.HasPrefix(rest, "--"):
			comment, _, _ := strings.Cut(rest, "\n")
			s.at += len(comment)
		default:
			return
		}
	}
}

// measure returns the type and length of the token that rest begins with.
func (s *scanner) measure(rest string) (lexer.TokenType, int, *Error) {
	here := Pos{s.src, s.at, s.at}
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case r == '"' || r == '\'':
		n := stringLength(rest)
		if n < 0 {
			err := here.Errorf("this string has no closing quote").WithHint(quoteHint(s.src.text[max(0, s.at-excerptWidth):s.end]))
			err.unclosed = true
			return 0, 0, err
		}
		if !utf8.ValidString(rest[:n]) {
			return 0, 0, here.Errorf("this string is not valid UTF-8").WithHint(encodingHint)
		}
		return stringToken, n, nil
	case r == '_' || unicode.IsLetter(r):
		return identToken, wordLength(rest), nil
	case r == '$':
		n := wordLength(rest[1:])
		if n == 0 {
			return 0, 0, here.Errorf("expected a parameter's name after $")
		}
		return paramToken, 1 + n, nil
	case digits(rest) > 0 || r == '.' && digits(rest[1:]) > 0:
		n := numberLength(rest)
		if extra := wordLength(rest[n:]); extra > 0 {
			return 0, 0, here.Errorf("%s is not a number", quote(rest[:n+extra])).WithHint("put quotes around a name that begins with a digit")
		}
		return numberToken, n, nil
	case r == '(' || r == '[' || r == '{':
		if s.depth++; s.depth > MaxDepth {
			return 0, 0, here.Errorf("brackets are nested more than %d deep", MaxDepth).WithHint("name the inner parts with LET")
		}
		return punctToken, 1, nil
	case r == ')' || r == ']' || r == '}':
		s.depth--
		return punctToken, 1, nil
	}
	switch rest[:min(2, len(rest))] {
	case "<=", ">=", "!=", "<>", "==":
		return punctToken, 2, nil
	case "//", "/*":
	default:
		if strings.IndexByte(";,.=<>+-*/", rest[0]) >= 0 {
			return punctToken, 1, nil
		}
	}
	return 0, 0, strayCharacter(here, rest)
}

const encodingHint = "save the script as UTF-8"

func strayCharacter(pos Pos, rest string) *Error {
	r, n := utf8.DecodeRuneInString(rest)
	if r == 0 || r == utf8.RuneError && n == 1 {
		return pos.Errorf("byte 0x%02X is not UTF-8 text", rest[0]).WithHint(encodingHint)
	}
	err := pos.Errorf("unexpected character %q", r)
	switch r {
	case '“', '”', '‘', '’', '„', '«', '»':
		err.Hint = `use straight quotes (" or '), not curly ones`
	case '\\':
		err.Hint = quoteHint(rest[:min(2, len(rest))])
	case '#', '/', '–', '—':
		err.Hint = "a comment begins with --"
	case '`':
		err.Hint = `quote a name with " or '`
	case '&', '|', '!':
		err.Hint = "the logical operators are AND, OR and NOT"
	}
	return err
}

// quoteHint explains the usual ways in which the quotes of text go wrong.
func quoteHint(text string) string {
	switch {
	case strings.Contains(text, `\"`) || strings.Contains(text, `\'`):
		return "a backslash does not escape a quote: double the quote, or put the other kind around the string"
	case strings.ContainsAny(text, "”’"):
		return "a curly quote does not close a string: use a straight one"
	}
	return ""
}

// stringLength measures the string that text begins with, or returns -1 if it never closes.
func stringLength(text string) int {
	for n := 1; ; n++ {
		i := strings.IndexByte(text[n:], text[0])
		if i < 0 {
			return -1
		}
		if n += i + 1; n == len(text) || text[n] != text[0] {
			return n
		}
	}
}

// unquote decodes a string token, whose only escape is a doubled quote.
func unquote(token string) string {
	q, body := token[:1], token[1:len(token)-1]
	if !strings.Contains(body, q) {
		return body
	}
	return strings.ReplaceAll(body, q+q, q)
}

func wordLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)) {
			return i
		}
	}
	return len(text)
}

func numberLength(text string) int {
	n := digits(text)
	if strings.HasPrefix(text[n:], ".") {
		n += 1 + digits(text[n+1:])
	}
	if n+1 < len(text) && (text[n] == 'e' || text[n] == 'E') {
		exponent := n + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if d := digits(text[exponent:]); d > 0 {
			return exponent + d
		}
	}
	return n
}

func digits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}
