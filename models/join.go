package models

import (
	"bytes"
	"cmp"
	"iter"
)

// lookUpCost is how many words can be read in order in the time of looking one up.
const lookUpCost = 8

// compare is translation by the spellings.
func compare(from, to Vocabulary) ([]Word, error) {
	table := make([]Word, from.Limit())
	dense := from.Size() == len(table)-int(End) // every number is in use
	for word := range Word(len(table)) {
		if word <= Unknown || dense && from == to {
			table[word] = word
		} else if dense {
			table[word] = Unknown
		}
	}
	set := func(_ []byte, inFrom, inTo Word) bool {
		if inFrom != None {
			table[inFrom] = cmp.Or(inTo, Unknown)
		}
		return true
	}
	switch {
	case dense && from == to:
		return table, nil
	case lookUpCost*from.Size() < to.Size():
		return table, lookUpEach(from, to, func(inFrom, inTo Word) { set(nil, inFrom, inTo) })
	case dense && lookUpCost*to.Size() < from.Size():
		return table, lookUpEach(to, from, func(inTo, inFrom Word) { set(nil, inFrom, inTo) })
	}
	return table, join(from, to, "", set)
}

// lookUpEach visits the words of a, with their numbers there and in b or None.
func lookUpEach(a, b Vocabulary, visit func(inA, inB Word)) (err error) {
	errA := a.EachWord("", func(word []byte, inA Word) bool {
		var inB Word
		inB, err = b.ID(string(word))
		visit(inA, inB)
		return err == nil
	})
	return cmp.Or(errA, err)
}

// A wordRun is some neighbouring words of a vocabulary.
type wordRun struct {
	text []byte
	ends []int // of each spelling in text, after a 0
	ids  []Word
}

// join visits the words of two vocabularies that begin with prefix, in byte
// order, with their numbers in each or None.
func join(a, b Vocabulary, prefix string, visit func(word []byte, inA, inB Word) bool) error {
	// The words of b come in runs, since each pull costs a switch of goroutines.
	var errB error
	var run wordRun
	pull, stop := iter.Pull(func(yield func(struct{}) bool) {
		errB = b.EachWord(prefix, func(word []byte, id Word) bool {
			run.text, run.ends, run.ids = append(run.text, word...), append(run.ends, len(run.text)+len(word)), append(run.ids, id)
			return len(run.ids) < 256 || yield(struct{}{})
		})
	})
	defer stop()
	at := 0
	next := func() ([]byte, Word) {
		if at++; at >= len(run.ids) {
			at, run = 0, wordRun{run.text[:0], append(run.ends[:0], 0), run.ids[:0]}
			if pull(); len(run.ids) == 0 {
				return nil, None
			}
		}
		return run.text[run.ends[at]:run.ends[at+1]], run.ids[at]
	}
	wordB, idB := next()
	going := true
	errA := a.EachWord(prefix, func(word []byte, id Word) bool {
		for ; going && idB != None; wordB, idB = next() {
			if order := bytes.Compare(wordB, word); order > 0 {
				break
			} else if order == 0 {
				going = visit(word, id, idB)
				wordB, idB = next()
				return going
			}
			going = visit(wordB, None, idB)
		}
		going = going && visit(word, id, None)
		return going
	})
	for ; going && idB != None && errA == nil; wordB, idB = next() {
		going = visit(wordB, None, idB)
	}
	return cmp.Or(errA, errB)
}
