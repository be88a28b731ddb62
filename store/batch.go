package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/gramdb/gramdb/store/internal/spill"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A batch is text that has been read and tokenised, with numbers of its own for
// words. That needs no lock, so slow input holds up no other writer.
type batch struct {
	db      *DB
	rules   text.Rules
	words   *text.Lexicon
	spelled int64   // bytes in words
	census  *census // replaces words once they outgrow the budget
	parts   []part
	space   *spill.Space
	first   []string // the first sentence, or its start
}

// A part is the text of one source.
type part struct {
	source text.Source
	text.Summary
	blocks            []tokenBlock
	sentences, tokens int64
	skipped           bool
}

// A tokenBlock is spilled tokens. If weighted, the length and the weight of each
// record come before its tokens, as three words.
type tokenBlock struct {
	at       int64
	size     int
	weighted bool
}

func asBytes(words []trie.Word) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

func (db *DB) readBatch(ctx context.Context, rules text.Rules, sources []text.Source) (*batch, error) {
	b := &batch{db: db, rules: rules, words: text.NewLexicon(), parts: make([]part, len(sources))}
	b.space = spill.New(db.share(tokenShare), db.disk.Scratch)
	starts := make([]float64, len(sources)+1) // of each source, in bytes on disk
	for i, source := range sources {
		b.parts[i].source = source
		if starts[i+1] = starts[i] + float64(source.Size()); source.Size() < 0 {
			starts[i+1] = math.NaN()
		}
	}
	var numbers, weighted []trie.Word
	opts := text.Options{Threads: db.opts.Threads, Memory: db.share(readingShare), Hash: true}
	summaries, err := text.Read(ctx, rules, sources, opts, func(block *text.Block) error {
		done := (starts[block.Source] + float64(block.Read)) / starts[len(sources)]
		if math.IsNaN(done) {
			done = -1
		}
		db.opts.Progress("reading", done)
		if numbers = b.intern(numbers[:0], block.Words); b.census != nil || len(block.Tokens) == 0 {
			return nil
		}
		if b.first == nil {
			b.first = firstSentence(block)
		}
		return b.parts[block.Source].keep(b.space, block, numbers, &weighted)
	})
	if err == nil && b.census != nil {
		words, spelled := b.census.estimate()
		err = db.fitVocabulary(max(words, db.share(vocabularyShare)/updateCost+1), spelled, updateCost)
	}
	if err != nil {
		b.space.Close()
		return nil, err
	}
	for i, summary := range summaries {
		if b.parts[i].Summary = summary; summary.SkippedLines > 0 {
			db.opts.Notice(fmt.Sprintf("%s: bad lines skipped: %d", sources[i].Name, summary.SkippedLines))
		}
	}
	return b, nil
}

// intern appends the batch's number for each word of a block.
func (b *batch) intern(numbers []trie.Word, words *text.Lexicon) []trie.Word {
	if b.census == nil && b.db.fitVocabulary(int64(b.words.Len()), b.spelled, updateCost) != nil {
		b.census = newCensus()
		for id := range trie.Word(b.words.Len()) {
			b.census.add(b.words.Word(id))
		}
		b.words = nil
	}
	numbers = append(numbers, trie.None, trie.Begin, trie.End, trie.Unknown)
	for id := trie.FirstWord; int(id) < words.Len(); id++ {
		word := words.Word(id)
		if b.census != nil {
			b.census.add(word)
			continue
		}
		known := b.words.Len()
		if numbers = append(numbers, b.words.Intern(word)); b.words.Len() > known {
			b.spelled += int64(len(word))
		}
	}
	return numbers
}

func firstSentence(block *text.Block) (tokens []string) {
	for _, id := range block.Tokens[1:min(len(block.Tokens), 40)] {
		if id == trie.End {
			break
		}
		tokens = append(tokens, string(block.Words.Word(id)))
	}
	return tokens
}

// keep renumbers, tallies and spills a block's tokens.
func (p *part) keep(space *spill.Space, block *text.Block, numbers []trie.Word, buf *[]trie.Word) error {
	tokens, weighted := block.Tokens, len(block.Records) > 0
	for i, id := range tokens {
		tokens[i] = numbers[id]
	}
	if !weighted {
		p.tally(tokens, 1)
	} else {
		tokens = (*buf)[:0]
		start := 0
		for _, r := range block.Records {
			if r.Weight > (math.MaxInt64-p.tokens)/int64(r.End-start+1) {
				return &text.LineError{Name: p.source.Name, Line: r.Line, Err: trie.ErrOverflow}
			}
			if r.Weight > 0 {
				p.tally(block.Tokens[start:r.End], r.Weight)
				tokens = append(tokens, trie.Word(r.End-start), trie.Word(r.Weight), trie.Word(r.Weight>>32))
				tokens = append(tokens, block.Tokens[start:r.End]...)
			}
			start = r.End
		}
		*buf = tokens
	}
	at, err := space.Append(asBytes(tokens))
	p.blocks = append(p.blocks, tokenBlock{at, len(tokens), weighted})
	return err
}

func (p *part) tally(tokens []trie.Word, weight int64) {
	begun := 0
	for _, id := range tokens {
		if id == trie.Begin {
			begun++
		}
	}
	p.sentences += int64(begun) * weight
	p.tokens += int64(len(tokens)-begun) * weight
}

// replay visits the tokens of the parts that are not skipped, a piece at a time.
// The weight is 0 for text that has none. visit may overwrite the tokens.
func (b *batch) replay(ctx context.Context, visit func(tokens []trie.Word, weight int64) error) error {
	var buf []trie.Word
	for i := range b.parts {
		if b.parts[i].skipped {
			continue
		}
		for _, block := range b.parts[i].blocks {
			buf = slices.Grow(buf[:0], block.size)[:block.size]
			err := ctx.Err()
			if err == nil {
				err = b.space.ReadAt(asBytes(buf), block.at)
			}
			if err == nil && !block.weighted {
				err = visit(buf, 0)
			}
			for rest := buf; err == nil && block.weighted && len(rest) > 0; rest = rest[3+rest[0]:] {
				err = visit(rest[3:][:rest[0]], int64(rest[1])|int64(rest[2])<<32)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// vocabulary and feed make a batch an input.

func (b *batch) vocabulary(ctx context.Context) (*text.Lexicon, []uint64, error) {
	words, counts := b.words, make([]uint64, b.words.Len())
	b.words = nil
	return words, counts, b.replay(ctx, func(tokens []trie.Word, weight int64) error {
		for _, id := range tokens {
			counts[id] += uint64(max(weight, 1))
		}
		return nil
	})
}

func (b *batch) feed(ctx context.Context, numbers []trie.Word, to *intake) error {
	defer b.space.Close()
	return b.replay(ctx, func(tokens []trie.Word, weight int64) error {
		for i, id := range tokens {
			tokens[i] = numbers[id]
		}
		return to.addText(tokens, weight)
	})
}
