package text

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/gramdb/gramdb/trie"
)

// A scanner turns text into sentences of numbered tokens.
//
// It finds fields, the runs between ASCII white space, 64 bytes at a time.
// Everything costly (validation, normalisation, case, segmentation) depends on
// the field alone, so it is done when a block first meets the field and is then
// remembered. Under Spaces and Exact nearly every field is its own token, and
// the block's lexicon is all the memory needed.
type scanner struct {
	rules   Rules
	literal bool
	direct  bool // a field that is in words is that word

	words  *Lexicon
	tokens []trie.Word
	open   bool // a sentence has begun and not ended
	space  bool // under Chars, white space has followed the last token
	bad    bool // some field was invalid, and the tokens are of no use

	// Field id of fields means meanings[bounds[id-1]:bounds[id]], in which
	// None stands for white space.
	fields   *Lexicon
	bounds   []int
	meanings []trie.Word

	padded, paragraph []byte
}

// stride is how many bytes are searched at once. Text needs that much spare
// capacity, or it is copied.
const stride = 64

// reset prepares for a block of about size bytes.
func (s *scanner) reset(rules Rules, literal bool, size int) {
	if s.words == nil {
		s.words, s.fields = NewLexicon(), NewLexicon()
	}
	s.rules, s.literal = rules, literal
	s.direct = !rules.segments() && !rules.Lowercase
	// Growing by steps would touch several times the memory.
	s.tokens = slices.Grow(s.tokens[:0], size/4)
	s.words.reserve(size / 16)
	s.words.reset(size)
	s.fields.empty(size)
	s.tokens, s.open, s.space, s.bad = s.tokens[:0], false, false, false
	s.bounds, s.meanings = append(s.bounds[:0], 0), s.meanings[:0]
}

// text scans lines or prose, as the rules say, and leaves the last sentence open.
func (s *scanner) text(data []byte) {
	if s.rules.Prose {
		s.prose(data)
	} else {
		s.lines(data)
	}
}

// lines scans text in which each line ending ends a sentence.
func (s *scanner) lines(data []byte) {
	if cap(data)-len(data) < stride {
		s.padded = slices.Grow(append(s.padded[:0], data...), stride)
		data = s.padded
	}
	size, start := len(data), 0
	data = data[:size+stride]
	for base := 0; base < size; base += stride {
		found := controlsAndSpaces((*[stride]byte)(data[base:]))
		if size-base < stride {
			found &= 1<<(size-base) - 1
		}
		for ; found != 0; found &= found - 1 {
			end := base + bits.TrailingZeros64(found)
			c := data[end]
			if c != ' ' && (c < '\t' || c > '\r') {
				continue
			}
			if n := end - start; n > 0 {
				head := binary.LittleEndian.Uint64(data[start:]) & headMasks[min(n, headSize)]
				// The commonest case by far: a short word, seen before, in its home slot.
				home := &s.words.slots[s.words.mix(head)&uint64(len(s.words.slots)-1)]
				if home.head == head && int(home.size) == n && n <= headSize && home.id >= trie.FirstWord && s.direct && s.open {
					s.tokens = append(s.tokens, home.id)
				} else {
					s.field(data[start:end], head)
				}
			}
			start = end + 1
			s.space = true
			if c == '\n' || c == '\r' {
				s.end()
			}
		}
	}
	if start < size {
		s.field(data[start:size], headOf(data[start:size]))
	}
}

var headMasks = [headSize + 1]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// controlsAndSpaces returns a bit for each byte that is at most ' '.
func controlsAndSpaces(data *[stride]byte) (found uint64) {
	const ones, tops, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	for i := 0; i < stride; i += 8 {
		x := binary.LittleEndian.Uint64(data[i:])
		low := ^((x | tops) - (' '+1)*ones | x) & tops
		found = found>>8 | low*gather&(0xFF<<56)
	}
	return found
}

// field adds the tokens of a field.
func (s *scanner) field(field []byte, head uint64) {
	if s.direct {
		slot := s.words.probe(field, head)
		if slot.id >= trie.FirstWord {
			s.add(slot.id)
			return
		}
		if slot.id == trie.None && s.isToken(field) {
			s.add(s.words.insert(slot, field, head))
			return
		}
	}
	slot := s.fields.probe(field, head)
	id := slot.id
	if id == trie.None {
		id = s.fields.insert(slot, field, head)
		s.learn(string(field))
	}
	for _, word := range s.meanings[s.bounds[id-1]:s.bounds[id]] {
		switch word {
		case trie.None:
			s.space = true
		case trie.Begin, trie.End:
			s.end()
		default:
			if s.space && s.open && s.rules.Tokens == Chars {
				s.add(s.words.Intern([]byte(spaceToken)))
			}
			s.add(word)
			s.space = false
		}
	}
}

// isToken reports whether Spaces or Exact would certainly leave field as it is.
func (s *scanner) isToken(field []byte) bool {
	// Below the combining marks every character is in NFC, whatever stands beside it.
	const firstMark = 0x300
	composed := true
	for i := 0; i < len(field); {
		if field[i]-1 < utf8.RuneSelf-1 {
			i++
			continue
		}
		c, size := utf8.DecodeRune(field[i:])
		if size == 1 || s.rules.isSpace(c) {
			return false
		}
		composed = composed && c < firstMark
		i += size
	}
	return len(field) <= maxToken && (composed || s.rules.Tokens == Exact || norm.NFC.QuickSpan(field) == len(field))
}

// learn records the meaning of the newest field.
func (s *scanner) learn(field string) {
	err := s.rules.split(field, s.literal, func(token string) {
		s.meanings = append(s.meanings, s.words.Intern([]byte(token)))
	})
	s.bad = s.bad || err != nil
	s.bounds = append(s.bounds, len(s.meanings))
}

// add appends a token, beginning a sentence if none is open.
func (s *scanner) add(word trie.Word) {
	if !s.open {
		s.tokens, s.open = append(s.tokens, trie.Begin), true
	}
	s.tokens = append(s.tokens, word)
}

// end ends the open sentence, if any.
func (s *scanner) end() {
	if s.open {
		s.tokens, s.open = append(s.tokens, trie.End), false
	}
}
