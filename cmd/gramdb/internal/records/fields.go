package records

import (
	"encoding/json"
	"slices"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/store/text"
)

// Records may differ in their fields. In JSON each row has its own; the other
// formats have one header, made from this many of the first records.
const headerSample = 1000

func header(own []string, parts []part) []string {
	var sample [][]text.Field
	for _, p := range parts {
		for _, r := range p.Records[:min(len(p.Records), headerSample-len(sample))] {
			sample = append(sample, r.Fields)
		}
	}
	return columnsOf(own, sample)
}

// columnsOf returns own, and then a column for each field of the first records.
func columnsOf(own []string, records [][]text.Field) []string {
	columns, seen := slices.Clone(own), map[string]bool{}
	for _, fields := range records[:min(len(records), headerSample)] {
		for _, name := range columnNames(own, fields) {
			if !seen[name] {
				seen[name], columns = true, append(columns, name)
			}
		}
	}
	return columns
}

// columnNames gives each field a column name that is unlike own and the others'.
func columnNames(own []string, fields []text.Field) []string {
	taken, spelled := map[string]bool{}, map[string]bool{}
	for _, name := range own {
		taken[name] = true
	}
	for _, f := range fields {
		spelled[f.Name] = true
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		name := f.Name
		for taken[name] || name != f.Name && spelled[name] {
			name = "input_" + name
		}
		names[i], taken[name] = name, true
	}
	return names
}

// A shape is the row of any record with a certain list of fields.
type shape struct {
	cells   []any
	places  []int // each field's cell, or -1
	encoder *output.Encoder
	encoded []byte
}

// write writes the cells as they now are.
func (sh *shape) write(out *output.Writer) error {
	if sh.encoder == nil {
		return out.Row(sh.cells)
	}
	sh.encoded = sh.encoder.AppendRow(sh.encoded[:0], sh.cells)
	return out.WriteEncoded(sh.encoded)
}

// shapes holds those that one goroutine has met.
type shapes struct {
	*scoring
	known map[string]*shape
	key   []byte
}

// fill returns a row with all but the scores filled in. It is valid until the next call.
func (s *shapes) fill(number int64, fields []text.Field) *shape {
	s.key = s.key[:0]
	for _, f := range fields {
		s.key = append(append(s.key, f.Name...), 0xff) // which is not in UTF-8
	}
	sh := s.known[string(s.key)]
	if sh == nil {
		sh = s.newShape(fields)
		s.known[string(s.key)] = sh
	}
	sh.cells[0] = number
	for i, f := range fields {
		switch at := sh.places[i]; {
		case at < 0:
		case f.JSON:
			sh.cells[at] = json.RawMessage(f.Value)
		default:
			sh.cells[at] = string(f.Value)
		}
	}
	return sh
}

func (s *scoring) newShape(fields []text.Field) *shape {
	names, columns := columnNames(s.own, fields), s.columns
	sh := &shape{encoder: s.out.Encoder()}
	if own := slices.Concat(s.own, names); s.out.Format() == output.JSON {
		columns, sh.encoder = own, output.NewJSONEncoder(own)
	}
	sh.cells = make([]any, len(columns))
	for _, name := range names {
		at := slices.Index(columns, name)
		if sh.places = append(sh.places, at); at < 0 {
			s.reportLost(name)
		}
	}
	return sh
}
