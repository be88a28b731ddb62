package text

import (
	"bytes"
	"io"
	"unicode"
	"unicode/utf8"
)

// A chunk is a part of a source that can be tokenised without the others.
type chunk struct {
	data      []byte
	header    []byte // of a table, in its first chunk
	line      int    // the number of its first line
	continued bool   // it begins inside a sentence, just after a token
	continues bool   // the next chunk does
	idle      bool
	final     bool // of its source
}

// A cutter divides one source into chunks.
type cutter struct {
	*layout
	in      input
	size    int // of a full chunk
	longest int // of what must be held whole

	rest      []byte // read, but not yet in a chunk
	header    []byte // of a table, until it is in a chunk
	line      int
	continued bool
	answered  bool // the consumer has been told that the input is idle
	sawLF     bool
	afterCR   bool // the last chunk ended with a CR whose LF may yet come
	done      bool
}

// next overwrites ch with the next chunk, and sets done if it is the last.
func (c *cutter) next(ch *chunk) error {
	buf := append(ch.data[:0], c.rest...)
	for want := c.size; ; {
		var idle bool
		var err error
		buf, idle, err = c.in.fill(buf, want, c.answered)
		if c.done = err == io.EOF; err != nil && !c.done {
			return err
		}
		if c.afterCR && len(buf) > 0 {
			buf, c.afterCR = bytes.TrimPrefix(buf, []byte("\n")), false
		}
		c.sawLF = c.sawLF || bytes.IndexByte(buf, '\n') >= 0

		ready := buf
		if !c.done && (c.sawLF || !idle) {
			ready = bytes.TrimSuffix(buf, []byte("\r"))
		}
		if c.isTable() && c.columns == nil {
			size, err := c.readHeader(ready, c.done)
			if err != nil {
				return err
			}
			if size > 0 {
				c.header, c.line = bytes.Clone(buf[:size]), c.line+countLines(buf[:size])
				c.afterCR = size == len(buf) && buf[size-1] == '\r'
			}
			buf, ready = buf[size:], ready[size:]
		}
		n, inside := c.boundary(ready, idle)
		if n > 0 || c.done || idle && !c.answered {
			*ch = chunk{data: buf[:n], header: c.header, line: c.line, continued: c.continued, idle: idle, final: c.done}
			if n > 0 {
				c.continued, c.afterCR = inside, n == len(buf) && buf[n-1] == '\r'
			}
			ch.continues = c.continued
			c.rest = append(c.rest[:0], buf[n:]...)
			c.line += countLines(ch.data)
			c.answered, c.header = idle, nil
			return nil
		}
		if len(buf) >= c.longest {
			return c.errorAt(c.line, &TooLongError{Limit: c.longest})
		}
		if len(buf) >= want {
			want = min(2*len(buf), c.longest)
		}
	}
}

// boundary returns the length of the chunk at the start of data, or 0 if more
// must be read, and whether it ends inside a sentence.
func (c *cutter) boundary(data []byte, idle bool) (n int, inside bool) {
	switch {
	case c.done:
		return len(data), false
	case c.isTable():
		n = c.wholeRows(data)
	case c.format == formatCoNLLU, c.format == formatText && c.rules.Prose && !c.records:
		n = wholeParagraphs(data)
		if _, first := firstLine(data); c.continued && n == first {
			n = 0 // the end of a line that was cut is not a blank line
		}
	default:
		n = wholeLines(data)
	}
	if n > 0 || idle || c.format != formatText {
		return n, false
	}
	if !c.source.SkipBadLines {
		n = c.rules.lastSafeCut(data)
		return n, n > 0
	}
	// Only a line that is known to be good may be handed over in parts.
	for end := wholeLines(data); end > 0; {
		line, start := lastLine(data[:end])
		if n = c.rules.lastSafeCut(data[start : start+len(line)+1]); n > 0 && c.check(line) == nil {
			return start + n, true
		}
		end = start
	}
	return 0, false
}

// lastSafeCut returns the last offset in data, or 0, that follows a token inside
// a sentence and at which cutting changes no token and no sentence break. The
// thread that takes the next chunk then knows all it needs of this one.
func (r Rules) lastSafeCut(data []byte) int {
	var next rune
	spaced := false
	for end := len(data); end > 0; {
		prev, size := utf8.DecodeLastRune(data[:end])
		switch {
		case r.isSpace(prev):
			spaced = true
		case r.isSpace(next) && r.Prose:
			if isLetter(prev) {
				return end
			}
		case r.isSpace(next):
			if prev != '>' || end < 2 || unicode.ToLower(rune(data[end-2])) != 's' { // not a boundary marker
				return end
			}
		case r.segments():
			if r.standsAlone(prev) && r.standsAlone(next) && !bytes.Contains(data[max(0, end-4):end], []byte("<")) {
				return end
			}
		case !spaced && !r.Prose && len(data)-end > 8*maxToken:
			// The token is too long however it is normalised: let that be reported.
			for end = len(data) - 1; end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]); {
				end--
			}
			return end
		}
		next, end = prev, end-size
	}
	return 0
}

// standsAlone reports whether c is among the common letters of which two in a
// row are always two tokens, under Words or Chars.
func (r Rules) standsAlone(c rune) bool {
	const firstHan, lastHan, firstHiragana, lastHiragana = 0x4E00, 0x9FA5, 0x3041, 0x3096
	return firstHan <= c && c <= lastHan || firstHiragana <= c && c <= lastHiragana ||
		r.Tokens == Chars && c < utf8.RuneSelf && unicode.IsLetter(c)
}
