package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// An Encoder formats the rows of one result as TSV, CSV or JSON. It allocates only to decode
// a json.RawMessage string with escapes for TSV or CSV. It never changes, so goroutines may share it.
type Encoder struct {
	separator byte     // 0 for JSON
	keys      []string // for JSON, all that comes before each value
	array     bool     // the values are in one, as Lines has them
}

func newEncoder(format string, columns []string) *Encoder {
	switch format {
	case TSV:
		return &Encoder{separator: '\t'}
	case CSV:
		return &Encoder{separator: ','}
	case Lines:
		return newArrayEncoder("row", len(columns))
	}
	return NewJSONEncoder(columns)
}

func newArrayEncoder(name string, length int) *Encoder {
	keys := slices.Repeat([]string{","}, length)
	keys[0] = `{"` + name + `":[`
	return &Encoder{keys: keys, array: true}
}

// NewJSONEncoder returns an Encoder of JSON Lines, whose rows need not all have the same columns.
func NewJSONEncoder(columns []string) *Encoder {
	keys := make([]string, len(columns))
	opener := "{"
	for i, name := range columns {
		keys[i] = string(appendJSONString([]byte(opener), name)) + ":"
		opener = ","
	}
	return &Encoder{keys: keys}
}

func (e *Encoder) appendHeader(buf []byte, columns []string) []byte {
	if e.array {
		e = newArrayEncoder("columns", len(columns))
	} else if e.keys != nil {
		return buf
	}
	cells := make([]any, len(columns))
	for i, name := range columns {
		cells[i] = name
	}
	return e.AppendRow(buf, cells)
}

// AppendRow appends a row and its newline to buf. There must be one cell for each column.
func (e *Encoder) AppendRow(buf []byte, cells []any) []byte {
	if e.keys != nil {
		for i, cell := range cells {
			buf = appendJSON(append(buf, e.keys[i]...), cell)
		}
		if e.array {
			buf = append(buf, ']')
		}
		return append(buf, "}\n"...)
	}
	start := len(buf)
	for i, cell := range cells {
		if i > 0 {
			buf = append(buf, e.separator)
		}
		field := len(buf)
		var isText bool
		if buf, isText = appendPlain(buf, cell); isText {
			buf = e.protect(buf, field)
		}
	}
	if len(buf) == start {
		buf = append(buf, `""`...) // a blank line would end the result
	}
	return append(buf, '\n')
}

// protect makes the text in buf[start:] a field, in place.
func (e *Encoder) protect(buf []byte, start int) []byte {
	guard := e.separator == ',' && looksLikeFormula(buf[start:])
	// Spreadsheets in many locales split at semicolons, which could expose a formula.
	special := "\"\t\n\r,;"
	if e.separator != ',' {
		special = special[:4]
	}
	quoted := containsAny(buf[start:], special)
	if !guard && !quoted {
		return buf
	}
	// Write the field after the text, then move it down.
	end := len(buf)
	if quoted {
		buf = append(buf, '"')
	}
	if guard {
		buf = append(buf, '\'')
	}
	for piece := range bytes.SplitAfterSeq(buf[start:end], []byte{'"'}) {
		if buf = append(buf, piece...); len(piece) > 0 && piece[len(piece)-1] == '"' {
			buf = append(buf, '"')
		}
	}
	if quoted {
		buf = append(buf, '"')
	}
	return append(buf[:start], buf[end:]...)
}

// containsAny is bytes.ContainsAny for ASCII. On a sentence, a fast pass for each
// character takes a fraction of the time of that one's single pass.
func containsAny(text []byte, characters string) bool {
	for i := range len(characters) {
		if bytes.IndexByte(text, characters[i]) >= 0 {
			return true
		}
	}
	return false
}

// looksLikeFormula reports whether a spreadsheet might evaluate text.
func looksLikeFormula(text []byte) bool {
	r, _ := utf8.DecodeRune(bytes.TrimLeft(text, " "))
	switch r {
	case '+', '-':
		return !isPlainNumber(text)
	case '=', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠':
		return true
	}
	return false
}

// isPlainNumber reports whether text is a sign and a decimal number, such as -5 or -1.5e-3.
func isPlainNumber(text []byte) bool {
	if len(bytes.Trim(text, "+-.0123456789eE")) > 0 { // ParseFloat would take -Inf and -0x1p2
		return false
	}
	_, err := strconv.ParseFloat(string(text), 64)
	return err == nil
}

