package main

import (
	"bufio"
	"os"
)

const (
	largeFile  = "large.txt"
	largeStore = "large.db"
	smallStore = "small.db"
	original   = "the training text"
)

// scale builds a corpus ten times as large within a memory budget, once, and
// shows what small jobs then cost.
func (b *bench) scale() error {
	b.say("generating %s", largeFile)
	err := writeFile(b.path(largeFile), func(w *bufio.Writer) error { return multiply(b.ctx, w, b.path(trainFile)) })
	if err != nil {
		return err
	}
	small, err := turns(b.runs, b.buildStore(smallStore, trainFile, "--memory", "256M"), b.buildStore(smallStore, trainFile, "--memory", "1G"))
	if err != nil {
		return err
	}
	b.compare("build of the training text with --memory 256M", timing(small[0]), "--memory 1G", timing(small[1]))
	if err := b.compareHoldings(small[0], 256<<20, smallStore); err != nil {
		return err
	}
	large, err := turns(1, b.buildStore(largeStore, largeFile, "--memory", "1G"))
	if err != nil {
		return err
	}
	if err := os.Remove(b.path(largeFile)); err != nil {
		return err
	}
	b.compare("one build of ten times the text with --memory 1G", timing(large[0]), original, timing(small[1]))
	if err := b.compareHoldings(large[0], 1<<30, largeStore); err != nil {
		return err
	}
	if err := b.compareContents(); err != nil {
		return err
	}
	if err := b.compareProbes("one PROB on the large store", largeStore, original, smallStore); err != nil {
		return err
	}
	return b.compareAdds()
}

// compareHoldings reports the most memory and scratch disk that some builds took.
func (b *bench) compareHoldings(builds []sample, budget int64, store string) error {
	var anonymous, scratch int64
	for _, s := range builds {
		anonymous, scratch = max(anonymous, s.anonymous), max(scratch, s.scratch)
	}
	final, err := b.diskUse(store)
	if err == nil && anonymous > 0 {
		b.compare("its anonymous memory", size(anonymous), "the budget", size(budget))
		b.compare("its scratch disk", size(scratch), "the final size", size(final))
	}
	return err
}

// compareContents shows how much larger the generated corpus really is.
func (b *bench) compareContents() error {
	var words, ngrams [2]float64
	for i, store := range []string{largeStore, smallStore} {
		totals, err := b.ngrams(store)
		if err != nil {
			return err
		}
		words[i] = totals[0]
		for _, n := range totals {
			ngrams[i] += n
		}
	}
	b.compare("its distinct words", plain(words[0]), original, plain(words[1]))
	b.compare("its distinct n-grams", plain(ngrams[0]), original, plain(ngrams[1]))
	return b.compareSizes("its size on disk", largeStore, original, smallStore)
}

func (b *bench) compareAdds() error {
	lines, err := head(b.path(testFile), b.runs*quickRuns)
	if err != nil {
		return err
	}
	var adds [2][]sample
	for _, line := range lines {
		for i, store := range []string{largeStore, smallStore} {
			s, err := b.addSentence(store, line)
			if err != nil {
				return err
			}
			adds[i] = append(adds[i], s)
		}
	}
	b.compare("a one-sentence add to the large store", timing(adds[0]), original, timing(adds[1]))
	return nil
}
