package syntax

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readSize   = 4 << 10
	windowSize = 16 << 10 // consumed text is dropped past this; a node keeps its window alive
)

// A Reader yields the statements of a script in constant memory. It honours a byte-order mark
// (UTF-8 or UTF-16), and takes LF, CRLF and CR as line ends, inside strings too.
type Reader struct {
	in      io.Reader // nil once src holds the end of the script
	chunk   []byte
	afterCR bool
	window  strings.Builder // only appended to or replaced, so earlier sources stay valid
	src     *source
	err     error
	shapes  shapes

	// The search for the end of a statement, which resumes when more text arrives.
	start, at int
	begun     bool // text[start:at] holds more than blanks and comments
	closer    byte // what ends the string or comment that at is in, or 0
	braces    int
}

// NewReader reads a script from in. Errors call it file, which may be empty.
func NewReader(file string, in io.Reader) *Reader {
	return &Reader{
		in:    transform.NewReader(in, unicode.BOMOverride(transform.Nop)),
		chunk: make([]byte, readSize),
		src:   newSource(file, ""),
	}
}

// Next returns the next statement as soon as its ";" or closing "}" has arrived, and io.EOF after
// the last. Any other error is an *Error or the underlying reader's. Errors are final.
// The tree is valid until the next call.
func (r *Reader) Next() (Statement, error) { return r.next(r.shapes.parse) }

func (r *Reader) next(parse func(src *source, start, end int) (Statement, error)) (Statement, error) {
	for r.err == nil {
		ended := r.advance()
		switch {
		case r.at-r.start > MaxBytes:
			r.err = tooLong(Pos{r.src, r.start, r.start})
		case ended || r.in == nil && r.begun:
			var s Statement
			s, r.err = parse(r.src, r.start, r.at)
			r.start, r.begun, r.braces = r.at, false, 0
			if s != nil {
				return s, nil
			}
		case r.in == nil:
			r.err = io.EOF
		default:
			r.err = r.fill()
		}
	}
	return nil, r.err
}

func tooLong(pos Pos) *Error {
	return pos.Errorf("this statement is longer than %d bytes", MaxBytes).
		WithHint("look for a missing quote, ; or }, or pass long text as a FILE or a $parameter")
}

// advance moves r.at to the end of the statement and reports true, or as far as the text allows.
// A doubled quote needs no care: it closes one string and opens another.
func (r *Reader) advance() bool {
	for text := r.src.text; r.at < len(text); {
		c := text[r.at]
		switch {
		case r.closer != 0:
			if i := strings.IndexByte(text[r.at:], r.closer); i >= 0 {
				r.at, r.closer = r.at+i+1, 0
			} else {
				r.at = len(text)
			}
		case c == '-' && r.at+1 == len(text) && r.in != nil:
			return false // it may yet begin a comment
		case strings.HasPrefix(text[r.at:], "--"):
			r.closer = '\n'
		case c == ' ' || c == '\n' || c == '\t':
			r.at++
		default:
			r.at++
			r.begun = true
			switch c {
			case '"', '\'':
				r.closer = c
			case '{':
				r.braces++
			case '}':
				r.braces--
			}
			if (c == ';' || c == '}') && r.braces <= 0 {
				return true
			}
		}
		if !r.begun {
			r.start = r.at
		}
	}
	return false
}

// fill reads once, and makes r.src a window that includes the new text.
func (r *Reader) fill() error {
	n, err := r.in.Read(r.chunk)
	if err == io.EOF {
		r.in = nil
	} else if err != nil {
		return err
	}
	if n == 0 {
		return nil
	}
	fresh := string(r.chunk[:n])
	if r.afterCR {
		fresh = strings.TrimPrefix(fresh, "\n")
	}
	r.afterCR = r.chunk[n-1] == '\r'

	src := *r.src
	if r.start > windowSize {
		drop := r.start - excerptWidth - 2*utf8.UTFMax // keep what an excerpt would show
		for limit := drop + utf8.UTFMax; drop < limit && !utf8.RuneStart(src.text[drop]); {
			drop++
		}
		src.line, src.column = src.locate(drop)
		r.window.Reset()
		r.window.WriteString(src.text[drop:])
		r.start, r.at = r.start-drop, r.at-drop
	}
	r.window.WriteString(normalizeLineEnds(fresh))
	src.text = r.window.String()
	r.src = &src
	return nil
}

// Parse returns all the statements of text, or the first *Error.
func Parse(file, text string) ([]Statement, error) {
	r := Reader{src: newSource(file, text)}
	return r.rest()
}

func (r *Reader) rest() (all []Statement, _ error) {
	for {
		s, err := r.next(func(src *source, start, end int) (Statement, error) { return parseStatement(src, start, end, nil) })
		if err == io.EOF {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
}

// Incomplete reports whether a shell should read another line before it runs text: that is,
// whether the last statement still lacks its ";" or "}". HELP needs no ";", and text with a stray
// character or past a limit is complete, since nothing could mend it.
func Incomplete(text string) bool {
	r := Reader{src: newSource("", text)}
	for r.advance() {
		r.start, r.begun, r.braces = r.at, false, 0
	}
	if r.at-r.start > MaxBytes {
		return false
	}
	s := scanner{src: r.src, at: r.start, end: r.at}
	t, err := s.Next()
	if err == nil && (t.EOF() || is(&t, "HELP")) {
		return false
	}
	for err == nil && !t.EOF() {
		t, err = s.Next()
	}
	var fault *Error
	return !errors.As(err, &fault) || fault.unclosed
}
