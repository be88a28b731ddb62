package text

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

const (
	formatText     = "text"
	formatJSONL    = "jsonl"
	formatCSV      = "csv"
	formatTSV      = "tsv"
	formatCoNLLU   = "conllu"
	formatWeighted = "weighted"
)

// A layout is all that is needed to make sense of a source's chunks.
type layout struct {
	source  Source
	rules   Rules
	records bool // blocks carry Records
	format  string
	field   string
	weight  string // the field that holds a count, if any
	parse   parser

	// A table's columns are set from its header, before any row is cut.
	column    int // of the text, in a table or in CoNLL-U
	columns   []string
	delimiter byte
}

// A parser reads the record with which data begins. It returns the record's
// size, also if it is bad, and sets its Text; errNoRecord passes over a row
// that is no record. It appends the other fields to j.fields.
type parser func(j *job, data []byte, record *Record) (size int, err error)

func newLayout(source Source, rules Rules, opts Options) (*layout, error) {
	l := &layout{source: source, rules: rules, records: opts.Records, field: cmp.Or(source.Field, "text"), weight: source.Weight}
	// Some programs give the name .xls to text, which a format lets through.
	if kind := suffixOf(source.Name); kind == ".xlsx" || kind == ".xlsm" || kind == ".ods" || kind == ".xls" && source.Format == "" {
		return nil, fmt.Errorf(`%s is a spreadsheet, not text: save it as "CSV UTF-8", and name that file`, source.Name)
	}
	switch l.format = source.ReadAs(); l.format {
	case formatText:
		l.parse = parseLine
	case formatJSONL:
		l.parse = parseJSON
	case formatCSV, formatTSV:
		l.parse = parseRow
	case formatWeighted:
		l.parse, l.records = parseWeighted, true
	case formatCoNLLU:
		l.parse, l.rules.Prose = parseCoNLLU, false // its sentences are already split
		if l.column = conlluColumn(source.Field); l.column < 0 {
			return nil, fmt.Errorf("CoNLL-U has no field %q: use form, lemma, upos or xpos", source.Field)
		}
	case formatCounts, formatWeb1T:
		l.parse = parseCounts
	case formatBooks:
		l.parse = parseBooks
	default:
		return nil, fmt.Errorf("unknown format %q: use text, jsonl, csv, tsv, conllu or weighted", source.Format)
	}
	if source.IsCountTable() && !opts.Tables {
		return nil, fmt.Errorf("%s is a count table, not text: it can only be imported or removed", source.Name)
	}
	if source.Years != (Years{}) && l.format != formatBooks {
		return nil, fmt.Errorf("%s is read as %s, which has no years: pass --format google-books, or drop --years", source.Name, l.format)
	}
	if source.Field != "" && (l.format == formatText || l.format == formatWeighted || source.IsCountTable()) {
		return nil, fmt.Errorf("%s is read as %s, which has no field %q: pass --format jsonl, csv, tsv or conllu, or drop --field", source.Name, l.format, source.Field)
	}
	if source.Weight != "" {
		if l.format != formatJSONL && !l.isTable() {
			return nil, fmt.Errorf("%s is read as %s, which has no field %q: pass --format jsonl, csv or tsv, or drop --weight", source.Name, l.format, source.Weight)
		}
		l.parse, l.records = weighed(l.parse), true
	}
	_, err := source.decoder()
	return l, err
}

func uncompressedName(name string) string {
	if suffix := filepath.Ext(name); decompressor(suffix) != nil {
		return strings.TrimSuffix(name, suffix)
	}
	return name
}

func suffixOf(name string) string { return strings.ToLower(filepath.Ext(uncompressedName(name))) }

// ReadAs returns the format in which s is read: its Format, or else its name's.
func (s Source) ReadAs() string { return cmp.Or(strings.ToLower(s.Format), formatOf(s.Name)) }

// formatOf returns the format that a file's name suggests.
func formatOf(name string) string {
	switch suffix := suffixOf(name); suffix {
	case ".jsonl", ".ndjson", ".json":
		return formatJSONL
	case ".csv", ".tsv", ".conllu":
		return suffix[1:]
	}
	return formatText
}

func (l *layout) isTable() bool { return l.format == formatCSV || l.format == formatTSV }

// check returns what is wrong with text, if anything.
func (l *layout) check(text []byte) error {
	return l.rules.split(string(text), l.source.LiteralMarkers, func(string) {})
}

func (l *layout) errorAt(line int, err error) error {
	return &LineError{Name: l.source.Name, Line: line, Err: err}
}

// quoteSome lists the first few names, shortened, for a message.
func quoteSome(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return cmp.Or(strings.Join(quoted, ", "), "none")
}
