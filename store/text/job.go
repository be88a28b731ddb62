package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A job makes a Block from a chunk. Jobs are recycled with their buffers.
type job struct {
	Block
	chunk
	*layout
	scanner scanner
	skipped int // bad records
	passed  int // rows that are no record
	err     error
	done    chan struct{}

	// Records point into fields and decoded. Growing either leaves earlier
	// records pointing into the old array, which stays as it was.
	fields  []Field
	decoded []byte

	rowTally
	lastRow int      // where it starts in Rows
	ngram   [][]byte // the words of the row just parsed

	spaced [][2]int // where a CoNLL-U sentence's text has values with white space inside
	cells  []cell
	names  map[string]string // of JSON members, so that each is allocated once
}

func newJob() *job { return &job{done: make(chan struct{}, 1)} }

var errNoRecord = errors.New("no record")

// run tokenises the chunk. Text is nearly always good, so it is checked record
// by record only after a first pass has met something bad.
func (j *job) run() {
	if j.err = j.tokenize(false); j.scanner.bad {
		j.err = j.tokenize(true)
	}
	j.Words, j.Tokens, j.Header, j.Idle = j.scanner.words, j.scanner.tokens, j.header, j.idle
}

func (j *job) tokenize(careful bool) (err error) {
	s := &j.scanner
	s.reset(j.rules, j.source.LiteralMarkers, len(j.data))
	s.open = j.continued
	j.Records, j.fields, j.decoded, j.skipped = j.Records[:0], j.fields[:0], j.decoded[:0], 0
	j.Rows, j.lastRow, j.rowTally, j.passed, j.spaced = j.Rows[:0], 0, rowTally{promised: -1}, 0, j.spaced[:0]
	switch {
	case j.source.IsCountTable():
		return j.eachRecord(false, j.addRow)
	case j.records || j.format != formatText:
		if j.records && j.format == formatText {
			j.Records = slices.Grow(j.Records, countLines(j.data)+1) // growing by steps touches five times the memory
		}
		return j.eachRecord(careful, j.addRecord)
	case careful:
		err = j.eachRecord(careful, func(r *Record) {
			if j.decoded = append(j.decoded, r.Text...); len(r.Raw) > len(r.Text) {
				j.decoded = append(j.decoded, '\n')
			}
		})
		s.text(j.decoded)
	default:
		s.text(j.data)
	}
	if !j.continues {
		s.end()
	}
	return err
}

// eachRecord parses the chunk, and passes on its good records.
func (j *job) eachRecord(careful bool, use func(*Record)) error {
	record := new(Record)
	// The scanner sees only a part of a record that is not plain text.
	suspect := j.format != formatText && (bytes.IndexByte(j.data, 0) >= 0 || !utf8.Valid(j.data))
	multiline := j.isTable() || j.format == formatCoNLLU
	for data, line := j.data, j.line; len(data) > 0; {
		*record = Record{Line: line, Weight: 1}
		first := len(j.fields)
		size, err := j.parse(j, data, record)
		record.Raw, record.Fields, data = data[:size:size], j.fields[first:len(j.fields):len(j.fields)], data[size:]
		record.Continues = j.continues && len(data) == 0
		if suspect {
			if bytes.IndexByte(record.Raw, 0) >= 0 {
				err = errNUL
			} else if !utf8.Valid(record.Raw) {
				err = errUTF8
			}
		}
		if err == nil && careful {
			err = j.check(record.Text)
		}
		switch {
		case err == nil:
			use(record)
		case err == errNoRecord:
			if j.format != formatCoNLLU {
				j.passed++
			}
		case j.source.SkipBadLines:
			j.skipped++
		default:
			return j.errorAt(record.Line, fmt.Errorf("%w, or leave such lines out with --skip-bad-lines", withRemedy(err)))
		}
		if multiline {
			line += countLines(record.Raw)
		} else {
			line++
		}
	}
	return nil
}

func (j *job) addRecord(record *Record) {
	s, at := &j.scanner, 0
	for _, span := range j.spaced {
		s.text(record.Text[at:span[0]])
		s.add(s.words.Intern([]byte(j.rules.Normalize(string(record.Text[span[0]:span[1]])))))
		at = span[1]
	}
	j.spaced = j.spaced[:0]
	if s.text(record.Text[at:]); !record.Continues {
		s.end()
	}
	if j.records {
		record.End, record.Text = len(s.tokens), record.Text[:len(record.Text):len(record.Text)]
		j.Records = append(j.Records, *record)
	}
}

// withRemedy completes the errors that any format can have. Parsers word their own.
func withRemedy(err error) error {
	switch err {
	case errUTF8:
		return fmt.Errorf("%w: name the file's encoding with --encoding (such as windows-1252)", err)
	case errNUL:
		return fmt.Errorf("%w: if this is UTF-16 text, pass --encoding utf-16le; if it is compressed, give it its suffix; otherwise remove the byte", err)
	case errLongToken:
		return fmt.Errorf("%w: put spaces between its words", err)
	}
	return err
}
