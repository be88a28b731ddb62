package trie

import (
	"math"
	"math/bits"
	"sort"
)

// A Spill keeps blocks of bytes for the length of one update, in memory or on
// disk. Any goroutine may use it.
type Spill interface {
	// Append stores a copy of block and says where.
	Append(block []byte) (at int64, err error)
	// ReadAt fills block with what was stored at that place.
	ReadAt(block []byte, at int64) error
}

// A run is a sorted series of records, in blocks that can be read alone. Each
// record is a control byte (words shared with the record before << 4 | the
// count if that is 1 to 15), its other words and any other count, as varints.
type run struct {
	blocks   []runBlock
	level    int  // how many times its records have been merged with other runs
	distinct bool // equal keys are an error
}

type runBlock struct {
	at    int64
	size  int32
	first Word // of the first key
}

type runWriter struct {
	shape
	run
	spill     Spill
	blockSize int
	block     []byte
	first     Word
	previous  record
	err       error
}

func (w *runWriter) write(r *record) {
	shared := 0
	if len(w.block) == 0 {
		w.first = r.key[0]
	} else {
		shared = w.mismatch(r, &w.previous, 0)
	}
	small := byte(r.count) * byte(one(uint64(r.count) < 16))
	block := append(w.block, byte(shared<<4)|small)
	for _, word := range r.key[shared : w.last+1] {
		block = appendVarint(block, uint64(word))
	}
	if small == 0 {
		block = appendVarint(block, uint64(r.count))
	}
	w.block, w.previous.key = block, r.key
	if len(block) >= w.blockSize {
		w.flush()
	}
}

func (w *runWriter) flush() {
	if len(w.block) > 0 && w.err == nil {
		var at int64
		at, w.err = w.spill.Append(w.block)
		w.blocks = append(w.blocks, runBlock{at, int32(len(w.block)), w.first})
	}
	w.block = w.block[:0]
}

type runReader struct {
	record
	// high and low are the first four words of the key, to compare at once.
	high, low uint64
	block     []byte
	at        uint
	blocks    []runBlock
	done      bool
}

// A runMerger reads runs as one sorted series in which equal keys are summed.
type runMerger struct {
	shape
	spill   Spill
	readers []runReader
	// losers is a tournament tree of indexes into readers. The winner is at 0.
	losers   []int32
	previous record
	limit    uint64 // the first word of every key is below this
	distinct bool
	err      error
}

// mergeRuns merges the records whose keys start with a word in [from, limit).
func mergeRuns(s shape, spill Spill, runs []run, from Word, limit uint64) *runMerger {
	m := &runMerger{shape: s, spill: spill, limit: limit, readers: make([]runReader, max(1, len(runs)))}
	m.previous.key[0] = math.MaxUint32
	for i := range m.readers {
		r := &m.readers[i]
		if i < len(runs) {
			blocks := runs[i].blocks
			m.distinct = runs[i].distinct
			r.blocks = blocks[max(0, sort.Search(len(blocks), func(i int) bool { return blocks[i].first >= from })-1):]
		}
		for m.advance(r); !r.done && r.key[0] < from; {
			m.advance(r)
		}
	}
	m.losers = make([]int32, len(m.readers))
	m.losers[0] = m.play(1)
	return m
}

// play fills in the tournament under a match, and returns its winner.
func (m *runMerger) play(match int) int32 {
	if match >= len(m.readers) {
		return int32(match - len(m.readers))
	}
	winner, loser := m.play(2*match), m.play(2*match+1)
	if m.before(&m.readers[loser], &m.readers[winner]) != 0 {
		winner, loser = loser, winner
	}
	m.losers[match] = loser
	return winner
}

// before returns 1 if a's record comes before b's, and otherwise 0.
func (m *runMerger) before(a, b *runReader) uint64 {
	if (a.high^b.high)|(a.low^b.low) == 0 {
		return one(m.less(&a.record, &b.record, 4))
	}
	_, borrow := bits.Sub64(a.low, b.low, 0)
	_, borrow = bits.Sub64(a.high, b.high, borrow)
	return borrow
}

func (m *runMerger) advance(r *runReader) {
	if r.at >= uint(len(r.block)) && !m.nextBlock(r) {
		r.done, r.high, r.low = true, math.MaxUint64, math.MaxUint64
		return
	}
	block, at := r.block, r.at
	control := block[at]
	at++
	for i := int(control >> 4); i <= m.last; i++ {
		r.key[i&(MaxOrder-1)], at = wordAt(block, at)
	}
	count := uint64(control & 15)
	if count == 0 {
		count, at = varintAt(block, at)
	}
	r.count, r.at = int64(count), at
	r.high, r.low = uint64(r.key[0])<<32|uint64(r.key[1]), uint64(r.key[2])<<32|uint64(r.key[3])
}

func (m *runMerger) nextBlock(r *runReader) bool {
	if len(r.blocks) == 0 || m.err != nil {
		return false
	}
	b := r.blocks[0]
	if cap(r.block) < int(b.size)+padding {
		r.block = make([]byte, b.size+128)
	}
	r.block, r.at, r.blocks = r.block[:b.size], 0, r.blocks[1:]
	m.err = m.spill.ReadAt(r.block, b.at)
	return m.err == nil
}

// pop moves past the winning record, and returns the reader of the next.
func (m *runMerger) pop() *runReader {
	winner := m.losers[0]
	m.advance(&m.readers[winner])
	for match := (int(winner) + len(m.readers)) / 2; match > 0; match /= 2 {
		other := m.losers[match]
		swap := (winner ^ other) & -int32(m.before(&m.readers[other], &m.readers[winner]))
		winner, m.losers[match] = winner^swap, other^swap
	}
	m.losers[0] = winner
	return &m.readers[winner]
}

// read fills dst, and returns fewer records only at the end or on an error.
func (m *runMerger) read(dst []record) int {
	n, previous := 0, &m.previous
	for r := &m.readers[m.losers[0]]; !r.done && uint64(r.key[0]) < m.limit; r = m.pop() {
		shared := m.mismatch(&r.record, previous, 0)
		if shared > m.last {
			if previous.count += r.count; m.distinct && m.err == nil {
				m.err = &DuplicateError{m.ngram(nil, previous)}
			}
			continue
		}
		if n == len(dst) {
			break
		}
		previous = &dst[n]
		previous.key, previous.count, previous.shared = r.key, r.count, shared
		n++
	}
	m.previous = *previous
	return n
}
