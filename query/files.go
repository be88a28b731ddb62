package query

import (
	"fmt"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store/text"
)

// sources evaluates to a string, or to the files that FILE names.
func (r *run) sources(e syntax.Text, what string) ([]text.Source, error) {
	file, ok := e.(*syntax.File)
	if !ok {
		s, err := r.text(e, what)
		return []text.Source{text.String(s)}, err
	}
	if r.opts.NoFiles {
		return nil, file.Pos().Errorf("%w", ErrNoFiles).WithHint("pass the text itself, as a string or a $parameter")
	}
	path, err := r.text(file.Path, "FILE")
	if err != nil {
		return nil, err
	}
	if path == "-" {
		return nil, file.Path.Pos().Errorf("FILE cannot read standard input").WithHint(`for a file of that name, write "./-"`)
	}
	sources, err := text.Files([]string{path}, nil)
	if err != nil {
		return nil, at(file.Path, err)
	}
	for i := range sources {
		s := &sources[i]
		err := r.options(file.Options, option{"format", &s.Format}, option{"field", &s.Field}, option{"weight", &s.Weight},
			option{"encoding", &s.Encoding}, option{"skip_bad_lines", &s.SkipBadLines}, option{"literal_markers", &s.LiteralMarkers})
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// noteSkipped tells of the bad lines that reading sources left out.
func (r *run) noteSkipped(sources []text.Source, summaries []text.Summary) {
	for i, summary := range summaries {
		if summary.SkippedLines > 0 {
			r.opts.Notice(fmt.Sprintf("bad lines skipped in %s: %d", sources[i].Name, summary.SkippedLines))
		}
	}
}

// eachRecord visits each line or record, whole and as it was written. The rules
// decide only how long a token may be.
func (r *run) eachRecord(sources []text.Source, rules text.Rules, visit func(line string, record text.Record, from text.Source) error) error {
	for i := range sources {
		sources[i].LiteralMarkers = true // only visit can say where a marker may stand
	}
	var line []byte
	opts := text.Options{Threads: 1, Memory: r.db.Options().Memory / 64, Records: true}
	summaries, err := text.Read(r.ctx, rules, sources, opts, func(b *text.Block) error {
		for _, record := range b.Records {
			if line = append(line, record.Text...); record.Continues {
				continue
			}
			if err := visit(string(line), record, sources[b.Source]); err != nil {
				return err
			}
			line = line[:0]
		}
		return nil
	})
	r.noteSkipped(sources, summaries)
	return err
}

// byLine begins a table, and gives it a row for each line or record of the text.
func (s scoring) byLine(out *result, t *table, row func(line string) ([]any, error)) error {
	if err := out.begin(t); err != nil {
		return err
	}
	// As characters, no line is too long for a token.
	return s.eachRecord(s.sources, text.Rules{Tokens: text.Chars}, func(line string, record text.Record, from text.Source) error {
		cells, err := row(line)
		if err != nil && !from.IsString() {
			return &text.LineError{Name: from.Name, Line: record.Line, Err: err}
		} else if err != nil {
			return fmt.Errorf("line %d: %w", record.Line, err)
		}
		return out.row(cells...)
	})
}
