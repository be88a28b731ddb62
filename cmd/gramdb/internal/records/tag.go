package records

import (
	"context"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store/text"
)

// Tag writes a row for each token, with its tag and then the record's other fields.
func Tag(ctx context.Context, job Job, opts models.TagOptions, out *output.Writer) error {
	s := &scoring{Job: job, out: out, own: []string{"record", "sentence", "position", "word", "tag"}}
	if opts.Probs {
		s.own = append(s.own, "prob")
	}
	var (
		record             int64
		sentence, position int
		sh                 *shape
	)
	err := job.Model.Tag(ctx, opts, job.Sources, func(batch []models.Tagged, idle bool) error {
		if len(batch) > 0 && s.columns == nil {
			var sample [][]text.Field
			for i, t := range batch {
				if i == 0 || t.Record != batch[i-1].Record {
					sample = append(sample, t.Fields)
				}
			}
			s.columns = columnsOf(s.own, sample)
			out.Columns(s.columns) // a failed write is remembered, and Flush reports it
		}
		shapes := shapes{scoring: s, known: map[string]*shape{}}
		for _, t := range batch {
			if t.Record != record {
				record, sentence, position, sh = t.Record, 0, 0, shapes.fill(t.Record, t.Fields)
			}
			sentence++
			for i, word := range t.Words {
				position++
				if sh.cells[1], sh.cells[2], sh.cells[3], sh.cells[4] = sentence, position, word, t.Tags[i]; opts.Probs {
					sh.cells[5] = t.Probs[i]
				}
				if err := sh.write(out); err != nil {
					return err
				}
			}
		}
		if idle {
			return out.Flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	if s.columns == nil {
		out.Columns(s.own)
	}
	return out.Flush()
}
