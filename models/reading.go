package models

import (
	"context"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie/bulk"
)

// A reading gathers blocks into batches, which score faster the larger they are.
type reading struct {
	*Model
	ReadOptions
	predictor      family.Predictor
	use            func([]*Scored) error
	trainedUnknown bool
	memory         int64
	usual, most    int // words in a batch

	speller
	numbers []Word // the speller's, for the words of the block at hand

	blocks      []*Scored
	words       []Word  // in the speller's numbers, until flush
	unknown     []int32 // places in words
	begins      []int32
	predictions []Prediction
	held        int64 // bytes of records and spellings
	copies      recordCopies
	midRecord   bool
}

// batchSizes returns how many words to score at once, and the most that fit, each
// taking a few dozen bytes for every component of the model. Only a large store
// repays a large batch.
func (m *Model) batchSizes() (usual, most int) {
	budget := m.snapshot.DB().Options()
	most = int(min(budget.Memory/int64(96*m.spec.size()), largestBatch/2))
	if isLarge(m.snapshot) {
		return most, most
	}
	return min(most, budget.Threads<<18), most
}

// full prefers as many blocks for each thread, since callers share them out.
func (r *reading) full() bool {
	even := len(r.blocks)%r.snapshot.DB().Options().Threads == 0
	return len(r.words) >= r.usual && even || len(r.words) >= r.most || r.held+r.seen.Bytes() >= r.memory/4
}

// expected guesses the size of the first batch, to save growing it.
func (r *reading) expected(sources []text.Source) int {
	var size int64
	for _, s := range sources {
		size += max(0, s.Size())
	}
	return int(min(size/4+8, int64(r.usual+1<<19)))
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
	numbers, err := r.resolve(r.Vocabulary(), r.snapshot.DB().Options().Threads)
	if err != nil {
		return err
	}
	for i, id := range r.words {
		switch r.words[i] = numbers[id]; {
		case r.words[i] == None && id != None, id == Unknown && !r.trainedUnknown:
			r.words[i], r.unknown = Unknown, append(r.unknown, int32(i))
		case id == Begin && r.NoBegin:
			r.words[i], r.begins = None, append(r.begins, int32(i))
		}
	}
	return nil
}

// flush scores the batch and hands it over.
func (r *reading) flush(ctx context.Context) error {
	if len(r.blocks) == 0 {
		return nil
	}
	if err := r.renumber(); err != nil {
		return err
	}
	r.predictions = bulk.Resize(r.predictions, len(r.words))
	if err := r.predictor.Predict(ctx, r.words, r.predictions); err != nil {
		return err
	}
	for _, at := range r.unknown {
		r.predictions[at].OOV = true
	}
	for _, at := range r.begins {
		r.words[at] = Begin
	}
	for i := 0; r.NoEnd && i < len(r.words); i++ {
		if r.words[i] == End {
			r.words[i] = None
		}
	}
	start := 0
	for _, b := range r.blocks {
		b.Tokens, b.Predictions, start = r.words[start:b.end], r.predictions[start:b.end], b.end
	}
	err := r.use(r.blocks)
	if r.seen.Bytes() > r.memory/8 {
		r.speller = speller{}
	}
	r.copies.trim(r.memory / 32)
	r.blocks, r.words, r.unknown, r.begins, r.held = nil, r.words[:0], r.unknown[:0], r.begins[:0], 0
	return err
}
