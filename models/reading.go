package models

import (
	"context"
	"slices"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie/bulk"
)

// A reading turns sources into batches of a model's numbers.
type reading struct {
	ReadOptions
	sources        []text.Source
	vocabulary     Vocabulary
	trainedUnknown bool
	budget         store.Options
	size, expected int  // words in a batch: how many are enough, and a guess
	short          bool // the text is known to be too short to overlap its stages

	*batch // being filled
	speller
	numbers   []Word // the speller's, for the words of the block at hand
	midRecord bool
}

// A batch is blocks that are scored together.
type batch struct {
	blocks          []*Scored
	words           []Word  // in the speller's numbers, until it is full
	unknown, begins []int32 // places in words
	held            int64   // bytes of records and spellings
	copies          recordCopies
}

func (m *Model) newReading(opts ReadOptions, sources []text.Source, trainedUnknown bool) *reading {
	r := &reading{ReadOptions: opts, sources: sources, vocabulary: m.Vocabulary(), trainedUnknown: trainedUnknown, budget: m.snapshot.DB().Options()}
	size, known := int64(0), true
	for _, s := range sources {
		n := s.Size()
		size, known = size+max(0, n), known && n >= 0
	}
	r.short = known && size < 1<<20
	// A word takes a few dozen bytes for every component of the model. Only a long
	// text on a large store repays a large batch.
	r.size = int(min(r.budget.Memory/int64(96*m.spec.size()), largestBatch/2))
	if r.short || !isLarge(m.snapshot) {
		r.size = min(r.size, r.budget.Threads<<18)
	}
	r.expected = int(min(size/4+8, int64(r.size+min(r.size, 1<<19))))
	return r
}

func (r *reading) newBatch() *batch { return &batch{words: bulk.Make[Word](0, r.expected)} }

// run calls use with each batch, on this goroutine. Another fills the next meanwhile.
func (r *reading) run(ctx context.Context, use func(*batch) error) ([]text.Summary, error) {
	if r.short {
		return r.fill(ctx, func(b *batch) (*batch, error) { return b, use(b) })
	}
	ctx, cancel := context.WithCancel(ctx)
	full, free := make(chan *batch), make(chan *batch, 2)
	defer func() {
		for cancel(); <-full != nil; {
		}
	}()
	var filled []text.Summary
	var fillErr error
	free <- r.newBatch()
	go func() {
		defer close(full)
		filled, fillErr = r.fill(ctx, func(b *batch) (*batch, error) {
			full <- b
			select {
			case b = <-free:
			case <-ctx.Done():
			}
			return b, ctx.Err()
		})
	}()
	for b := range full {
		if err := use(b); err != nil {
			return nil, err
		}
		free <- b
	}
	return filled, fillErr
}

// fill reads the sources, and exchanges each full batch for one that is done with.
func (r *reading) fill(ctx context.Context, exchange func(*batch) (*batch, error)) ([]text.Summary, error) {
	r.batch = r.newBatch()
	r.words = append(r.words, None)
	flush := func() (err error) {
		if len(r.blocks) == 0 {
			return nil
		}
		if err := r.renumber(); err != nil {
			return err
		}
		if r.seen.Bytes() > r.budget.Memory/8 {
			r.speller = speller{}
		}
		if r.batch, err = exchange(r.batch); err == nil {
			r.copies.trim(r.budget.Memory / 32)
			*r.batch = batch{words: r.words[:0], unknown: r.unknown[:0], begins: r.begins[:0], copies: r.copies}
		}
		return err
	}
	how := text.Options{Threads: r.budget.Threads, Memory: r.budget.Memory / 8, Records: r.Records}
	summaries, err := text.Read(ctx, r.vocabulary.Rules(), r.sources, how, func(b *text.Block) error {
		if r.take(b); b.Idle || len(r.words) >= r.size || 2*r.held+r.seen.Bytes() >= r.budget.Memory/4 {
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return nil, err
	}
	return summaries, nil
}

// take adds a block to the batch, with copies of what is to be kept of it.
func (r *reading) take(b *text.Block) {
	r.numbers = r.intern(r.numbers[:0], b.Words)
	s := &Scored{Source: b.Source, Header: slices.Clone(b.Header), Idle: b.Idle}
	start, from := r.start(), 0
	if r.Words {
		s.local = make([]Word, len(r.words)-start, len(b.Tokens)+len(b.Records)+1)
		s.spelling = make([]int, 1, b.Words.Len()+1)
		for id := range Word(b.Words.Len()) {
			s.spelled = append(s.spelled, b.Words.Word(id)...)
			s.spelling = append(s.spelling, len(s.spelled))
		}
		r.held += int64(cap(s.spelled) + 8*cap(s.spelling) + 4*cap(s.local))
	}
	if len(b.Records) > 0 { // asked for, or needed for their weights
		var size int64
		s.Records, size = r.copies.keep(len(r.blocks), b.Records)
		r.held += size
		for i := range s.Records {
			record := &s.Records[i]
			if r.Records && !r.midRecord && !r.Continuous {
				r.append(s, []Word{None})
			}
			r.append(s, b.Tokens[from:record.End])
			from, record.End, r.midRecord = record.End, len(r.words)-start, record.Continues
		}
	}
	r.append(s, b.Tokens[from:])
	s.end = len(r.words)
	r.blocks = append(r.blocks, s)
}

// start is where the next block begins in the batch.
func (r *reading) start() int {
	if len(r.blocks) == 0 {
		return 0
	}
	return r.blocks[len(r.blocks)-1].end
}

func (r *reading) append(s *Scored, tokens []Word) {
	if r.Words {
		s.local = append(s.local, tokens...)
	}
	start := len(r.words)
	r.words = append(r.words, tokens...)
	words, numbers := r.words[start:], r.numbers
	for i, id := range words {
		words[i] = numbers[id]
	}
}

// renumber puts the batch into the model's numbers.
func (r *reading) renumber() error {
	numbers, err := r.resolve(r.vocabulary, r.budget.Threads)
	if err != nil {
		return err
	}
	words := r.words
	for i, id := range words {
		switch words[i] = numbers[id]; {
		case words[i] == None && id != None, id == Unknown && !r.trainedUnknown:
			words[i], r.unknown = Unknown, append(r.unknown, int32(i))
		case r.NoBegin && id == Begin:
			words[i], r.begins = None, append(r.begins, int32(i))
		}
	}
	return nil
}

// finish gives the blocks their tokens and predictions.
func (b *batch) finish(predictions []Prediction, noEnd bool) []*Scored {
	for _, at := range b.unknown {
		predictions[at].OOV = true
	}
	for _, at := range b.begins {
		b.words[at] = Begin
	}
	for i := 0; noEnd && i < len(b.words); i++ {
		if b.words[i] == End {
			b.words[i] = None
		}
	}
	start := 0
	for _, block := range b.blocks {
		block.Tokens, block.Predictions, start = b.words[start:block.end], predictions[start:block.end], block.end
	}
	return b.blocks
}
