package arpa

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/bulk"
)

// spellings are a vocabulary laid out so that a word costs one cache miss. A slot
// has a short word and then, in its last byte, the length; or else a place in long.
type spellings struct {
	slots [][slotSize]byte
	long  [][]byte
}

const slotSize = 16

func spell(v models.Vocabulary) (*spellings, error) {
	s := &spellings{slots: bulk.Make[[slotSize]byte](int(v.Limit()), int(v.Limit()))}
	put := func(word []byte, id trie.Word) bool {
		slot := &s.slots[id]
		copy(slot[:], word)
		if slot[slotSize-1] = byte(min(len(word), slotSize)); len(word) >= slotSize {
			le.PutUint32(slot[:], uint32(len(s.long)))
			s.long = append(s.long, bytes.Clone(word))
		}
		return true
	}
	for i, marker := range []string{text.BeginMarker, text.EndMarker, text.UnknownMarker} {
		put([]byte(marker), trie.Begin+trie.Word(i))
	}
	return s, v.EachWord("", put)
}

func (s *spellings) has(word trie.Word) bool { return s.slots[word][slotSize-1] > 0 }

func (s *spellings) append(dst []byte, word trie.Word) []byte {
	slot := &s.slots[word]
	if size := int(slot[slotSize-1]); size < slotSize {
		return le.AppendUint64(le.AppendUint64(dst, le.Uint64(slot[:])), le.Uint64(slot[8:]))[:len(dst)+size]
	}
	return append(dst, s.long[le.Uint32(slot[:])]...)
}

// check refuses a word that readers would take for several.
func (s *spellings) check(word trie.Word) error {
	if token := s.append(make([]byte, 0, 64), word); bytes.ContainsAny(token, " \t\n\v\f\r") {
		return fmt.Errorf("the token %.80q has white space in it, which an ARPA file cannot hold; leave it out with --vocab, or count the text with other --tokens", string(token))
	}
	return nil
}

// write writes the file, and returns its totals.
func (e *export) write(ctx context.Context, w io.Writer) (totals []int64, _ error) {
	// Empty orders upset some readers, but KenLM wants at least two.
	top := max(2, e.order)
	for top > 2 && e.sections[top].rows.Load() == 0 && e.sections[top-1].contexts.added == 0 {
		top--
	}
	heading := []byte("\\data\\\n")
	var all, done int64
	for order := 1; order <= top; order++ {
		rows := e.sections[order].rows.Load()
		totals, all = append(totals, rows), all+rows
		heading = fmt.Appendf(heading, "ngram %d=%d\n", order, rows)
	}
	for order := 1; order <= top; order++ {
		if _, err := w.Write(fmt.Appendf(heading, "\n\\%d-grams:\n", order)); err != nil {
			return nil, err
		}
		heading = heading[:0]
		err := e.writeSection(ctx, order, order < top, func(p *page) error {
			done += int64(p.rows)
			e.Progress("writing", float64(done)/float64(all))
			_, err := w.Write(p.text)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if _, err := io.WriteString(w, "\n\\end\\\n"); err != nil {
		return nil, err
	}
	return totals, nil
}

// A page is a block of rows on its way to becoming text.
type page struct {
	block    []byte
	backoffs []float32 // by row, or none at the top order
	text     []byte
	rows     int
	sink     byte // keeps the compiler from dropping loads made only for the cache
}

func (e *export) writeSection(ctx context.Context, order int, withBackoffs bool, use func(*page) error) error {
	section := &e.sections[order]
	blocks := slices.Concat(section.blocks...)
	var contexts *trie.Sorted
	if section.contexts.Sorter != nil {
		contexts = section.contexts.Sorted(0)
	}
	err := inOrder(ctx, e.Threads, func(p *page) error {
		if len(blocks) == 0 {
			return io.EOF
		}
		b := blocks[0]
		p.block, blocks = slices.Grow(p.block[:0], b.size)[:b.size], blocks[1:]
		err := e.spill.ReadAt(p.block, b.at)
		if err == nil && withBackoffs {
			p.join(order, contexts, math.Float32frombits(section.usual.Load()))
		}
		return err
	}, func(p *page) { p.format(order, e.words) }, use)
	switch {
	case err != nil || contexts == nil:
		return err
	case contexts.Err() == nil && contexts.Key() != nil:
		return errors.New("the counts have an n-gram without its context, which no text gives; run gramdb check")
	}
	return contexts.Err()
}

// group splits the first group of rows off a block, and brings path up to date.
func group(block []byte, path []trie.Word) (rows, rest []byte) {
	head := int(le.Uint32(block))
	block = block[4:]
	for i := head % 16; i < len(path); i++ {
		path[i], block = le.Uint32(block), block[4:]
	}
	return block[:head/16*8], block[head/16*8:]
}

// join finds each row's backoff. Both are in the order of the trie.
func (p *page) join(order int, contexts *trie.Sorted, usual float32) {
	p.backoffs = p.backoffs[:0]
	var key []trie.Word
	if contexts != nil {
		key = contexts.Key()
	}
	var rows []byte
	for block, path := p.block, make([]trie.Word, order-1); len(block) > 0; {
		for rows, block = group(block, path); len(rows) > 0; rows = rows[8:] {
			word, weight := le.Uint32(rows), usual
			if key != nil && key[order-1] == word && slices.Equal(key[:order-1], path) {
				weight = backoff.Value(uint64(contexts.Count()))
				contexts.Next()
				key = contexts.Key()
			} else if word == trie.End {
				weight = 0
			}
			p.backoffs = append(p.backoffs, weight)
		}
	}
}

func (p *page) format(order int, words *spellings) {
	// In a loop of their own, the misses on the spellings overlap. Any number in
	// the block that could be a word will do.
	sink, slots := p.sink, words.slots
	for block := p.block; len(block) >= 4; block = block[4:] {
		sink += slots[min(uint(le.Uint32(block)), uint(len(slots)-1))][0]
	}
	var context, ending, rows []byte
	out, n, previous := p.text[:0], 0, float32(math.NaN())
	for block, path := p.block, make([]trie.Word, order-1); len(block) > 0; {
		rows, block = group(block, path)
		context = append(context[:0], '\t')
		for _, word := range slices.Backward(path) {
			context = append(words.append(context, word), ' ')
		}
		for ; len(rows) > 0; rows, n = rows[8:], n+1 {
			out = appendLog(out, math.Float32frombits(le.Uint32(rows[4:])))
			out = words.append(append(out, context...), le.Uint32(rows))
			if len(p.backoffs) == 0 {
				out = append(out, '\n')
				continue
			}
			if weight := p.backoffs[n]; weight != previous {
				previous, ending = weight, append(appendLog(append(ending[:0], '\t'), weight), '\n')
			}
			out = append(out, ending...)
		}
	}
	p.text, p.rows, p.sink = out, n, sink
}
