package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/gramdb/gramdb/store/internal/spelling"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// WriteCounts writes every n-gram of every order as a line of words, a tab and
// the count, in byte order of the lines. It writes nothing until all are sorted,
// in scratch files if they do not fit Options.Memory.
func (c *Corpus) WriteCounts(ctx context.Context, w io.Writer) error {
	defer c.snapshot.Hold().Release()
	db := c.snapshot.db
	pieces, err := c.pieces()
	if err != nil {
		return err
	}
	var size, fed int64
	for order := 1; order <= c.Order(); order++ {
		size += c.NGrams(order) * int64(min(order+1, c.Order())+4)
	}
	runs, release := db.Spill(db.share(runShare))
	defer release()
	memory := min(db.share(sortingShare), db.share(1-2*runShare)-pieces.bytes())
	sorter := trie.NewSorter(ctx, trie.Trie{Order: c.Order(), Kind: trie.Explicit}, trie.Resources{Memory: memory, Threads: db.opts.Threads, Spill: runs, Words: size})
	add := func(ngram []trie.Word, count uint64) error {
		for i, id := range ngram {
			ngram[i] = pieces.ranks[2*int(id)]
			if i+1 == len(ngram) {
				ngram[i] = pieces.ranks[2*int(id)+1]
			}
		}
		before := fed
		if fed += int64(min(len(ngram)+1, c.Order()) + 4); fed>>20 != before>>20 {
			db.opts.Progress("sorting", float64(fed)/float64(size))
		}
		return sorter.AddKey(ngram, int64(count))
	}
	if c.Sentences() > 0 {
		err = add([]trie.Word{trie.Begin}, uint64(c.Sentences()))
	}
	if err == nil { // cancellation arrives through the sorter
		err = c.Cursor().NGrams(add)
	}
	if closeErr := sorter.Close(); err != nil || closeErr != nil {
		return cmp.Or(closeErr, err)
	}
	return pieces.write(ctx, w, sorter)
}

// linePieces are what the lines of a count table are made of: each word with a
// space after it, and with a tab. No piece starts another, so lines sort as their
// pieces' ranks do, even where words hold bytes that sort before a space.
type linePieces struct {
	ranks  []trie.Word // at twice a word's number for a space, and then for a tab
	text   []byte
	starts []int // in text, by rank
}

// pieceCost is what a word takes while its pieces are ranked, besides its spellings.
const pieceCost = 64

func (p *linePieces) bytes() int64 { return int64(4*len(p.ranks) + len(p.text) + 8*len(p.starts)) }

func (c *Corpus) pieces() (*linePieces, error) {
	words, err := spelling.Load(c, c.snapshot.db.opts.Memory, vocabularyShare)
	if err != nil {
		return nil, err
	}
	if err := c.snapshot.db.fitVocabulary(int64(c.Limit()), 3*int64(words.Bytes()), pieceCost); err != nil {
		return nil, err
	}
	type piece struct {
		head  uint64
		word  trie.Word
		after byte
	}
	spell := func(dst []byte, p piece) []byte { return append(append(dst, words.Word(p.word)...), p.after) }
	all := make([]piece, 0, 2*(c.Size()+1))
	var a, b []byte
	for id := trie.Begin; id < c.Limit(); id++ {
		word := words.Word(id)
		if bytes.ContainsAny(word, " \t\n\v\f\r") {
			return nil, fmt.Errorf("cannot write corpus %q as a count table: the token %.80q contains white space, and would be read back as several; remove its text, or count that with the space replaced", c.name, word)
		}
		for i := 0; i < 2 && len(word) > 0; i++ {
			p := piece{word: id, after: " \t"[i]}
			a = append(spell(a[:0], p), 0, 0, 0, 0, 0, 0)
			p.head = binary.BigEndian.Uint64(a)
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(x, y piece) int {
		if x.head != y.head {
			return cmp.Compare(x.head, y.head)
		}
		a, b = spell(a[:0], x), spell(b[:0], y)
		return bytes.Compare(a, b)
	})
	pieces := &linePieces{
		ranks:  make([]trie.Word, 2*int(c.Limit())),
		text:   make([]byte, 0, 2*words.Bytes()+len(all)),
		starts: make([]int, trie.FirstWord+1, int(trie.FirstWord)+1+len(all)),
	}
	for _, p := range all {
		at := 2 * int(p.word)
		if p.after == '\t' {
			at++
		}
		pieces.ranks[at], pieces.text = trie.Word(len(pieces.starts)-1), spell(pieces.text, p)
		pieces.starts = append(pieces.starts, len(pieces.text))
	}
	return pieces, nil
}

// write merges the sorted runs on one goroutine, and spells them on this one.
func (p *linePieces) write(ctx context.Context, w io.Writer, sorter *trie.Sorter) error {
	const batchWords, batches, bufferSize = 1 << 15, 4, 256 << 10
	full, empty := make(chan text.Rows, batches), make(chan text.Rows, batches)
	for range batches - 1 {
		empty <- nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var merging errgroup.Group
	merging.Go(func() error {
		defer close(full)
		var rows text.Rows
		defer func() { full <- rows }()
		return sorter.EachKey(ctx, func(key []trie.Word, count int64) error {
			if rows = rows.Append(key, count); len(rows) >= batchWords {
				full <- rows
				rows = <-empty
			}
			return nil
		})
	})
	var out []byte
	var err error
	flush := func() {
		if err == nil && len(out) > 0 {
			if _, err = w.Write(out); err != nil {
				cancel()
			}
		}
		out = out[:0]
	}
	for rows := range full {
		for key, count := range rows.All() {
			for _, rank := range key {
				out = append(out, p.text[p.starts[rank]:p.starts[rank+1]]...)
			}
			if out = append(strconv.AppendInt(out, count, 10), '\n'); len(out) >= bufferSize {
				flush()
			}
		}
		empty <- rows[:0]
	}
	flush()
	return cmp.Or(err, merging.Wait())
}
