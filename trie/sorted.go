package trie

import (
	"context"
	"math"
	"slices"
)

// Sorted steps through the n-grams of a closed Sorter in the order of a trie,
// without building one. Several may read one Sorter at once.
type Sorted struct {
	in      *runMerger
	records []record
	window  [64]record
}

// Sorted starts at the first n-gram whose key begins with from or a later word.
func (s *Sorter) Sorted(from Word) *Sorted {
	r := &Sorted{in: mergeRuns(s.shape, s.Spill, s.runs, from, math.MaxUint64)}
	r.Next()
	return r
}

// Next moves to the next n-gram.
func (r *Sorted) Next() {
	if len(r.records) > 1 {
		r.records = r.records[1:]
	} else {
		r.records = r.window[:r.in.read(r.window[:])]
	}
}

// Key returns the n-gram's context, most recent word first and filled up with
// None, and then its last word. It is nil at the end, and valid until Next.
func (r *Sorted) Key() []Word {
	if len(r.records) == 0 {
		return nil
	}
	return r.records[0].key[:r.in.last+1]
}

// Count returns the sum of what was added for the n-gram.
func (r *Sorted) Count() int64 { return r.records[0].count }

// Err returns the first failure to read. Results mean nothing after one.
func (r *Sorted) Err() error { return r.in.err }

// AddKey is Add for a Sorter that is to be read by EachKey, not merged. A key's
// words are at least FirstWord, and no key may be the start of another.
func (s *Sorter) AddKey(key []Word, count int64) error {
	// Records sort by their reversed context, and then by their follower.
	var ngram [MaxOrder]Word
	n := min(len(key), s.last)
	for i, word := range key[:n] {
		ngram[n-1-i] = word
	}
	if ngram[n] = End; n < len(key) {
		ngram[n] = key[n]
	}
	return s.Add(ngram[:n+1], count)
}

// EachKey closes the Sorter, and visits the keys of AddKey in ascending order,
// each with the sum of its counts. A key is valid only during the call.
func (s *Sorter) EachKey(ctx context.Context, visit func(key []Word, count int64) error) error {
	if err := s.Close(); err != nil {
		return err
	}
	in := s.Sorted(None)
	for i := 0; in.Key() != nil && in.Err() == nil; i++ {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		key := in.Key()
		if end := slices.IndexFunc(key, func(w Word) bool { return w < FirstWord }); end >= 0 {
			key = key[:end]
		}
		if err := visit(key, in.Count()); err != nil {
			return err
		}
		in.Next()
	}
	return in.Err()
}
