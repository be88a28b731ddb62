// Package conll reads sentences whose tokens have fields: CoNLL columns, CoNLL-U,
// and plain text in which a token is word/feature/feature.
package conll

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// The formats that a Source can name, besides those of text.
const (
	Columns   = "conll"
	Universal = "conllu"
)

// MaxTokens is the longest sentence.
const MaxTokens = 20_000

// blanks are the white space around a column. Any other, such as U+00A0, may be a token.
const blanks = " \t\r\n\v\f"

// A Sentence has the same number of cells for each token, in NFC.
type Sentence struct {
	Cells  []string
	Width  int
	Source string
	Line   int   // where it begins
	Lines  []int // of each token, unless it is from plain text

	// Record numbers, from 1, the line or record that it is part of. In columns,
	// each sentence is a record. Fields are that record's others.
	Record int64
	Fields []text.Field
}

// Len returns the number of tokens.
func (s *Sentence) Len() int { return len(s.Cells) / s.Width }

// Token returns the cells of a token.
func (s *Sentence) Token(i int) []string { return s.Cells[i*s.Width : (i+1)*s.Width] }

// Fault gives an error the sentence's place.
func (s *Sentence) Fault(err error) error {
	return &text.LineError{Name: s.Source, Line: s.Line, Err: err}
}

// Options say what to read.
type Options struct {
	Columns []int // those to keep, in this order, counted from 1
	// Plain reads a source as text unless its format or suffix says otherwise.
	Plain  bool
	Rules  text.Rules // for text
	Budget text.Options
	Notice func(string) // if set, hears of skipped lines, and of columns read as text
	// Records counts those read, so that calls which share it go on numbering.
	Records *int64
}

// FormatOf returns the format that a source names or its suffix suggests, if it
// is one of this package's, and otherwise the source's own.
func FormatOf(s text.Source) string {
	if s.Format != "" {
		return strings.ToLower(s.Format)
	}
	name := strings.ToLower(s.Name)
	if slices.Contains([]string{".gz", ".zst", ".xz", ".bz2"}, filepath.Ext(name)) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	if suffix := filepath.Ext(name); suffix == "."+Columns || suffix == "."+Universal {
		return suffix[1:]
	}
	return ""
}

// Read gives use the sentences of sources, in order and in batches. The cells
// may be kept. idle says that no more input was ready.
func Read(ctx context.Context, sources []text.Source, opts Options, use func(batch []Sentence, idle bool) error) error {
	opts.Budget.Records, opts.Records = true, cmp.Or(opts.Records, new(int64))
	for _, source := range sources {
		r := reader{Options: opts, source: source, format: FormatOf(source)}
		take, rules := r.lines, text.Rules{Tokens: text.Exact}
		switch {
		case r.format != Columns && r.format != Universal && opts.Plain:
			take, rules = r.tokens, opts.Rules
		case r.format != Columns && r.format != Universal && r.format != "":
			return fmt.Errorf("%s cannot be read as %s here: tagged text is conll (columns) or conllu", source.Name, r.format)
		case source.Field != "" || source.Weight != "":
			return fmt.Errorf("%s is read by the model's columns, so it takes no field or weight; leave that out", source.Name)
		case r.format == Universal && slices.Contains(opts.Columns, 1):
			return fmt.Errorf("%s is CoNLL-U, whose column 1 only numbers the tokens; it needs a model trained with word=2, and tag=4 or tag=5", source.Name)
		default:
			source.Format = "text"
		}
		summaries, err := text.Read(ctx, rules, []text.Source{source}, opts.Budget, func(b *text.Block) error {
			r.batch = r.batch[:0]
			if err := take(b); err != nil {
				return err
			}
			return use(r.batch, b.Idle)
		})
		if err != nil {
			return err
		}
		r.batch = r.batch[:0]
		r.end()
		if err := use(r.batch, false); err != nil {
			return err
		}
		if skipped := r.skipped + summaries[0].SkippedLines; skipped > 0 && opts.Notice != nil {
			opts.Notice(fmt.Sprintf("bad lines skipped in %s: %d", source.Name, skipped))
		}
	}
	return nil
}

// A reader reads one source.
type reader struct {
	Options
	source text.Source
	format string

	batch   []Sentence
	cells   []string // of the sentence so far
	line    int      // where that began
	places  []int    // the lines of its tokens
	spoilt  bool     // it is a bad line of text, to be skipped
	begun   bool     // a block has been read
	fields  []string
	skipped int

	record int64        // that the sentence is part of; 0 in columns
	others []text.Field // its fields

	width, widthLine int // the number of columns in the first token, and its line
}

func (r *reader) end() {
	if r.spoilt {
		r.skipped++
	} else if len(r.cells) > 0 {
		if r.record == 0 {
			*r.Records++
		}
		r.batch = append(r.batch, Sentence{slices.Clone(r.cells), len(r.Columns), r.source.Name, r.line, slices.Clone(r.places), cmp.Or(r.record, *r.Records), r.others})
	}
	r.cells, r.places, r.spoilt = r.cells[:0], r.places[:0], false
}

// begin makes room for a token on a line.
func (r *reader) begin(line int) error {
	if len(r.cells) == 0 {
		r.line = line
	}
	if len(r.cells) == MaxTokens*len(r.Columns) {
		return r.fault(r.line, fmt.Errorf("this sentence has over %d tokens; end each with a blank line or, in plain text, a line break", MaxTokens))
	}
	return nil
}

