package syntax

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"
)

// A script that a program wrote repeats a few statements with other strings. Strings and spacing
// have no say in how a statement parses, so a Reader keeps the tree of each shape, and fits it to
// the next statement of that shape at a fraction of the cost of parsing.

const maxShapes, maxShapeSize = 64, 256

// shapes are the trees that a Reader may use again.
type shapes struct {
	known  map[string]*shape
	key    []byte        // the tokens of the statement at hand, with " for a string
	tokens []lexer.Token // and as they are
}

// A shape is a tree, with what is needed to move it to another statement.
type shape struct {
	tree     Statement
	literals []*Literal // of its strings, in order
	parsed   []int      // where each token began and ended when the tree was made,
	now      []int      // and where it does in src
	src      *source
}

// parse is parseStatement, but its result is valid only until the next call.
func (all *shapes) parse(src *source, start, end int) (Statement, error) {
	// A shape keeps its window alive, so that must be of the usual size.
	if len(src.text) > 2*windowSize || !all.scan(src, start, end) {
		return parseStatement(src, start, end, nil)
	}
	s := all.known[string(all.key)]
	if s == nil {
		s = &shape{parsed: appendBounds(nil, all.tokens)}
		own := *src
		var err error
		if s.tree, err = parseStatement(&own, start, end, &s.literals); err != nil {
			return nil, err
		}
		own = source{moved: s}
		if all.known == nil || len(all.known) == maxShapes {
			all.known = map[string]*shape{}
		}
		all.known[string(all.key)] = s
	}
	s.src, s.now = src, appendBounds(s.now[:0], all.tokens)
	literals := s.literals
	for _, t := range all.tokens {
		if t.Type == stringToken {
			literals[0].Value, literals = unquote(t.Value), literals[1:]
		}
	}
	return s.tree, nil
}

// scan sets key and tokens, unless the statement is long or has a bad token.
func (all *shapes) scan(src *source, start, end int) bool {
	all.key, all.tokens = all.key[:0], all.tokens[:0]
	for s := (scanner{src: src, at: start, end: end}); len(all.key) <= maxShapeSize; {
		t, err := s.Next()
		if err != nil || t.EOF() {
			return err == nil
		}
		if all.tokens = append(all.tokens, t); t.Type == stringToken {
			t.Value = `"`
		}
		all.key = append(append(all.key, t.Value...), ' ')
	}
	return false
}

func appendBounds(bounds []int, tokens []lexer.Token) []int {
	for _, t := range tokens {
		bounds = append(bounds, t.Pos.Offset, t.Pos.Offset+t.Pos.Column)
	}
	return bounds
}

// current follows a node's position to the statement that its tree now stands for.
func (p Pos) current() Pos {
	if p.src == nil || p.src.moved == nil {
		return p
	}
	// Tokens may touch, so a start is the last bound at its offset, and an end the first.
	s := p.src.moved
	after, _ := slices.BinarySearch(s.parsed, p.start+1)
	end, _ := slices.BinarySearch(s.parsed, p.end)
	return Pos{s.src, s.now[after-1], s.now[end]}
}
