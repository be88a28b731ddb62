package records

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/models"
)

var (
	recordColumns = []string{"record", "text", "tokens", "oov", "log10", "perplexity"}
	wordColumns   = []string{"record", "sentence", "position", "word", "prob", "log10", "bits", "order", "oov"}
)

// A scoring is one call of Score.
type scoring struct {
	Job
	words   bool
	out     *output.Writer
	own     []string // the columns that do not come from the input
	columns []string // those and the input's, once the header is written
	lost    sync.Once
	buffers sync.Pool // of *[]byte
}

// Score writes a row for each record or, with words, for each token. The
// record's other fields follow the scores.
func Score(ctx context.Context, job Job, words bool, out *output.Writer) error {
	s := &scoring{Job: job, words: words, out: out, own: recordColumns}
	if words {
		s.own = wordColumns
	} else if job.SLOR {
		s.own = append(slices.Clip(recordColumns), "slor")
	}
	s.buffers.New = func() any { return new([]byte) }
	return s.run(ctx, s.write)
}

// run reads the job, and has write give the rows of each batch under the header.
func (s *scoring) run(ctx context.Context, write func(context.Context, []part) error) error {
	s.numbered = true
	out, words := s.out, s.words
	err := s.read(ctx, words, func(parts []part) error {
		parts = slices.DeleteFunc(parts, func(p part) bool { // those that give no row
			return len(p.Records) == 0 || !words && p.Records[0].Continues
		})
		if len(parts) == 0 {
			return nil
		}
		if s.columns == nil {
			s.columns = header(s.own, parts)
			out.Columns(s.columns) // a failed write is remembered, and Flush reports it
		}
		if err := write(ctx, parts); err != nil {
			return err
		}
		return out.Flush()
	})
	if err != nil || s.columns != nil {
		return err
	}
	out.Columns(s.own)
	return out.Flush()
}

// write formats parts on all threads. Each waits for the one before to finish
// before it writes, which it does at its end or when its buffer is full.
func (s *scoring) write(ctx context.Context, parts []part) error {
	if s.out.Encoder() == nil {
		for _, p := range parts {
			if err := s.rows(ctx, p, func(_ *shape, cells []any) error { return s.out.Row(cells) }); err != nil {
				return err
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Options.Threads)
	turn := make(chan struct{})
	close(turn)
	for _, p := range parts {
		mine, next := turn, make(chan struct{})
		turn = next
		group.Go(func() error {
			err := s.encode(ctx, p, mine)
			if err == nil {
				close(next)
			}
			return err
		})
	}
	return group.Wait()
}

func (s *scoring) encode(ctx context.Context, p part, turn <-chan struct{}) error {
	full := int(s.Options.Memory) / 32 / s.Options.Threads
	pooled := s.buffers.Get().(*[]byte)
	defer s.buffers.Put(pooled)
	buf := slices.Grow((*pooled)[:0], min(full, 16*len(p.Tokens)))
	flush := func() error {
		select {
		case <-turn:
		case <-ctx.Done():
			return ctx.Err()
		}
		*pooled, buf = buf, buf[:0]
		return s.out.WriteEncoded(*pooled)
	}
	err := s.rows(ctx, p, func(sh *shape, cells []any) error {
		if buf = sh.encoder.AppendRow(buf, cells); len(buf) >= full {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// rows passes on the rows of a part.
func (s *scoring) rows(ctx context.Context, p part, emit func(*shape, []any) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	shapes := shapes{scoring: s, known: map[string]*shape{}}
	if s.words {
		return wordRows(p, &shapes, emit)
	}
	for r := range p.whole() {
		sh := shapes.fill(r.number, r.fields)
		cells := sh.cells
		cells[1], cells[2], cells[3], cells[4], cells[5] = s.cell(r.text), r.total.Tokens, r.total.OOV, nil, nil
		if r.total.Tokens > 0 {
			cells[4], cells[5] = r.total.Log10, r.total.Perplexity()
		}
		if s.SLOR {
			if cells[6] = nil; r.total.Tokens > 0 {
				cells[6] = r.total.SLOR(r.unigram)
			}
		}
		if err := emit(sh, cells); err != nil {
			return err
		}
	}
	return nil
}

func wordRows(p part, shapes *shapes, emit func(*shape, []any) error) error {
	sentence, position, at := p.first.total.Sentences, p.first.total.Tokens, 0
	for i := range p.Records {
		sh := shapes.fill(p.first.number+int64(i), p.Records[i].Fields)
		for cells := sh.cells; at < p.Records[i].End; at++ {
			if p.Tokens[at] == models.Begin {
				sentence++
			}
			if p.Tokens[at] <= models.Begin {
				continue
			}
			position++
			w := p.Predictions[at]
			cells[1], cells[2], cells[3] = sentence, position, shapes.cell(p.Word(at))
			cells[4], cells[5], cells[6], cells[7], cells[8] = w.Prob, w.Log10(), w.Bits(), int(w.Order), w.OOV
			if err := emit(sh, cells); err != nil {
				return err
			}
		}
		sentence, position = 0, 0
	}
	return nil
}

// cell returns text as a string. An encoder is done with it before the text changes.
func (s *scoring) cell(text []byte) string {
	if s.out.Encoder() == nil {
		return string(text)
	}
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// reportLost says, once, that a field came too late for the header.
func (s *scoring) reportLost(field string) {
	s.lost.Do(func() {
		s.Options.Notice(fmt.Sprintf("the field %q is left out, as the first records lack it; --output json keeps every field", field))
	})
}
