package models

import (
	"cmp"
	"context"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie/bulk"
)

// ReadOptions say how Read scores text, and what it keeps of it.
type ReadOptions struct {
	// Records keeps each line or record, blank ones too. A model that adapts
	// starts afresh with each, unless Continuous is set.
	Records    bool
	Continuous bool
	Words      bool // keep the spellings, for Scored.Word
	NoBegin    bool // score each sentence without <s> before it
	NoEnd      bool // do not score </s>
}

// A Scored is a block of text with its predictions.
type Scored struct {
	Source int    // index into the sources
	Header []byte // as in text.Block
	// Tokens are the model's numbers. Begin starts each sentence, and those
	// above it were scored and have a Prediction at the same index.
	Tokens      []Word
	Predictions []Prediction
	Records     []text.Record // if asked for or weighted; their Ends are indexes into Tokens
	// Idle says that no more input was ready, so output should be flushed.
	Idle bool

	end      int    // of Tokens in the batch
	local    []Word // each token's number in spelled
	spelled  []byte
	spelling []int // where each ends in spelled
}

// Word returns token i as the text had it, even if the model does not know it.
// It needs ReadOptions.Words.
func (b *Scored) Word(i int) []byte {
	if b.local == nil {
		return nil
	}
	return b.spelled[b.spelling[b.local[i]]:b.spelling[b.local[i]+1]]
}

// Score returns the total of a text, in which each line is a sentence.
func (m *Model) Score(ctx context.Context, s string) (Total, error) {
	return m.Perplexity(ctx, text.String(s))
}

// Perplexity returns the total of files or other sources. Each sentence begins
// at <s>, and its </s> is scored.
func (m *Model) Perplexity(ctx context.Context, sources ...text.Source) (total Total, _ error) {
	_, err := m.Read(ctx, ReadOptions{}, sources, func(blocks []*Scored) error {
		for _, b := range blocks {
			total.Add(b.Sum())
		}
		return nil
	})
	return total, err
}

// Read scores sources of any size on all cores, within the store's memory budget.
// It calls use with the next blocks, in input order, as soon as it has a large
// batch or the input pauses. The blocks are valid only during the call.
func (m *Model) Read(ctx context.Context, opts ReadOptions, sources []text.Source, use func([]*Scored) error) ([]text.Summary, error) {
	defer m.snapshot.Hold().Release()
	trained, err := m.Vocabulary().HasUnknown()
	if err = cmp.Or(err, m.snapshot.Err()); err != nil {
		return nil, err
	}
	// Outside scores keep their place from record to record, but not into a new text.
	s, reuse := &scratch{}, !m.spec.readsFiles()
	if reuse {
		s = m.scratch()
	} else {
		s.Predictor = m.estimator.Predictor()
	}
	r, predictions := m.newReading(opts, sources, trained), []Prediction(nil)
	summaries, err := r.run(ctx, func(b *batch) error {
		predictions = bulk.Resize(predictions, max(len(b.words), r.expected))[:len(b.words)]
		if err := s.Predict(ctx, b.words, predictions); err != nil {
			return err
		}
		return use(b.finish(predictions, opts.NoEnd))
	})
	if err == nil && reuse && cap(predictions) < 1<<16 { // else the predictor has large buffers, best let go
		m.idle.put(s)
	}
	return summaries, err
}
