package block

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/gramdb/gramdb/trie"
)

// A Roll makes sure that blocks, in any order, are all of one partition of one
// job, each once.
type Roll struct {
	Job
	Partition int
	parts     map[int]*attendance
}

type attendance struct {
	seen   map[int]bool
	length int // of the series, as far as is known
	last   *Header
}

// Enter notes a block, unless it is a repeat or does not belong with the others.
func (r *Roll) Enter(h Header) error {
	if r.parts == nil {
		*r = Roll{h.Job, h.Partition, map[int]*attendance{}}
	}
	if h.Job != r.Job {
		return fmt.Errorf("it is of another job or stage (%+v) than the blocks before it (%+v)", h.Job, r.Job)
	}
	if h.Partition != r.Partition {
		return fmt.Errorf("it is for partition %d, but the blocks before it are for partition %d", h.Partition, r.Partition)
	}
	part := r.parts[h.Part]
	if part == nil {
		part = &attendance{seen: map[int]bool{}}
		r.parts[h.Part] = part
	}
	if part.seen[h.Index] || part.last != nil && h.Totals != nil {
		return fmt.Errorf("part %d is given twice, in whole or in part", h.Part)
	}
	part.seen[h.Index], part.length = true, max(part.length, h.Index+1)
	if h.Totals != nil {
		part.last = &h
	}
	return nil
}

// Close checks that nothing is missing. It describes the job's whole text, and
// gives its first sentence if a block had that.
func (r *Roll) Close() (whole Totals, first []string, _ error) {
	if r.parts == nil {
		return whole, nil, errors.New("the input holds no blocks")
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", r.Name)
	for i := range r.Parts {
		part := r.parts[i]
		if part == nil {
			return whole, nil, fmt.Errorf("part %d is missing (the job has parts 0 to %d)", i, r.Parts-1)
		}
		if part.last == nil || part.last.Index+1 != part.length || len(part.seen) != part.length {
			return whole, nil, fmt.Errorf("part %d is incomplete: some of its blocks are missing", i)
		}
		if first == nil {
			first = part.last.First
		}
		switch t := *part.last.Totals; {
		case !r.Reduced:
			whole.Bytes, whole.Sentences, whole.Tokens = whole.Bytes+t.Bytes, whole.Sentences+t.Sentences, whole.Tokens+t.Tokens
			if min(whole.Bytes, whole.Sentences, whole.Tokens) < 0 {
				return whole, nil, trie.ErrOverflow
			}
			digest.Write([]byte(t.Digest))
		case i == 0:
			whole = t
		case t != whole:
			return whole, nil, fmt.Errorf("parts 0 and %d were counted from different text", i)
		}
	}
	if !r.Reduced {
		whole.Digest = hex.EncodeToString(digest.Sum(nil))
	}
	return whole, first, nil
}
