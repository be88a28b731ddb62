// Package records runs a model over the lines or records of files, in input
// order and as they arrive. [Score] writes a row for each record or token, [Tag]
// one for each token, and [Filter] passes on the records that are within limits.
package records

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A Job is what to read, and with which model.
type Job struct {
	Model   *models.Model
	Sources []text.Source
	NoEnd   bool          // do not score </s>
	SLOR    bool          // give each record's SLOR, which takes a second pass over its tokens
	Options store.Options // as an open store has them

	numbered bool // the output gives each record's number
}

// A record is a line or a record of another format, as far as it has been read.
type record struct {
	number    int64 // from 1, across all sources
	total     models.Total
	unigram   float64 // with Job.SLOR, the log10 of its words alone
	raw, text []byte
	fields    []text.Field
}

// A part is a block with what it needs of earlier ones, so that it can be worked
// on alone. A very long line spans several.
type part struct {
	*models.Scored
	first    record    // its first record, as far as earlier blocks had it
	unigrams []float64 // of each record, with Job.SLOR
}

// read calls use with each batch of parts.
func (j Job) read(ctx context.Context, words bool, use func([]part) error) error {
	next, source := record{number: 1}, -1
	var seen coverage
	longest := text.RecordLimit(j.Options.Memory / 8) // it is scored in pieces; only its copies add up
	opts := models.ReadOptions{Records: true, Words: words, NoEnd: j.NoEnd}
	summaries, err := j.Model.Read(ctx, opts, j.Sources, func(blocks []*models.Scored) error {
		parts := make([]part, len(blocks))
		for i, block := range blocks {
			parts[i] = part{Scored: block, first: next}
			seen.add(block)
			for k, from := 0, 0; j.SLOR && k < len(block.Records); k++ {
				unigram, err := j.Model.UnigramLog10(ctx, block.Tokens[from:block.Records[k].End])
				if err != nil {
					return err
				}
				parts[i].unigrams, from = append(parts[i].unigrams, unigram), block.Records[k].End
			}
			if len(block.Records) > 0 {
				first := &block.Records[0]
				if block.Source != source {
					source = block.Source
					j.noteJSON(j.Sources[source], first)
				}
				if next.raw != nil && len(next.raw)+len(first.Raw) > longest {
					tooLong := &text.LineError{Name: j.Sources[source].Name, Line: first.Line, Err: &text.TooLongError{Limit: longest}}
					return cmp.Or(use(parts[:i]), error(tooLong))
				}
			}
			switch n := len(block.Records); {
			case n == 0:
			case !block.Records[n-1].Continues:
				next = record{number: next.number + int64(n)}
			case words: // rows of words do not show the text
				next = parts[i].record(n-1, false)
			default:
				next = parts[i].record(n-1, true)
				// The block's bytes will not last.
				if n > 1 || parts[i].first.raw == nil {
					next.raw, next.text = append([]byte(nil), next.raw...), append([]byte(nil), next.text...)
				}
			}
		}
		return use(parts)
	})
	for i, summary := range summaries {
		if summary.SkippedLines > 0 {
			j.Options.Notice(fmt.Sprintf("%s: bad lines skipped: %d", j.Sources[i].Name, summary.SkippedLines))
		}
		if summary.PassedRows > 0 && j.numbered {
			j.Options.Notice(fmt.Sprintf("%s: rows that are blank or no record, and so have no row or number in the output: %d", j.Sources[i].Name, summary.PassedRows))
		}
	}
	// A few unknown words in a short text are no sign of a mistake.
	if err == nil && seen.unknown >= 10 && 10*seen.unknown > seen.tokens {
		j.Options.Notice(fmt.Sprintf("%.1f%% of the tokens are unknown words; check that the text has the case and the spacing of the model's (%s)",
			100*float64(seen.unknown)/float64(seen.tokens), j.Model.Vocabulary().Rules().Describe()))
	}
	return err
}

// A coverage counts the scored tokens, at far less cost than their total.
type coverage struct{ tokens, unknown int64 }

func (c *coverage) add(block *models.Scored) {
	tokens := c.tokens
	for i, word := range block.Tokens {
		if word > models.Begin {
			tokens++
		}
		if word == models.Unknown && block.Predictions[i].OOV {
			c.unknown++
		}
	}
	c.tokens = tokens
}

// noteJSON says if a source that is read as text for want of a format begins as JSON Lines do.
func (j Job) noteJSON(source text.Source, first *text.Record) {
	line := bytes.TrimSpace(first.Text)
	if source.Format != "" || source.ReadAs() != "text" || !bytes.HasPrefix(line, []byte("{")) {
		return
	}
	if json.Valid(line) || first.Continues && bytes.HasPrefix(line, []byte(`{"`)) {
		j.Options.Notice(source.Name + " begins with a JSON object, but is read as plain text; if it is JSON Lines, pass --format jsonl")
	}
}

// record returns the part's ith record, with what earlier blocks had of it.
func (p part) record(i int, withText bool) record {
	in := &p.Records[i]
	r, from := p.first, 0
	if i > 0 {
		r, from = record{number: r.number + int64(i)}, p.Records[i-1].End
	}
	r.total.Add(p.Total(from, in.End))
	if r.fields = in.Fields; p.unigrams != nil {
		r.unigram += p.unigrams[i]
	}
	switch {
	case !withText:
	case r.raw == nil:
		r.raw, r.text = in.Raw, in.Text
	default:
		r.raw, r.text = append(r.raw, in.Raw...), append(r.text, in.Text...)
	}
	return r
}

// whole yields the records that end in the part.
func (p part) whole() iter.Seq[record] {
	return func(yield func(record) bool) {
		for i := range p.Records {
			if !p.Records[i].Continues && !yield(p.record(i, true)) {
				return
			}
		}
	}
}
