// Package output writes streams of typed rows as a table, TSV, CSV or JSON Lines.
//
// A cell is nil, or a string, int, int64, uint64, float64, bool, time.Time or json.RawMessage.
// Anything else is written as the text that fmt.Sprint gives. All formats but the table keep
// full precision.
package output

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The formats, as --output names them.
const (
	Table = "table"
	TSV   = "tsv"
	CSV   = "csv"
	JSON  = "json"
)

// Lines is the server's format: a line {"columns":[...]} begins every result, and
// each row is a line {"row":[...]}.
const Lines = "lines"

const bufferSize = 64 << 10

// A Writer writes a series of results, and buffers them until Flush. It is for one goroutine.
// Once a write has failed, every method returns that error.
type Writer struct {
	out     io.Writer
	format  string
	columns []string
	encoder *Encoder // nil for a table
	table   table
	buf     []byte
	err     error
}

// New returns a Writer for format, which is Table, TSV, CSV or JSON in any case.
func New(out io.Writer, format string) (*Writer, error) {
	switch name := strings.ToLower(format); name {
	case Table, TSV, CSV, JSON:
		return &Writer{out: out, format: name}, nil
	}
	return nil, fmt.Errorf("unknown output format %q: use table, tsv, csv or json", format)
}

// NewLines returns a Writer for the format Lines.
func NewLines(out io.Writer) *Writer { return &Writer{out: out, format: Lines} }

// Format returns Table, TSV, CSV, JSON or Lines.
func (w *Writer) Format() string { return w.format }

// Columns starts a result, whose header is written even if no row follows. With the same names
// as the last result it continues that one; otherwise a blank line sets it off, except in JSON.
// With no names it does nothing.
func (w *Writer) Columns(names []string) error {
	if len(names) == 0 || slices.Equal(names, w.columns) && w.format != Lines {
		return w.err
	}
	w.buf = w.table.drain(w.buf)
	if w.columns != nil && w.format != JSON && w.format != Lines {
		w.buf = append(w.buf, '\n')
	}
	w.columns = slices.Clone(names)
	if w.format == Table {
		w.table = newTable(w.columns)
	} else {
		w.encoder = newEncoder(w.format, w.columns)
		w.buf = w.encoder.appendHeader(w.buf, w.columns)
	}
	return w.spill()
}

// Bars makes a table draw a bar at the end of each row of the current result, in proportion to
// the named column; the largest value among the first rows gets the full length. Call it after
// Columns. It does nothing in other formats, or if there is no such column.
func (w *Writer) Bars(column string) { w.table.barColumn = slices.Index(w.columns, column) }

// Row writes one cell for each column. It does not keep cells, which the caller may reuse.
func (w *Writer) Row(cells []any) error {
	switch {
	case w.err != nil:
		return w.err
	case len(cells) != len(w.columns) || len(cells) == 0:
		return fmt.Errorf("a row has %d cells for %d columns", len(cells), len(w.columns))
	case w.encoder != nil:
		w.buf = w.encoder.AppendRow(w.buf, cells)
	default:
		w.buf = w.table.add(w.buf, cells)
	}
	return w.spill()
}

// Encoder returns the current result's encoder, with which other goroutines can format rows for
// WriteEncoded. It is nil before Columns, and for a table, whose rows must go through Row.
func (w *Writer) Encoder() *Encoder { return w.encoder }

// WriteEncoded writes whole rows that the current result's Encoder made. It does not keep rows.
func (w *Writer) WriteEncoded(rows []byte) error {
	if w.encoder == nil {
		return errors.New("the current result takes no encoded rows")
	}
	if len(rows) < bufferSize/4 {
		w.buf = append(w.buf, rows...)
		return w.spill()
	}
	w.Flush() // write reports its error
	return w.write(rows)
}

// Flush writes out all rows so far; the result may go on afterwards. A table lines up only the
// rows that it holds, so flush when the reader is waiting, not after every row.
func (w *Writer) Flush() error {
	w.buf = w.table.drain(w.buf)
	return w.writeBuffer()
}

// Reset flushes and forgets the last result, so that the next has its own header and no blank
// line before it. A shell calls it before each prompt.
func (w *Writer) Reset() error {
	w.Flush() // its error stays in w.err
	w.columns, w.encoder, w.table = nil, nil, table{}
	return w.err
}

func (w *Writer) spill() error {
	if len(w.buf) < bufferSize {
		return w.err
	}
	return w.writeBuffer()
}

func (w *Writer) writeBuffer() error {
	err := w.write(w.buf)
	w.buf = w.buf[:0]
	return err
}

func (w *Writer) write(data []byte) error {
	if w.err == nil && len(data) > 0 {
		_, w.err = w.out.Write(data)
	}
	return w.err
}
