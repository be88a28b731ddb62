package main

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// pruningFlags say what an ARPA export leaves out.
type pruningFlags struct {
	counts, vocabulary string
	entropy            float64
}

func (f *pruningFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.counts, "prune-counts", "", "drop n-grams that occur at most so often: a `list` by order, such as 0,0,1")
	cmd.Flags().Float64Var(&f.entropy, "prune-entropy", 0, "drop n-grams whose loss raises the perplexity by less than this `share`, such as 1e-8")
	cmd.Flags().StringVar(&f.vocabulary, "vocab", "", "keep only the words in this `file`")
}

func (f *pruningFlags) pruning() (p arpa.Pruning, _ error) {
	p.Entropy = f.entropy
	for _, field := range strings.Fields(strings.ReplaceAll(f.counts, ",", " ")) {
		n, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return p, usagef("--prune-counts takes a whole number for each order, such as 0,0,1, not %q", f.counts)
		}
		p.Counts = append(p.Counts, n)
	}
	if err := p.Check(); err != nil {
		return p, usagef("%v", err)
	}
	return p, nil
}

// readWords returns the words of a list, spelled as a model's tokens are.
func readWords(path string, rules text.Rules, most int64) (words []string, _ error) {
	sources, err := new(inputFlags).sources([]string{path})
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		file, err := source.Open()
		if err != nil {
			return nil, err
		}
		list, err := io.ReadAll(io.LimitReader(file, most+1))
		if file.Close(); err != nil {
			return nil, err
		}
		if most -= int64(len(list)); most < 0 {
			return nil, fmt.Errorf("%w for the words in %s; raise it with --memory, or list each word once", store.ErrMemory, path)
		}
		for word := range bytes.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
			words = append(words, rules.Normalize(string(word)))
		}
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("%s holds no words; list those to keep, one a line", path)
	}
	return words, nil
}
