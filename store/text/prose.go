package text

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// prose joins lines into paragraphs and scans those, leaving the last sentence open.
func (s *scanner) prose(data []byte) {
	for continued := s.open; len(data) > 0; continued = false {
		line, size := firstLine(data)
		s.paragraph = append(s.paragraph, line...)
		if isBlank(line) && !continued {
			s.sentences()
			s.end()
		} else if size > len(line) {
			s.paragraph = append(s.paragraph, ' ')
		}
		data = data[size:]
	}
	s.sentences()
}

// sentences scans and empties the paragraph.
func (s *scanner) sentences() {
	text := slices.CompactFunc(s.paragraph, func(a, b byte) bool { return a == ' ' && b == ' ' })
	text = slices.Grow(text, stride)
	s.paragraph = text[:0]
	if s.bad = s.bad || !utf8.Valid(text); s.bad { // a break could fall inside an invalid field
		return
	}
	start := 0
	for base, end := 0, 0; base < len(text); base = end {
		end = base + passage(text[base:])
		for it := sentences.FromBytes(text[base:end]); it.Next(); {
			if it.Start() > 0 {
				s.lines(text[start : base+it.Start()])
				s.end()
				start = base + it.Start()
			}
		}
	}
	s.lines(text[start:])
}

// maxLetterless bounds the bytes without a letter that the sentence splitter sees
// at once. Its time is quadratic in a run of quotes or brackets after a full stop.
const maxLetterless = 1024

// passage returns how much of text, which is valid UTF-8, to split at once.
func passage(text []byte) int {
	for at := 0; len(text)-at > maxLetterless; {
		end := at + maxLetterless
		for !utf8.RuneStart(text[end]) {
			end--
		}
		letter := bytes.LastIndexFunc(text[at:end], isLetter)
		if letter < 0 {
			return end
		}
		_, size := utf8.DecodeRune(text[at+letter:])
		at += letter + size
	}
	return len(text)
}

// isLetter reports whether c is a letter past which no rule for sentences looks.
func isLetter(c rune) bool { return unicode.In(c, unicode.Ll, unicode.Lu, unicode.Lo) }
