package output

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const (
	// A table holds rows up to either bound, so as to size its columns, then writes them.
	// Columns can widen from one batch to the next, but never narrow.
	batchRows  = 1000
	batchBytes = 1 << 20

	maxPadding = 60 // a wider cell is shown whole, but does not widen its column
	barLength  = 20
	gap        = 2
)

// table lays out one result for a terminal. The zero table has nothing to write.
type table struct {
	header    []cell // nil once written
	columns   []column
	barColumn int // or -1
	barScale  float64

	cells []cell // of the rows held
	bars  []float64
	size  int
}

type column struct {
	width      int
	hasNumbers bool
	hasText    bool
}

type cell struct {
	text  string
	width int
}

func newCell(text string) cell {
	text = Harmless(text)
	return cell{text, runewidth.StringWidth(text)}
}

func newTable(names []string) table {
	t := table{columns: make([]column, len(names)), barColumn: -1}
	for i, name := range names {
		t.header = append(t.header, newCell(name))
		t.columns[i].width = t.header[i].width
	}
	return t
}

// add takes a row, and appends the batch to buf if that fills it.
func (t *table) add(buf []byte, row []any) []byte {
	bar := 0.0
	for i, value := range row {
		text, isNumber := display(value)
		c, col := newCell(text), &t.columns[i]
		col.width = max(col.width, min(c.width, maxPadding))
		col.hasNumbers = col.hasNumbers || isNumber
		col.hasText = col.hasText || !isNumber && text != ""
		t.cells = append(t.cells, c)
		t.size += len(c.text)
		if v, ok := value.(float64); ok && i == t.barColumn && v > 0 && !math.IsInf(v, 1) {
			bar = v
		}
	}
	if t.bars = append(t.bars, bar); len(t.bars) >= batchRows || t.size >= batchBytes {
		return t.drain(buf)
	}
	return buf
}

// drain appends the header, if it is still due, and the rows held.
func (t *table) drain(buf []byte) []byte {
	if t.header != nil {
		rule := make([]cell, len(t.columns))
		for i, col := range t.columns {
			rule[i] = cell{strings.Repeat("-", col.width), col.width}
		}
		buf = t.appendLine(t.appendLine(buf, t.header, 0), rule, 0)
		t.header = nil
	}
	if t.barScale == 0 {
		for _, bar := range t.bars {
			t.barScale = max(t.barScale, bar)
		}
	}
	for i, bar := range t.bars {
		buf = t.appendLine(buf, t.cells[i*len(t.columns):][:len(t.columns)], bar)
	}
	clear(t.cells)
	t.cells, t.bars, t.size = t.cells[:0], t.bars[:0], 0
	return buf
}

func (t *table) appendLine(buf []byte, cells []cell, bar float64) []byte {
	owed := 0 // spaces are written only when something follows them
	put := func(text string) {
		if text != "" {
			for ; owed > 0; owed-- {
				buf = append(buf, ' ')
			}
			buf = append(buf, text...)
		}
	}
	for i, c := range cells {
		col := t.columns[i]
		padding := max(0, col.width-c.width)
		if col.hasNumbers && !col.hasText {
			owed, padding = owed+padding, 0
		}
		put(c.text)
		owed += padding + gap
	}
	if bar > 0 {
		eighths := max(1, int(math.Round(min(1, bar/t.barScale)*barLength*8)))
		put(strings.Repeat("█", eighths/8))
		put([...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8])
	}
	return append(buf, '\n')
}

// display returns a value as a reader wants it, and whether it is a number.
func display(value any) (text string, isNumber bool) {
	switch v := value.(type) {
	case string:
		return v, false
	case bool:
		return strconv.FormatBool(v), false
	case time.Time:
		return v.Format("2006-01-02 15:04:05 MST"), false
	case float64:
		return string(rounded(v)), true
	}
	plain, isText := appendPlain(nil, value)
	return string(plain), !isText && len(plain) > 0
}

// rounded keeps four decimal places, and more if four significant digits need them.
// Whole numbers have no point.
func rounded(v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v) || math.IsInf(v, 0) || v == math.Trunc(v) && size < 1e15:
		return appendFloat(nil, v)
	case size < 1e-4 || size >= 1e15:
		return bytes.Replace(strconv.AppendFloat(nil, v, 'e', 3, 64), []byte(".000e"), []byte("e"), 1)
	default:
		return strconv.AppendFloat(nil, v, 'f', max(4, 3-int(math.Floor(math.Log10(size)))), 64)
	}
}

// Harmless spells out whatever could move a terminal's cursor, restyle it or reorder its line.
func Harmless(text string) string {
	dangerous := func(r rune) bool {
		return unicode.IsControl(r) || r == 0x2028 || r == 0x2029 || r > 0x600 && unicode.Is(unicode.Bidi_Control, r)
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, dangerous) {
		return text
	}
	var safe []byte
	for _, r := range text {
		if dangerous(r) {
			safe = appendEscape(safe, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return string(safe)
}
