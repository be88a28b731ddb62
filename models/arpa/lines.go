package arpa

import (
	"bytes"
	"fmt"
	"io"

	"github.com/gramdb/gramdb/store/text"
)

const (
	longestToken = 64 << 10
	longestLine  = 2 << 20 // above the longest n-gram of the longest tokens
	pieceSize    = 256 << 10
)

// lines reads content a line, or a run of lines, at a time. A lone CR becomes LF,
// and one before LF is left as a blank.
type lines struct {
	name    string
	content io.Reader
	buffer  []byte
	whole   []byte // lines not yet taken, each with its LF
	partial []byte // what follows them
	ended   bool
	taken   int // lines so far
}

func (l *lines) errorf(line int, format string, args ...any) error {
	return &text.LineError{Name: l.name, Line: max(1, line), Err: fmt.Errorf(format, args...)}
}

// fill makes sure of a whole line, or returns io.EOF.
func (l *lines) fill() error {
	for len(l.whole) == 0 {
		if l.ended {
			return io.EOF
		}
		if len(l.partial) > longestLine {
			return l.errorf(l.taken+1, "the line is over %d MiB long; is this an ARPA file?", longestLine>>20)
		}
		data := append(l.buffer[:0], l.partial...)
		if cap(data) < len(data)+pieceSize/2 {
			data = append(make([]byte, 0, len(data)+pieceSize), data...)
		}
		for room := cap(data) - 1; len(data) < room && !l.ended; {
			n, err := l.content.Read(data[len(data):room])
			if data, l.ended = data[:len(data)+n], err == io.EOF; err != nil && !l.ended {
				return err
			}
		}
		// Any other last line without an ending was cut, and is not to be read as whole.
		if l.ended && bytes.HasSuffix(trim(data), []byte(`\end\`)) {
			data = append(data, '\n')
		}
		for rest := data; ; {
			at := bytes.IndexByte(rest, '\r')
			if at < 0 || at+1 == len(rest) {
				break
			}
			if rest[at+1] != '\n' {
				rest[at] = '\n'
			}
			rest = rest[at+1:]
		}
		end := bytes.LastIndexByte(data, '\n') + 1
		l.buffer, l.whole, l.partial = data, data[:end], data[end:]
	}
	return nil
}

func trim(line []byte) []byte { return bytes.Trim(line, " \t\r") }

// next returns the next line that is not blank, trimmed. It is valid until the
// next call.
func (l *lines) next() (line []byte, _ error) {
	for len(line) == 0 {
		if err := l.fill(); err != nil {
			return nil, err
		}
		line, l.whole, _ = bytes.Cut(l.whole, []byte{'\n'})
		line = trim(line)
		l.taken++
	}
	return line, nil
}

// rows returns some lines, up to the next that starts with a backslash: none, if
// that one is next. They are valid until the next call.
func (l *lines) rows() ([]byte, error) {
	if err := l.fill(); err != nil {
		return nil, err
	}
	rows := l.whole
	for at := 0; at < len(rows); {
		skip := bytes.IndexByte(rows[at:], '\\')
		if skip < 0 {
			break
		}
		at += skip
		if before := bytes.TrimRight(rows[:at], " \t"); len(before) == 0 || before[len(before)-1] == '\n' {
			rows = rows[:len(before)]
		}
		at++
	}
	l.whole = l.whole[len(rows):]
	l.taken += bytes.Count(rows, []byte{'\n'})
	return rows, nil
}
