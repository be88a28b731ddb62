package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/tagging"
	"github.com/gramdb/gramdb/store/text"
)

// TagOptions say how Tag decodes. The zero value finds each sentence's likeliest tags.
type TagOptions struct {
	Greedy bool // settle each tag in turn, from the left
	Probs  bool // work out Tagged.Probs
}

// A Tagged is a sentence with a tag for each word.
type Tagged struct {
	Words, Tags []string
	Probs       []float64 // of each tag, given the whole sentence

	// Record numbers the sentence's line or record, from 1 across the sources. In
	// columns, each sentence is a record. Fields are that record's others.
	Record int64
	Fields []text.Field
}

// An Evaluation counts Tokens and those that were Right, and the spans Expected,
// Found and Matched. Its methods are Accuracy, Precision, Recall and F1.
type Evaluation = tagging.Evaluation

func (m *Model) tagger() (tagging.Tagger, error) {
	t, ok := m.trained.(tagging.Tagger)
	if !ok {
		return nil, fmt.Errorf("%v is not a tagger; name a model that was trained as hmm or memm", m.spec)
	}
	if len(t.Tags()) == 0 {
		return nil, fmt.Errorf("all the text of %v has been removed; add some first", m.spec)
	}
	return t, nil
}

// Tag tags sources of any size on all cores, and gives use the sentences in order.
// idle says that no more input was ready, so output should be flushed.
//
// A source is text unless its Format or suffix is conll or conllu. In text, a
// model with feature columns takes each token as word/feature.
func (m *Model) Tag(ctx context.Context, opts TagOptions, sources []text.Source, use func(batch []Tagged, idle bool) error) error {
	t, err := m.tagger()
	if err != nil {
		return err
	}
	return m.tag(ctx, t, opts, conll.Options{Plain: true, Records: new(int64)}, sources, func(_ []conll.Sentence, batch []Tagged, idle bool) error { return use(batch, idle) })
}

// Evaluate compares the model's tags with those of files laid out as its training
// text was, as the conlleval script of CoNLL-2000 does.
func (m *Model) Evaluate(ctx context.Context, opts TagOptions, sources ...text.Source) (e Evaluation, _ error) {
	t, err := m.tagger()
	if err != nil {
		return e, err
	}
	if t.Layout().Tag == 0 {
		return e, fmt.Errorf("%v was trained without tags, so it has none to compare; PERPLEXITY measures it", m.spec)
	}
	spans := tagging.MarksSpans(t.Tags())
	var right []string
	err = m.tag(ctx, t, opts, conll.Options{}, sources, func(read []conll.Sentence, batch []Tagged, _ bool) error {
		var census tagging.Census
		for i, s := range read {
			if right = right[:0]; spans {
				census.Count(&s)
			}
			for j := range s.Len() {
				right = append(right, tagging.TagAt(&s, j))
			}
			tagging.Compare(&e, right, batch[i].Tags, spans)
		}
		return census.Check(t.Tags())
	})
	if err == nil && e.Tokens == 0 {
		err = errors.New("there is no tagged text to evaluate on")
	}
	return e, err
}

func (m *Model) tag(ctx context.Context, t tagging.Tagger, opts TagOptions, how conll.Options, sources []text.Source,
	use func([]conll.Sentence, []Tagged, bool) error) error {
	job := newJob(m.snapshot.DB(), "", nil)
	how.Budget, how.Notice = text.Options{Threads: job.Threads, Memory: job.Memory / 32}, job.Notice
	decoders := make([]*tagging.Decoder, job.Threads)
	return t.Layout().Scan(ctx, sources, how, func(read []conll.Sentence, idle bool) error {
		batch, faults := make([]Tagged, len(read)), make([]error, len(read))
		family.Share(job.Threads, len(read), func(thread, i int) {
			if faults[i] = ctx.Err(); faults[i] != nil {
				return
			}
			if decoders[thread] == nil {
				decoders[thread] = tagging.NewDecoder(t)
			}
			s := &read[i]
			out := Tagged{Words: make([]string, s.Len()), Tags: make([]string, s.Len()), Record: s.Record, Fields: s.Fields}
			for j := range out.Words {
				out.Words[j] = s.Token(j)[0]
			}
			if opts.Probs {
				out.Probs = make([]float64, s.Len())
			}
			batch[i], faults[i] = out, decoders[thread].Tag(s, opts.Greedy, out.Tags, out.Probs)
		})
		if err := cmp.Or(faults...); err != nil {
			return err
		}
		return use(read, batch, idle)
	})
}
