package main

import (
	"fmt"
	"slices"
)

const grownStore = "grown.db"

// update times durable adds against KenLM's rebuild. That is of the training
// text alone and to its quicker layout, which favours KenLM.
func (b *bench) update() error {
	if err := b.needStore(); err != nil {
		return err
	}
	if len(b.rebuild) == 0 {
		if _, err := b.buildKenLM("probing"); err != nil {
			return err
		}
	}
	s, err := turns(b.runs, func() (sample, error) {
		if err := b.copyStore(grownStore); err != nil {
			return sample{}, err
		}
		return b.run(b.ours("add", grownStore, extraFile))
	})
	if err != nil {
		return err
	}
	b.compareRebuild("adding the extra text", timing(s[0]))
	return b.trickle()
}

func (b *bench) compareRebuild(measure string, ours figure) {
	b.compare(measure, ours, "lmplz + build_binary probing", timing(b.rebuild))
}

func (b *bench) addSentence(store, sentence string) (sample, error) {
	if err := b.writeLines("sentence.txt", sentence); err != nil {
		return sample{}, err
	}
	return b.run(b.ours("add", store, "sentence.txt"))
}

// trickle adds sentences one command at a time, and then sets the store, never
// compacted, beside a fresh build of the same text.
func (b *bench) trickle() error {
	lines, err := head(b.path(extraFile), b.adds)
	if err != nil {
		return err
	}
	if err := b.copyStore(grownStore); err != nil {
		return err
	}
	b.say("%d one-sentence adds", len(lines))
	var adds []sample
	var largest int64
	for _, line := range lines {
		s, err := b.addSentence(grownStore, line)
		if err != nil {
			return err
		}
		used, err := b.diskUse(grownStore)
		if err != nil {
			return err
		}
		adds, largest = append(adds, s), max(largest, used)
	}
	b.compareRebuild(fmt.Sprintf("mean of %d one-sentence adds", len(adds)), summarise(adds, mean))
	b.compareRebuild("the worst of them", summarise(adds, slices.Max[[]float64]))

	const fresh, baseline = "fresh.db", "a fresh build"
	if err := b.writeLines("added.txt", lines...); err != nil {
		return err
	}
	if _, err := b.buildStore(fresh, trainFile, "added.txt")(); err != nil {
		return err
	}
	used, err := b.diskUse(fresh)
	if err != nil {
		return err
	}
	b.compare("the folder at its largest, between adds", size(largest), baseline, size(used))
	s, err := warmTurns(b.runs, b.job(b.perplexityOf(grownStore)), b.job(b.perplexityOf(fresh)))
	if err != nil {
		return err
	}
	b.compare("PERPLEXITY afterwards", timing(s[0]), baseline, timing(s[1]))
	if err := b.compareProbes("one PROB afterwards", grownStore, baseline, fresh); err != nil {
		return err
	}
	return b.samePerplexity("perplexity afterwards", grownStore, baseline, fresh)
}

// samePerplexity holds a store to another that should have the same counts.
func (b *bench) samePerplexity(measure, store, baseline, other string) error {
	var perplexity [2]float64
	for i, store := range []string{store, other} {
		values, err := b.table(b.perplexityOf(store), "perplexity")
		if err != nil {
			return err
		}
		perplexity[i] = values[0][0]
	}
	return b.same(measure, perplexity[0], baseline, perplexity[1], 1e-10)
}
