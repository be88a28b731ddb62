package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gramdb/gramdb/store/internal/block"
	"github.com/gramdb/gramdb/store/internal/spill"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A blockInput is a complete set of blocks that has been read and checked. As
// with a batch of text, that needs no lock.
type blockInput struct {
	block.Roll
	totals block.Totals
	first  []string

	words   *wordSet
	counts  []uint64 // of the n-grams that end with each word
	sum     int64    // of all counts
	records int64
	space   *spill.Space
	kept    []keptBlock
}

// A keptBlock is spilled: the input's number for each of its words, and its records.
type keptBlock struct {
	numbersAt, recordsAt int64
	numbers, records     int32
}

// readBlocks reads r to its end. accept sees the first block's job, so that a
// wrong one is refused at once.
func (db *DB) readBlocks(ctx context.Context, r io.Reader, accept func(block.Job) error) (_ *blockInput, err error) {
	in := &blockInput{words: db.newWordSet(), space: spill.New(db.share(tokenShare), db.disk.Scratch)}
	defer func() {
		if err != nil {
			in.space.Close()
		}
	}()
	var b block.Block
	r = bufio.NewReaderSize(r, 64<<10)
	for n := 1; ; n++ {
		db.opts.Progress("reading", -1)
		if err = ctx.Err(); err == nil {
			err = b.Read(r)
		}
		if err == io.EOF {
			break
		}
		if err == nil && n == 1 {
			if err := accept(b.Job); err != nil {
				return nil, err
			}
		}
		if err == nil {
			err = in.Enter(b.Header)
		}
		if err == nil {
			err = in.keep(&b)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use block %d of the input: %w", n, err)
		}
	}
	if in.totals, in.first, err = in.Close(); err != nil {
		return nil, err
	}
	return in, in.words.fits()
}

// keep tallies and spills a block.
func (in *blockInput) keep(b *block.Block) error {
	numbers, fits := in.words.intern(make([]trie.Word, 0, b.Len()), b)
	if !fits || len(b.Records) == 0 {
		return nil
	}
	in.counts = append(in.counts, make([]uint64, in.words.lexicon.Len()-len(in.counts))...)
	err := block.Records(b.Records, b.Order, numbers, func(ngram []trie.Word, count int64) error {
		in.counts[ngram[len(ngram)-1]] += uint64(count)
		in.records++
		if in.sum += count; in.sum < 0 {
			return trie.ErrOverflow
		}
		return nil
	})
	if err != nil {
		return err
	}
	numbersAt, err := in.space.Append(asBytes(numbers))
	if err != nil {
		return err
	}
	recordsAt, err := in.space.Append(b.Records)
	in.kept = append(in.kept, keptBlock{numbersAt, recordsAt, int32(len(numbers)), int32(len(b.Records))})
	return err
}

// whole checks reduced blocks against what the first stage saw of the text.
func (in *blockInput) whole() error {
	if in.sum != in.totals.Tokens || in.sum > 0 &&
		(in.counts[trie.End] != uint64(in.totals.Sentences) || slices.Contains(in.counts[trie.FirstWord:], 0)) {
		return errors.New("the blocks' counts do not add up to the text that they came from; run the job again")
	}
	return nil
}

// size is what feed will pass to intake.count.
func (in *blockInput) size() int64 { return in.records * int64(in.Order+4) }

// vocabulary and feed make a blockInput an input.

func (in *blockInput) vocabulary(context.Context) (*text.Lexicon, []uint64, error) {
	counts := in.counts
	in.counts = nil
	return in.words.take(), counts, nil
}

func (in *blockInput) feed(ctx context.Context, numbers []trie.Word, to *intake) error {
	defer in.space.Close()
	var own []trie.Word
	var records []byte
	for _, k := range in.kept {
		own, records = slices.Grow(own[:0], int(k.numbers))[:k.numbers], slices.Grow(records[:0], int(k.records))[:k.records]
		if err := errors.Join(ctx.Err(), in.space.ReadAt(asBytes(own), k.numbersAt), in.space.ReadAt(records, k.recordsAt)); err != nil {
			return err
		}
		for i, id := range own {
			own[i] = numbers[id]
		}
		err := block.Records(records, in.Order, own, func(ngram []trie.Word, count int64) error {
			to.count(in.Order + 4)
			return to.addLongest(ngram, count)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
