package models

import (
	"context"
	"slices"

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
	if err != nil {
		return nil, err
	}
	budget := m.snapshot.DB().Options()
	// Outside scores keep their place from record to record, but not into a new text.
	s, reuse := &scratch{}, !m.spec.readsFiles()
	if reuse {
		s = m.scratch()
	} else {
		s.Predictor = m.estimator.Predictor()
	}
	r := &reading{Model: m, ReadOptions: opts, predictor: s.Predictor, use: use, trainedUnknown: trained, memory: budget.Memory, size: m.batchSize()}
	r.words = append(bulk.Make[Word](0, r.expected(sources)), None)
	how := text.Options{Threads: budget.Threads, Memory: budget.Memory / 8, Records: opts.Records}
	summaries, err := text.Read(ctx, m.Vocabulary().Rules(), sources, how, func(b *text.Block) error {
		if r.take(b); !b.Idle && !r.full() {
			return nil
		}
		return r.flush(ctx)
	})
	if err != nil {
		return nil, err
	}
	if err := r.flush(ctx); err != nil {
		return nil, err
	}
	if reuse && cap(r.words) < 1<<16 { // else the predictor has large buffers, best let go
		m.idle.put(s)
	}
	return summaries, nil
}

// A reading gathers blocks into batches, which score faster the larger they are.
type reading struct {
	*Model
	ReadOptions
	predictor      Predictor
	use            func([]*Scored) error
	trainedUnknown bool
	memory         int64
	size           int // of a batch

	speller
	numbers []Word // the speller's, for the words of the block at hand

	blocks      []*Scored
	words       []Word  // in the speller's numbers, until flush
	unknown     []int32 // places in words
	begins      []int32
	predictions []Prediction
	held        int64 // bytes of records and spellings
	midRecord   bool
}

// batchSize is the most words to score at once, each taking a few dozen bytes
// for every component of the model. Only a large store repays a large batch.
func (m *Model) batchSize() int {
	budget, size := m.snapshot.DB().Options(), int64(largestBatch/2)
	if !isLarge(m.snapshot) {
		size = min(size, int64(budget.Threads)<<18)
	}
	return int(min(budget.Memory/int64(96*m.spec.size()), size))
}

func (r *reading) full() bool {
	return len(r.words) >= r.size || r.held+r.seen.Bytes() >= r.memory/4
}

// expected guesses the size of the first batch, to save growing it.
func (r *reading) expected(sources []text.Source) int {
	var size int64
	for _, s := range sources {
		size += max(0, s.Size())
	}
	return int(min(size/4+8, int64(r.size+1<<19)))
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
		s.Records = r.copyRecords(b.Records)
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

func (r *reading) copyRecords(records []text.Record) []text.Record {
	size, fields := 0, 0
	for _, record := range records {
		if size, fields = size+len(record.Raw), fields+len(record.Fields); !startsWith(record.Raw, record.Text) {
			size += len(record.Text)
		}
		for _, f := range record.Fields {
			size += len(f.Value)
		}
	}
	r.held += int64(size + 112*len(records) + 48*fields)
	arena, allFields := make([]byte, 0, size), make([]text.Field, 0, fields)
	keep := func(b []byte) []byte {
		if b == nil {
			return nil
		}
		arena = append(arena, b...)
		return slices.Clip(arena[len(arena)-len(b):])
	}
	records = slices.Clone(records)
	for i := range records {
		record := &records[i]
		if raw := keep(record.Raw); startsWith(record.Raw, record.Text) {
			record.Raw, record.Text = raw, raw[:len(record.Text):len(record.Text)]
		} else {
			record.Raw, record.Text = raw, keep(record.Text)
		}
		for _, f := range record.Fields {
			f.Value = keep(f.Value)
			allFields = append(allFields, f)
		}
		record.Fields = slices.Clip(allFields[len(allFields)-len(record.Fields):])
	}
	return records
}

// startsWith reports whether part is the very memory that whole starts with.
func startsWith(whole, part []byte) bool {
	return 0 < len(part) && len(part) <= len(whole) && &part[0] == &whole[0]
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
	r.blocks, r.words, r.unknown, r.begins, r.held = nil, r.words[:0], r.unknown[:0], r.begins[:0], 0
	return err
}
