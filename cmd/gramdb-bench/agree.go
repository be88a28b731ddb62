package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
)

// tolerance allows for KenLM's float32. It bounds the difference in a word's
// log10, and the relative difference in a perplexity.
const tolerance = 1e-4

// agree fails unless both sides have made the same model.
func (b *bench) agree() error {
	if err := b.needModels(); err != nil {
		return err
	}
	probing := b.model + ".probing"
	return errors.Join(b.agreeTotals(), b.agreePerplexity("", mainStore, probing), b.agreeWords("", mainStore, probing))
}

// same reports two figures, and fails if they differ by more than a share.
func (b *bench) same(measure string, ours float64, baseline string, theirs, share float64) error {
	b.compare(measure, plain(ours), baseline, plain(theirs))
	if math.Abs(ours-theirs) <= share*math.Abs(theirs) {
		return nil
	}
	return fmt.Errorf("%s: gramdb has %.10g, but %s has %.10g", measure, ours, baseline, theirs)
}

// table runs gramdb, and returns some columns of its output.
func (b *bench) table(c command, names ...string) ([][]float64, error) {
	c.stdout = "table.tsv"
	if _, err := b.run(c); err != nil {
		return nil, err
	}
	f, err := os.Open(b.path(c.stdout))
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	return columns(f, names...)
}

// ngrams returns a store's number of distinct n-grams of each order.
func (b *bench) ngrams(store string) ([]float64, error) {
	stats, err := b.table(b.ours("query", store, "SHOW STATS"), "ngrams")
	if err != nil {
		return nil, err
	}
	return stats[0], nil
}

func (b *bench) agreeTotals() (faults error) {
	totals, err := b.ngrams(mainStore)
	if err != nil {
		return err
	}
	header, err := os.ReadFile(b.model + ".totals")
	if err != nil {
		return err
	}
	for i, ours := range totals {
		theirs, err := numberAfter(string(header), fmt.Sprintf("ngram %d=", i+1))
		faults = errors.Join(faults, err, b.same(fmt.Sprintf("%d-grams", i+1), ours, "KenLM", theirs, 0))
	}
	return faults
}

// agreePerplexity compares a store with a model file of KenLM's, in rows that begin with prefix.
func (b *bench) agreePerplexity(prefix, store, model string) (faults error) {
	names := []string{"tokens", "oov", "perplexity", "perplexity_known"}
	ours, err := b.table(b.perplexityOf(store), names...)
	if err != nil {
		return err
	}
	summary, _, err := b.output(b.queryFile(model, "summary"))
	if err != nil {
		return err
	}
	for i, label := range []string{"\nTokens:", "\nOOVs:", "including OOVs:", "excluding OOVs:"} {
		share := 0.0
		if strings.HasPrefix(names[i], "perplexity") {
			share = tolerance
		}
		theirs, err := numberAfter(summary, label)
		faults = errors.Join(faults, err, b.same(prefix+names[i], ours[i][0], "KenLM", theirs, share))
	}
	return faults
}

func (b *bench) agreeWords(prefix, store, model string) error {
	ours, err := b.table(b.ours("score", store, testFile, "--words"), "log10")
	if err != nil {
		return err
	}
	c := b.queryFile(model, "word")
	c.stdout = "words.txt"
	if _, err := b.run(c); err != nil {
		return err
	}
	defer os.Remove(b.path(c.stdout))
	var theirs []float64
	// With no sentence totals to end its lines, query prints one long line.
	err = eachLine(b.path(c.stdout), func(line string) (err error) {
		theirs, err = appendWordScores(theirs, line)
		return err
	})
	if err != nil {
		return err
	}
	gap, err := widestGap(ours[0], theirs)
	b.compare(prefix+"largest difference from KenLM in a word's log10", plain(math.Round(gap*1e9)/1e9), "", figure{})
	return err
}

// widestGap returns the largest difference between two lists of scores, and an
// error that names the first that is past the tolerance.
func widestGap(ours, theirs []float64) (widest float64, err error) {
	if len(ours) != len(theirs) {
		return 0, fmt.Errorf("gramdb scored %d tokens, but KenLM %d", len(ours), len(theirs))
	}
	for i := range ours {
		gap := math.Abs(ours[i] - theirs[i])
		if err == nil && !(gap <= tolerance) {
			err = fmt.Errorf("token %d: gramdb's log10 is %g, but KenLM's is %g", i+1, ours[i], theirs[i])
		}
		if gap > widest {
			widest = gap
		}
	}
	return widest, err
}
