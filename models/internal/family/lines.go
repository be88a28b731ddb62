package family

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/gramdb/gramdb/store/text"
)

// Fields visits each line of a source in a family's own format, split at the white
// space that rules split at. It gives an error of visit the file and the line,
// unless it has them.
func (j *Job) Fields(ctx context.Context, source text.Source, rules text.Rules, visit func(fields []string, line int) error) error {
	if source.SkipBadLines || source.Field != "" || source.Weight != "" || source.Format != "" && source.Format != "text" {
		return fmt.Errorf("%s reads %s whole, in a format of its own; leave out format, field, weight and skip_bad_lines", j.Kind, source.Name)
	}
	source.Format, source.LiteralMarkers = "text", true
	isSpace := func(c rune) bool { return unicode.IsSpace(c) && (c <= ' ' || rules.Tokens != text.Exact) }
	var line []byte
	size, how := source.Size(), text.Options{Threads: j.Threads, Memory: j.Memory / 8, Records: true}
	_, err := text.Read(ctx, text.Rules{Tokens: text.Exact}, []text.Source{source}, how, func(b *text.Block) error {
		done := -1.0
		if size > 0 {
			done = min(1, float64(b.Read)/float64(size))
		}
		j.Progress("reading", done)
		for _, record := range b.Records {
			if line = append(line, record.Text...); record.Continues {
				continue
			}
			err := visit(strings.FieldsFunc(string(line), isSpace), record.Line)
			if _, placed := errors.AsType[*text.LineError](err); placed {
				return err
			} else if err != nil {
				return &text.LineError{Name: source.Name, Line: record.Line, Err: err}
			}
			line = line[:0]
		}
		return j.Afford(10 * int64(len(line)))
	})
	return err
}