func (r *reader) fault(line int, err error) error {
	return &text.LineError{Name: r.source.Name, Line: line, Err: err}
}

func (r *reader) lines(b *text.Block) error {
	for _, record := range b.Records {
		if record.Continues {
			return r.fault(record.Line, errors.New("this line is too long for a token and its columns; put one token on each line"))
		}
		line := strings.Trim(string(record.Raw), blanks)
		// Joining files leaves byte-order marks, but one that is a whole column is a token.
		if rest, marked := strings.CutPrefix(line, "\uFEFF"); marked && !strings.HasPrefix(rest, "\t") {
			line = strings.TrimLeft(rest, blanks)
		}
		if line == "" || strings.HasPrefix(line, "-DOCSTART-") {
			r.end()
			continue
		}
		isToken, err := r.split(line, record.Line)
		if err != nil && !r.source.SkipBadLines {
			return r.fault(record.Line, err)
		} else if err != nil {
			r.skipped++
		}
		if err != nil || !isToken {
			continue
		}
		if err := r.begin(record.Line); err != nil {
			return err
		}
		r.places = append(r.places, record.Line)
		for _, column := range r.Columns {
			r.cells = append(r.cells, text.Rules{}.Normalize(r.fields[column-1]))
		}
	}
	return nil
}

// split sets r.fields to those of a line that is not blank.
func (r *reader) split(line string, number int) (isToken bool, _ error) {
	r.fields = r.fields[:0]
	if r.format == Universal {
		if line[0] == '#' {
			return false, nil
		}
		for field := range strings.SplitSeq(line, "\t") {
			r.fields = append(r.fields, strings.Trim(field, blanks))
		}
		if len(r.fields) != 10 || slices.Contains(r.fields, "") {
			return false, fmt.Errorf("CoNLL-U has 10 fields between tabs, with _ for an empty one, but this line is %.60q", line)
		}
		if strings.ContainsAny(r.fields[0], "-.") {
			return false, nil
		}
	} else {
		separator := " "
		if strings.Contains(line, "\t") {
			separator = "\t"
		}
		for field := range strings.SplitSeq(line, separator) {
			if field = strings.Trim(field, blanks); field != "" {
				r.fields = append(r.fields, field)
			}
		}
	}
	if last := slices.Max(r.Columns); len(r.fields) < last {
		return false, fmt.Errorf("the model needs column %d, but this line has only %d; tabs separate columns or, on a line without any, spaces", last, len(r.fields))
	}
	if r.width == 0 {
		r.width, r.widthLine = len(r.fields), number
	}
	if len(r.fields) != r.width {
		return false, fmt.Errorf("this line has %d columns, but line %d has %d; each line is one token, and a column may hold spaces only if tabs separate them all",
			len(r.fields), r.widthLine, r.width)
	}
	return true, nil
}

// looksLikeColumns reports whether lines come in runs between blank ones, and all
// but comments have as many fields.
func looksLikeColumns(records []text.Record) bool {
	var rows, gaps, width int
	for _, record := range records[:min(len(records), 200)] {
		switch fields := strings.Fields(string(record.Raw)); {
		case len(fields) == 0:
			gaps++
		case fields[0][0] == '#' || fields[0] == "-DOCSTART-":
		case rows > 0 && len(fields) != width:
			return false
		default:
			rows, width = rows+1, len(fields)
		}
	}
	return gaps > 0 && rows >= 5 && rows > 2*gaps
}

func (r *reader) tokens(b *text.Block) error {
	if !r.begun && r.Notice != nil && r.format == "" && !r.source.IsString() && looksLikeColumns(b.Records) {
		r.Notice(fmt.Sprintf("%s looks like columns, but each line is read as a sentence; give the format conll or conllu, or text if that is meant", r.source.Name))
	}
	r.begun = true
	records, spellings := b.Records, make([]string, b.Words.Len())
	for i, word := range b.Tokens {
		if word == trie.Begin || word == trie.End {
			r.end()
			continue
		}
		for records[0].End <= i {
			records = records[1:]
		}
		if number := *r.Records + int64(len(b.Records)-len(records)) + 1; number != r.record {
			r.record, r.others = number, slices.Clone(records[0].Fields)
			for j := range r.others {
				r.others[j].Value = bytes.Clone(r.others[j].Value)
			}
		}
		if err := r.begin(records[0].Line); err != nil {
			return err
		}
		if spellings[word] == "" {
			spellings[word] = string(b.Words.Word(word))
		}
		token, first := spellings[word], len(r.cells)
		r.cells = append(r.cells, make([]string, len(r.Columns))...)
		for column := len(r.Columns) - 1; column > 0; column-- {
			cut := strings.LastIndexByte(token, '/')
			if lacks := cut < 1 || cut == len(token)-1; lacks && r.source.SkipBadLines {
				r.spoilt = true
				break
			} else if lacks {
				return r.fault(records[0].Line, fmt.Errorf("the model needs feature columns, which %.40q lacks; write each token as word%s, or give columns with the format conll",
					spellings[word], strings.Repeat("/feature", len(r.Columns)-1)))
			}
			token, r.cells[first+column] = token[:cut], token[cut+1:]
		}
		r.cells[first] = token
	}
	for _, record := range b.Records {
		if !record.Continues {
			*r.Records++
		}
	}
	return nil
}
