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

// A batch is text or count tables that have been read and tokenised, with numbers
// of its own for words. That needs no lock, so slow input holds up no other writer.
type batch struct {
	db     *DB
	rules  text.Rules
	tables bool
	order  int // of the longest rows of tables to keep, or 0 for all
	words  *wordSet
	parts  []part
	space  *spill.Space
	first  []string // the first sentence, or its start
}

// A part is what one source holds.
type part struct {
	source text.Source
	text.Summary
	blocks            []tokenBlock
	sentences, tokens int64
	size              int64 // what it will pass to intake.count
	skipped           bool

	// Of a count table:
	rows, total       int64 // kept, and the sum of their counts
	longest           int
	tooLong, crossing int64 // rows left out
}

// A tokenBlock is spilled tokens or, if weighted, text.Rows of records or n-grams.
type tokenBlock struct {
	at       int64
	size     int
	weighted bool
}

func asBytes(words []trie.Word) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// read fills the batch. Unless it fails, the caller must close b.space.
func (b *batch) read(ctx context.Context, sources []text.Source) error {
	db := b.db
	sources, err := text.TableFiles(sources, b.order)
	if err != nil {
		return err
	}
	b.words, b.parts = db.newWordSet(), make([]part, len(sources))
	b.space = spill.New(db.share(tokenShare), db.disk.Scratch)
	starts := make([]float64, len(sources)+1) // of each source, in bytes on disk
	for i, source := range sources {
		b.parts[i].source = source
		if starts[i+1] = starts[i] + float64(source.Size()); source.Size() < 0 {
			starts[i+1] = math.NaN()
		}
	}
	var numbers, weighted []trie.Word
	opts := text.Options{Threads: db.opts.Threads, Memory: db.share(readingShare), Hash: true, Tables: b.tables}
	summaries, err := text.Read(ctx, b.rules, sources, opts, func(block *text.Block) error {
		done := (starts[block.Source] + float64(block.Read)) / starts[len(sources)]
		if math.IsNaN(done) {
			done = -1
		}
		db.opts.Progress("reading", done)
		var fits bool
		if numbers, fits = b.words.intern(numbers[:0], block.Words); !fits || len(block.Tokens)+len(block.Rows) == 0 {
			return nil
		}
		if b.tables {
			return b.parts[block.Source].keepRows(b, block, numbers, &weighted)
		}
		if b.first == nil {
			b.first = firstSentence(block)
		}
		return b.parts[block.Source].keep(b.space, block, numbers, &weighted)
	})
	if err == nil {
		err = b.words.fits()
	}
	if err != nil {
		b.space.Close()
		return err
	}
	for i, summary := range summaries {
		p := &b.parts[i]
		p.Summary = summary
		report := func(what string, n int64) {
			if n > 0 {
				db.opts.Notice(fmt.Sprintf("%s: %s: %d", p.source.Name, what, n))
			}
		}
		report("bad lines skipped", int64(p.SkippedLines))
		report("rows left out as longer than the order", p.tooLong)
		report("rows left out because <s> follows a word", p.crossing)
	}
	return nil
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
				tokens = text.Rows(tokens).Append(block.Tokens[start:r.End], r.Weight)
			}
			start = r.End
		}
		*buf = tokens
	}
	return p.spill(space, tokens, weighted)
}

func (p *part) spill(space *spill.Space, tokens []trie.Word, weighted bool) error {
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
	p.size += int64(len(tokens))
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
			if err != nil {
				return err
			}
			if !block.weighted {
				continue
			}
			for tokens, weight := range text.Rows(buf).All() {
				if err := visit(tokens, weight); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// vocabulary and feed make a batch an input.

func (b *batch) vocabulary(ctx context.Context) (*text.Lexicon, []uint64, error) {
	words := b.words.take()
	counts := make([]uint64, words.Len())
	return words, counts, b.replay(ctx, func(tokens []trie.Word, weight int64) error {
		if b.tables { // a word takes space for each row that it is in
			weight = 1
		}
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
		if b.tables {
			return to.addRow(tokens, weight)
		}
		return to.addText(tokens, weight)
	})
}
