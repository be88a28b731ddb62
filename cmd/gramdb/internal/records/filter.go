package records

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/gramdb/gramdb/models"
)

// Limits say which records to keep. A value on a limit is within it.
type Limits struct {
	MinPerplexity, MaxPerplexity float64
	MaxOOV                       float64 // as a share of the record's words
}

// A Tally counts records by their fate. One that is dropped counts once, under
// the first reason here that applies.
type Tally struct {
	Kept                         int64
	Blank, Unknown, Above, Below int64
}

// Dropped counts the records that were not kept.
func (t Tally) Dropped() int64 { return t.Blank + t.Unknown + t.Above + t.Below }

// admit counts a record, and reports whether to keep it.
func (t *Tally) admit(total models.Total, limits Limits, noEnd bool) bool {
	words := total.Tokens
	if !noEnd {
		words -= total.Sentences
	}
	switch perplexity := total.Perplexity(); {
	case words == 0:
		t.Blank++
	case float64(total.OOV)/float64(words) > limits.MaxOOV:
		t.Unknown++
	case perplexity > limits.MaxPerplexity:
		t.Above++
	case perplexity < limits.MinPerplexity:
		t.Below++
	default:
		t.Kept++
		return true
	}
	return false
}

// Filter copies the records that are within limits to w, under the header if
// they have one.
func Filter(ctx context.Context, job Job, limits Limits, w io.Writer) (tally Tally, _ error) {
	for _, source := range job.Sources {
		if first := job.Sources[0]; source.ReadAs() != first.ReadAs() {
			return tally, fmt.Errorf("%s is %s and %s is %s, so their records cannot go into one output; filter them separately", first.Name, first.ReadAs(), source.Name, source.ReadAs())
		}
	}
	out := bufio.NewWriterSize(w, 64<<10) // which remembers an error until Flush
	open := false                         // the last line had no ending, as a file's may not
	put := func(raw []byte) {
		if open {
			out.WriteByte('\n')
		}
		out.Write(raw)
		open = !bytes.HasSuffix(raw, []byte("\n")) && !bytes.HasSuffix(raw, []byte("\r"))
	}
	var header []byte
	var headed string // the source that it came from
	err := job.read(ctx, false, func(parts []part) error {
		for _, p := range parts {
			switch name := job.Sources[p.Source].Name; {
			case len(p.Header) == 0:
			case header == nil:
				header, headed = bytes.Clone(p.Header), name
				put(header)
			case !bytes.Equal(lastLine(p.Header), lastLine(header)):
				out.Flush()
				return fmt.Errorf("%s and %s have different headers, so their rows cannot go into one table; filter them separately", headed, name)
			}
			for r := range p.whole() {
				if tally.admit(r.total, limits, job.NoEnd) {
					put(r.raw)
				}
			}
		}
		return out.Flush()
	})
	return tally, err
}

// lastLine returns a header's names, without the titles above them.
func lastLine(header []byte) []byte {
	header = bytes.TrimRight(header, "\r\n")
	return header[bytes.LastIndexAny(header, "\r\n")+1:]
}
