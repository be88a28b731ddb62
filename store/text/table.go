package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// CSV and TSV are split here, not by encoding/csv, because rows must be found in
// a buffer that may end anywhere, may end in a lone CR, and keep their bytes.

// A cell is the content of a column in a row, within its quotes if it has any.
type cell struct {
	data   []byte
	quoted bool // its own quotes are still doubled
}

var (
	errQuote     = errors.New("a quoted field is not properly closed: end it with a quote, and double the quotes inside it")
	errOpenQuote = errors.New("no closing quote yet")
)

// splitRow appends the cells of the row with which data begins, and returns its
// size, also if it is bad. The size is 0 if the row needs more data to end, which
// it never does atEnd.
func splitRow(cells []cell, data []byte, delimiter byte, atEnd bool) (_ []cell, size int, err error) {
	line, size := firstLine(data)
	for at, end := 0, len(line); ; at++ {
		n, quoted := 0, false
		if field := data[at:]; bytes.HasPrefix(bytes.TrimLeft(field, " "), []byte(`"`)) {
			var content []byte
			content, n, err = quotedCell(field, delimiter)
			if err == errOpenQuote && !atEnd {
				return cells, 0, nil
			}
			// Many TSV files know nothing of quoting, and have quotes as plain text.
			if quoted = err == nil; quoted {
				cells = append(cells, cell{content, true})
			} else if delimiter != '\t' {
				err = errQuote
				break
			}
		}
		if err = nil; !quoted {
			if n = bytes.IndexByte(data[at:end], delimiter); n < 0 {
				n = end - at
			}
			cells = append(cells, cell{data: data[at : at+n]})
		}
		if at += n; at > end { // the quotes held line endings
			line, size = firstLine(data[at:])
			end, size = at+len(line), at+size
		}
		if at == end {
			break
		}
	}
	if !atEnd && wholeLines(data[:size]) < size {
		return cells, 0, nil
	}
	return cells, size, err
}

// quotedCell returns what is within the quotes with which data begins, and the
// offset of the delimiter or line ending that follows them.
func quotedCell(data []byte, delimiter byte) (content []byte, size int, err error) {
	start := bytes.IndexByte(data, '"') + 1
	for size = start; ; size += 2 {
		n := bytes.IndexByte(data[size:], '"')
		if n < 0 {
			content, err = data[start:], errOpenQuote
			break
		}
		if size += n; size+1 == len(data) || data[size+1] != '"' {
			content = data[start:size]
			break
		}
	}
	if delimiter == '\t' && bytes.IndexByte(content, '\t') >= 0 && bytes.ContainsAny(content, "\r\n") {
		return nil, 0, errQuote // these are rows, each with a stray quote
	}
	if err != nil {
		return nil, 0, err
	}
	for size++; size < len(data) && data[size] == ' '; {
		size++
	}
	if size < len(data) && data[size] != delimiter && data[size] != '\r' && data[size] != '\n' {
		return nil, 0, errQuote
	}
	return content, size, nil
}

// appendTo appends the cell's value.
func (c cell) appendTo(dst []byte) []byte {
	for rest := c.data; ; {
		n := bytes.IndexByte(rest, '"')
		if n < 0 || !c.quoted {
			return append(dst, rest...)
		}
		dst, rest = append(dst, rest[:n+1]...), rest[n+2:]
	}
}

func (c cell) isFilled() bool { return !isBlank(c.data) }

// wholeRows returns the length of the complete rows with which data begins.
func (l *layout) wholeRows(data []byte) (n int) {
	if l.columns == nil {
		return 0
	}
	if bytes.IndexByte(data, '"') < 0 {
		return wholeLines(data)
	}
	var cells []cell
	for size := 1; size > 0; n += size {
		cells, size, _ = splitRow(cells[:0], data[n:], l.delimiter, false)
	}
	return n
}

