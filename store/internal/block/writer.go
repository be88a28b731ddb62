package block

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A Writer shares out one part's n-grams among the partitions, in blocks.
type Writer struct {
	out     io.Writer
	header  Header
	words   []word // the markers, and then the others in byte order
	spelled []byte // in the same order, so that a block reads them in one sweep
	series  []series
	room    int // for each series

	local, used []trie.Word // a block's number for each word, and the words that have one
	frame       []byte
}

type word struct {
	hash uint64
	at   int // in spelled
	size uint32
	id   trie.Word // in the lexicon
}

// A series is what waits to go to one partition.
type series struct {
	records []trie.Word // each a key and the two halves of its count
	size    int         // of those and, at worst, their spellings
	written int         // blocks
}

// NewWriter returns a Writer for a part whose words are in lexicon. The n-grams
// that it takes must use numbers[id] for each word. It holds about memory bytes
// of them, or 1 KiB a partition if that is more.
func NewWriter(out io.Writer, job Job, part int, lexicon *text.Lexicon, memory int64) (_ *Writer, numbers []trie.Word) {
	w := &Writer{
		out: out, header: Header{Job: job, Part: part},
		words: make([]word, lexicon.Len()), local: make([]trie.Word, lexicon.Len()),
		series: make([]series, job.Partitions),
		room:   int(min(max(memory/int64(job.Partitions+2), 1<<10), maxSize/4)),
	}
	spelled := 0
	// Until the words are sorted, their hashes hold their first bytes.
	for id := range trie.Word(len(w.words)) {
		var start [8]byte
		copy(start[:], lexicon.Word(id))
		w.words[id] = word{hash: binary.BigEndian.Uint64(start[:]), id: id}
		spelled += len(lexicon.Word(id))
	}
	slices.SortFunc(w.words[trie.FirstWord:], func(a, b word) int {
		if a.hash < b.hash {
			return -1
		} else if a.hash > b.hash {
			return 1
		}
		return bytes.Compare(lexicon.Word(a.id), lexicon.Word(b.id))
	})
	numbers, w.spelled = make([]trie.Word, len(w.words)), make([]byte, 0, spelled)
	for number, entry := range w.words {
		spelling := lexicon.Word(entry.id)
		w.words[number] = word{xxhash.Sum64(spelling), len(w.spelled), uint32(len(spelling)), entry.id}
		numbers[entry.id], w.spelled = trie.Word(number), append(w.spelled, spelling...)
	}
	for marker := range trie.FirstWord {
		w.local[marker] = marker
	}
	return w, numbers
}

// Add takes the next n-gram of a [trie.Sorted].
//
// The partition depends on the spellings alone, so equal n-grams meet wherever
// they were counted, and on all of them, so those of a common word spread evenly.
func (w *Writer) Add(key []trie.Word, count int64) error {
	var hash uint64
	size := 4 * (len(key) + 2)
	for _, id := range key {
		hash = (bits.RotateLeft64(hash, 29) ^ w.words[id].hash) * 0x9E3779B97F4A7C15
		size += int(w.words[id].size)
	}
	partition, _ := bits.Mul64(hash, uint64(len(w.series)))
	s := &w.series[partition]
	s.records = append(append(s.records, key...), trie.Word(count), trie.Word(count>>32))
	if s.size += size; s.size < w.room {
		return nil
	}
	return w.flush(int(partition), w.header)
}

// Close ends every series. The first sentence goes to the first partition.
func (w *Writer) Close(totals Totals, first []string) error {
	h := w.header
	h.Totals, h.First = &totals, first
	for partition := range w.series {
		if err := w.flush(partition, h); err != nil {
			return err
		}
		h.First = nil
	}
	return nil
}

func (w *Writer) flush(partition int, h Header) error {
	s, order := &w.series[partition], h.Order
	h.Partition, h.Index = partition, s.written
	frame, err := appendHead(w.frame[:0], &h)
	if err != nil {
		return err
	}
	frame = w.appendWords(frame, s.records)
	previous := make([]trie.Word, order)
	for record := range slices.Chunk(s.records, order+2) {
		for i, id := range record[:order] {
			record[i] = w.local[id]
		}
		frame = appendRecord(frame, previous, record[:order], int64(record[order])|int64(record[order+1])<<32)
		previous = record
	}
	for _, id := range w.used {
		w.local[id] = trie.None
	}
	*s = series{records: s.records[:0], written: s.written + 1}
	if w.frame, err = seal(frame); err == nil {
		_, err = w.out.Write(w.frame)
	}
	return err
}

// appendWords spells the words of some records, and numbers them in w.local.
func (w *Writer) appendWords(frame []byte, records []trie.Word) []byte {
	w.used = w.used[:0]
	for record := range slices.Chunk(records, w.header.Order+2) {
		for _, id := range record[:w.header.Order] {
			if id != trie.None && w.local[id] == trie.None {
				w.local[id], w.used = trie.FirstWord, append(w.used, id)
			}
		}
	}
	slices.Sort(w.used)
	frame = binary.AppendUvarint(frame, uint64(len(w.used)))
	var previous []byte
	for i, id := range w.used {
		w.local[id] = trie.FirstWord + trie.Word(i)
		spelling, shared := w.spelled[w.words[id].at:][:w.words[id].size], 0
		for shared < min(len(spelling), len(previous)) && spelling[shared] == previous[shared] {
			shared++
		}
		frame = binary.AppendUvarint(binary.AppendUvarint(frame, uint64(shared)), uint64(len(spelling)-shared))
		frame, previous = append(frame, spelling[shared:]...), spelling
	}
	return frame
}