// appendPlain appends cell with no quoting, and reports whether it is free text.
func appendPlain(buf []byte, cell any) (_ []byte, isText bool) {
	switch v := cell.(type) {
	case nil:
		return buf, false
	case string:
		return append(buf, v...), true
	case int:
		return strconv.AppendInt(buf, int64(v), 10), false
	case int64:
		return strconv.AppendInt(buf, v, 10), false
	case uint64:
		return strconv.AppendUint(buf, v, 10), false
	case float64:
		return appendFloat(buf, v), false
	case bool:
		return strconv.AppendBool(buf, v), false
	case time.Time:
		return v.AppendFormat(buf, time.RFC3339Nano), false
	case json.RawMessage:
		return appendRaw(buf, v)
	}
	return fmt.Append(buf, cell), true
}

// appendRaw appends a JSON string's text, nothing for null, and any other value as it is.
func appendRaw(buf []byte, raw json.RawMessage) (_ []byte, isText bool) {
	raw = bytes.TrimSpace(raw)
	switch {
	case len(raw) == 0 || string(raw) == "null":
		return buf, false
	case raw[0] != '"':
		isNumber := (raw[0] == '-' || '0' <= raw[0] && raw[0] <= '9') && json.Valid(raw)
		return append(buf, raw...), !isNumber
	case len(raw) > 1 && raw[len(raw)-1] == '"' && bytes.IndexByte(raw, '\\') < 0:
		return append(buf, raw[1:len(raw)-1]...), true
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return append(buf, raw...), true
	}
	return append(buf, text...), true
}

// appendFloat appends the shortest text that reads back as v. Python and R both read its
// spellings of the infinities, Inf and -Inf, and neither begins with a formula's "+".
func appendFloat(buf []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case v == 0:
		return append(buf, '0')
	case math.IsInf(v, 1):
		return append(buf, "Inf"...)
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(buf, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(buf, v, 'f', -1, 64)
}

func appendJSON(buf []byte, cell any) []byte {
	switch v := cell.(type) {
	case nil:
		return append(buf, "null"...)
	case string:
		return appendJSONString(buf, v)
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return append(buf, "null"...)
		}
		return appendFloat(buf, v)
	case int, int64, uint64, bool:
		buf, _ = appendPlain(buf, cell)
		return buf
	case time.Time:
		buf, _ = appendPlain(append(buf, '"'), cell)
		return append(buf, '"')
	case json.RawMessage:
		return appendRawJSON(buf, v)
	}
	return appendJSONString(buf, fmt.Sprint(cell))
}

// appendRawJSON appends raw, which is trusted to be JSON, on one line and as valid UTF-8.
func appendRawJSON(buf []byte, raw json.RawMessage) []byte {
	if len(raw) == 0 {
		return append(buf, "null"...)
	}
	if !utf8.Valid(raw) {
		raw = bytes.ToValidUTF8(raw, []byte("\uFFFD"))
	}
	if bytes.IndexByte(raw, '\n') < 0 && bytes.IndexByte(raw, '\r') < 0 {
		return append(buf, raw...)
	}
	for _, c := range raw {
		if c != '\n' && c != '\r' { // in JSON these occur only between tokens
			buf = append(buf, c)
		}
	}
	return buf
}

// appendJSONString replaces each invalid byte with U+FFFD. It escapes the Unicode line
// separators too, since some readers of JSON Lines split there.
func appendJSONString(buf []byte, text string) []byte {
	buf = append(buf, '"')
	done := 0
	for i, r := range text {
		if r >= ' ' && r != '"' && r != '\\' && r != 0x85 && r != 0x2028 && r != 0x2029 && r != utf8.RuneError {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		buf = appendEscape(append(buf, text[done:i]...), r)
		done = i + size
	}
	return append(append(buf, text[done:]...), '"')
}

// appendEscape appends JSON's escape for r, which is below U+10000.
func appendEscape(buf []byte, r rune) []byte {
	if i := strings.IndexRune("\"\\\n\r\t", r); i >= 0 {
		return append(buf, '\\', `"\nrt`[i])
	}
	const hex = "0123456789abcdef"
	return append(buf, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