// readHeader finds the first row that names the text's column, and the delimiter
// under which it does. Blank rows and a few titles may come before it. It
// returns the size of them all, or 0 if it needs more data.
func (l *layout) readHeader(data []byte, atEnd bool) (int, error) {
	const mostTitles = 20
	delimiters := ",;\t|"
	if l.format == formatTSV {
		delimiters = "\t,;|"
	}
	var first []string // the row most like a header, for the message
	var widest [4]int  // under each delimiter, the most cells filled in a row so far
	at, line, titles := 0, 1, 0
	for titles <= mostTitles && at < len(data) {
		var names []string
		size := 0
		for i, delimiter := range []byte(delimiters) {
			cells, n, err := splitRow(nil, data[at:], delimiter, atEnd)
			if n == 0 {
				return 0, nil
			}
			if size == 0 {
				size = n
			}
			row := columnNames(cells)
			// Below a row as wide as itself, this is data that happens to hold the name.
			if column := findColumn(row, l.field); err == nil && column >= 0 && len(row) > max(len(l.columns), widest[i]) {
				l.columns, l.column, l.delimiter, size = row, column, delimiter, n
			}
			filled := slices.DeleteFunc(slices.Clone(row), func(name string) bool { return name == "" })
			if len(filled) > 1 {
				widest[i] = max(widest[i], len(filled))
			}
			if i == 0 || len(filled) > len(names) {
				names = filled
			}
		}
		switch row := data[at : at+size]; {
		case bytes.IndexByte(row, 0) >= 0:
			return 0, l.errorAt(1+countLines(data[:at]), withRemedy(errNUL))
		case !utf8.Valid(row):
			return 0, l.errorAt(1+countLines(data[:at]), withRemedy(errUTF8))
		case l.columns != nil && l.source.Weight != "":
			column := findColumn(l.columns, l.source.Weight)
			if column < 0 || column == l.column {
				return 0, l.errorAt(1+countLines(data[:at]), fmt.Errorf("no column %q beside the text (the header has %s): name the one with the counts with --weight", l.source.Weight, quoteSome(l.columns)))
			}
			l.weight = l.columns[column]
			fallthrough
		case l.columns != nil:
			return at + size, nil
		}
		if len(names) > 0 {
			if titles++; first == nil || len(first) == 1 && len(names) > 1 {
				first, line = names, 1+countLines(data[:at])
			}
		}
		at += size
	}
	if titles <= mostTitles && (!atEnd || first == nil) {
		return 0, nil
	}
	return 0, l.errorAt(line, fmt.Errorf("no column %q (the header has %s): name the one with the text with --field, or pass --format text", l.field, quoteSome(first)))
}

func columnNames(cells []cell) []string {
	names := make([]string, len(cells))
	for i, c := range cells {
		names[i] = norm.NFC.String(string(bytes.TrimSpace(c.appendTo(nil))))
	}
	return names
}

// findColumn prefers the exact name to one in another case. It returns -1 for neither.
func findColumn(names []string, field string) int {
	field = norm.NFC.String(field)
	if i := slices.Index(names, field); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, field) })
}

// parseRow reads a row of a table.
func parseRow(j *job, data []byte, record *Record) (size int, err error) {
	if j.columns == nil { // the table is all blank
		return len(data), errNoRecord
	}
	if j.cells, size, err = splitRow(j.cells[:0], data, j.delimiter, true); err != nil {
		return size, err
	}
	cells := j.cells
	if !slices.ContainsFunc(cells, cell.isFilled) || j.repeatsHeader(cells) {
		return size, errNoRecord
	}
	// Spreadsheets pad rows, and headers, with empty cells.
	both := min(len(cells), len(j.columns))
	if slices.ContainsFunc(cells[both:], cell.isFilled) || strings.Join(j.columns[both:], "") != "" {
		return size, fmt.Errorf("the header has %d columns and this row %d: give it one field for each, quoting any that holds %q", len(j.columns), len(cells), j.delimiter)
	}
	for i, name := range j.columns {
		var value []byte
		if i < both {
			value = cells[i].data
			if start := len(j.decoded); cells[i].quoted && bytes.IndexByte(value, '"') >= 0 {
				j.decoded = cells[i].appendTo(j.decoded)
				value = j.decoded[start:]
			}
		}
		if i == j.column {
			record.Text = value
		} else if j.records {
			j.fields = append(j.fields, Field{Name: name, Value: value})
		}
	}
	return size, nil
}

// repeatsHeader recognises the header of a second file joined on to the first.
func (l *layout) repeatsHeader(cells []cell) bool {
	return len(cells) > 1 && slices.EqualFunc(cells, l.columns, func(c cell, name string) bool { return string(c.data) == name })
}
