package shell

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// The shell looks at text that need not parse, so it knows only strings and comments.
type kind int

const (
	code kind = iota
	quoted
	comment
)

// pieces cuts source into code, strings and comments. The last piece is what a
// further character would belong to, so it may be empty.
func pieces(source string) iter.Seq2[kind, string] {
	return func(yield func(kind, string) bool) {
		start := 0
		for at := 0; at < len(source); at++ {
			k, closer := quoted, source[at]
			if strings.HasPrefix(source[at:], "--") {
				k, closer = comment, '\n'
			} else if closer != '"' && closer != '\'' {
				continue
			}
			if !yield(code, source[start:at]) {
				return
			}
			length := strings.IndexByte(source[at+1:], closer)
			if length < 0 {
				yield(k, source[at:])
				return
			}
			if start = at + length + 2; !yield(k, source[at:start]) {
				return
			}
			at = start - 1
		}
		yield(code, source[start:])
	}
}

func isNotWord(r rune) bool {
	return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

// oneLine returns source as a line that means the same, or "" if there is none.
func oneLine(source string) string {
	var line strings.Builder
	for k, piece := range pieces(source) {
		if k == quoted && strings.Contains(piece, "\n") {
			return ""
		} else if k == comment {
			piece = " "
		}
		line.WriteString(strings.ReplaceAll(piece, "\n", " "))
	}
	return strings.TrimSpace(line.String())
}

// carriesText reports whether source may add or remove text, which could be a
// secret that the user is trying to erase.
func carriesText(source string) bool {
	for k, piece := range pieces(source) {
		if k == code && slices.ContainsFunc(strings.FieldsFunc(piece, isNotWord), func(word string) bool {
			return strings.EqualFold(word, "ADD") || strings.EqualFold(word, "REMOVE")
		}) {
			return true
		}
	}
	return false
}

// complete offers endings for the word before the cursor, which is counted in runes.
func (s *shell) complete(line string, cursor int) (head string, completions []string, tail string) {
	runes := []rune(line)
	head, tail = string(runes[:cursor]), string(runes[cursor:])
	var last kind
	for k := range pieces(s.pending + head) {
		last = k
	}
	// Pasted scripts have tabs, which must still separate words.
	if last != code || strings.TrimSpace(head) == "" {
		return head, []string{" "}, tail
	}
	start := cursor
	for start > 0 && !isNotWord(runes[start-1]) {
		start--
	}
	defer s.Session.Release()
	return string(runes[:start]), s.Session.Completions(string(runes[start:cursor])), tail
}
