// Package block is the format in which counts travel between processes that
// share no vocabulary. A block holds sorted n-grams, their counts and the
// spellings of their words, so it can be checked and read alone.
//
//	"GRB1"      the format and its version
//	uint32      the partition that the block is for
//	uint32      how many bytes follow
//	uvarint     the size of the header, and the Header in JSON
//	uvarint     how many words there are, and each in byte order: uvarints for the
//	            bytes shared with the one before and the further bytes, then those
//	records     to the checksum; see Records
//	uint32      CRC-32C of all that precedes
//
// Integers of fixed size are big-endian. Whatever routes blocks needs only the
// first twelve bytes.
package block

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/gramdb/gramdb/store/internal/varint"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

const (
	magic      = "GRB1"
	prefixSize = 12
	// maxSize bounds a block, and its spellings when written out in full.
	maxSize = 64 << 20
	// MaxParts is the most parts or partitions that a job may have.
	MaxParts = 1 << 20
)

// The ways in which reading fails, besides those of the io.Reader.
var (
	ErrForeign = errors.New("it is not a block, or is from another release of gramdb")
	ErrCut     = errors.New("it is cut short")
	ErrDamaged = errors.New("it is damaged")
)

// A Job is what all the blocks that one process reads must have in common.
type Job struct {
	Name  string     `json:"name"`
	Order int        `json:"order"`
	Rules text.Rules `json:"rules"`
	// Reduced says that a part is one partition of the whole input's counts,
	// and not the counts of one part of the input.
	Reduced    bool `json:"reduced,omitempty"`
	Parts      int  `json:"parts"`
	Partitions int  `json:"partitions"`
}

// Totals describe the text behind a part or, once reduced, behind the whole job.
type Totals struct {
	Bytes     int64  `json:"bytes"`
	Sentences int64  `json:"sentences"`
	Tokens    int64  `json:"tokens"`
	Digest    string `json:"digest"`
}

// A Header says where a block belongs. Each part sends each partition a series
// of at least one block, so that a reader can tell when one is lost.
type Header struct {
	Job
	Part      int      `json:"part"`
	Partition int      `json:"-"`
	Index     int      `json:"index"`            // in the series, from 0
	Totals    *Totals  `json:"totals,omitempty"` // in the last of the series only
	First     []string `json:"first,omitempty"`  // the text's first sentence
}

func (h *Header) valid() bool {
	rules, err := h.Rules.Resolve()
	return err == nil && rules == h.Rules && 1 <= h.Order && h.Order <= trie.MaxOrder && h.Index >= 0 &&
		0 <= h.Part && h.Part < h.Parts && h.Parts <= MaxParts &&
		0 <= h.Partition && h.Partition < h.Partitions && h.Partitions <= MaxParts &&
		(h.Totals == nil || min(h.Totals.Bytes, h.Totals.Sentences, h.Totals.Tokens) >= 0)
}

// A Block is one that has been read. Its slices are reused by the next Read.
type Block struct {
	Header
	Records []byte

	frame   bytes.Buffer
	words   [][]byte
	spelled []byte
}

// Len returns the highest number of a word, plus one.
func (b *Block) Len() int { return int(trie.FirstWord) + len(b.words) }

// Word returns the spelling of id, which is from trie.FirstWord and below Len.
func (b *Block) Word(id trie.Word) []byte { return b.words[id-trie.FirstWord] }

func checksum(frame []byte) uint32 { return crc32.Checksum(frame, crc32.MakeTable(crc32.Castagnoli)) }

// Read reads the next block of r, or returns io.EOF if r has ended.
func (b *Block) Read(r io.Reader) error {
	b.frame.Reset()
	n, err := io.CopyN(&b.frame, r, prefixSize)
	if !bytes.HasPrefix([]byte(magic), b.frame.Bytes()[:min(int(n), len(magic))]) {
		return ErrForeign
	}
	if err == nil {
		size := binary.BigEndian.Uint32(b.frame.Bytes()[8:])
		if size < crc32.Size || size > maxSize {
			return ErrDamaged
		}
		_, err = io.CopyN(&b.frame, r, int64(size))
	}
	if err == io.EOF && n > 0 {
		return ErrCut
	} else if err != nil {
		return err
	}
	frame := b.frame.Bytes()
	end := len(frame) - crc32.Size
	if checksum(frame[:end]) != binary.BigEndian.Uint32(frame[end:]) {
		return ErrDamaged
	}
	b.Header = Header{Partition: int(binary.BigEndian.Uint32(frame[4:]))}
	in := varint.Decoder{Rest: frame[prefixSize:end]}
	if json.Unmarshal(in.Bytes(), &b.Header) != nil || !b.valid() || !b.readWords(&in) {
		return ErrDamaged
	}
	b.Records = in.Rest
	return nil
}

func (b *Block) readWords(in *varint.Decoder) bool {
	b.words, b.spelled = b.words[:0], b.spelled[:0]
	var previous []byte
	for range in.Number() {
		shared, further, start := in.Number(), in.Bytes(), len(b.spelled)
		if in.Bad || shared > uint64(len(previous)) || start > maxSize {
			return false
		}
		b.spelled = append(append(b.spelled, previous[:shared]...), further...)
		word := b.spelled[start:]
		if bytes.Compare(previous, word) >= 0 || isMarker(word) {
			return false
		}
		b.words, previous = append(b.words, word), word
	}
	return !in.Bad
}

func isMarker(word []byte) bool {
	return string(word) == text.BeginMarker || string(word) == text.EndMarker || string(word) == text.UnknownMarker
}

// appendHead starts a block, which seal must end.
func appendHead(frame []byte, h *Header) ([]byte, error) {
	header, err := json.Marshal(h)
	frame = binary.BigEndian.AppendUint32(append(frame, magic...), uint32(h.Partition))
	frame = binary.AppendUvarint(append(frame, 0, 0, 0, 0), uint64(len(header)))
	return append(frame, header...), err
}

func seal(frame []byte) ([]byte, error) {
	size := len(frame) - prefixSize + crc32.Size
	if size > maxSize {
		return nil, fmt.Errorf("a block of %d bytes is over the limit of %d", size, maxSize)
	}
	binary.BigEndian.PutUint32(frame[8:], uint32(size))
	return binary.BigEndian.AppendUint32(frame, checksum(frame)), nil
}
