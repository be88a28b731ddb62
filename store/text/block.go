package text

import (
	"errors"
	"fmt"

	"github.com/gramdb/gramdb/trie"
)

// A Block is a run of tokenised input. It and everything it points to are valid
// only during the callback that receives it. The callback may overwrite Tokens.
type Block struct {
	Source int      // index into the sources; a block never spans two
	Words  *Lexicon // the distinct words of this block only
	// Tokens are numbers in Words: Begin, a sentence's words, End, Begin and so
	// on. No sentence is empty. The last may continue in the next block, and a
	// block may have no tokens at all.
	Tokens  []trie.Word
	Records []Record // with Options.Records, and always for weighted input
	Header  []byte   // in a table's first block, all that precedes its rows, as read
	Read    int64    // bytes of the source on disk consumed so far
	Idle    bool     // no more input was ready: a streaming consumer should answer now
}

// A Record is a line of text or a record of another format.
type Record struct {
	End       int     // its tokens are Tokens[previous End:End]
	Continues bool    // it goes on as the first Record of the next block
	Line      int     // where it begins, counted from 1
	Weight    int64   // how often it occurs: 1 but in weighted input
	Raw       []byte  // as read but in UTF-8, with its line ending if it has one
	Text      []byte  // what was tokenised
	Fields    []Field // its other fields, in order
}

// A Field is a record's JSON member or column.
type Field struct {
	Name  string
	Value []byte
	JSON  bool // Value is JSON as written, not plain text
}

// A LineError reports a bad line or record.
type LineError struct {
	Name string // of the source
	Line int
	Err  error // the cause and its remedy
}

func (e *LineError) Error() string { return fmt.Sprintf("%s, line %d: %v", e.Name, e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// A job makes a Block from a chunk. Jobs are recycled with their buffers.
type job struct {
	Block
	chunk
	*layout
	scanner scanner
	skipped int
	err     error
	done    chan struct{}
	good    []byte // the chunk without its bad lines
}

// run tokenises the chunk. Text is nearly always good, so it is checked line by
// line only after a first pass has met something bad.
func (j *job) run() {
	if j.err = j.tokenize(false); j.scanner.bad {
		j.err = j.tokenize(true)
	}
	j.Words, j.Tokens, j.Idle = j.scanner.words, j.scanner.tokens, j.idle
}

func (j *job) tokenize(careful bool) error {
	s := &j.scanner
	s.reset(j.rules, j.source.LiteralMarkers, len(j.data))
	s.open = j.continued
	j.Records, j.skipped = j.Records[:0], 0
	if !j.records && !careful {
		s.text(j.data)
	} else {
		j.good = j.good[:0]
		for data, line := j.data, j.line; len(data) > 0; line++ {
			text, size := firstLine(data)
			raw := data[:size]
			data = data[size:]
			if careful {
				if err := j.check(text); err != nil {
					if err = j.reject(line, err); err != nil {
						return err
					}
					continue
				}
			}
			if !j.records {
				j.good = append(j.good, raw...)
				continue
			}
			continues := j.continues && len(data) == 0
			if s.text(text); !continues {
				s.end()
			}
			j.Records = append(j.Records, Record{End: len(s.tokens), Continues: continues, Line: line, Weight: 1, Raw: raw, Text: text})
		}
		s.text(j.good)
	}
	if !j.continues {
		s.end()
	}
	return nil
}

// reject counts a bad line if those are skipped, and otherwise returns its error.
func (j *job) reject(line int, cause error) error {
	if j.source.SkipBadLines {
		j.skipped++
		return nil
	}
	remedy := "correct it"
	switch {
	case errors.Is(cause, errUTF8):
		remedy = "name the file's encoding with --encoding (such as windows-1252)"
	case errors.Is(cause, errNUL):
		remedy = "if the file is UTF-16 text, pass --encoding utf-16le"
	case errors.Is(cause, errLongToken):
		remedy = "put spaces between its words"
	}
	return j.errorAt(line, fmt.Errorf("%w: %s, or leave such lines out with --skip-bad-lines", cause, remedy))
}
