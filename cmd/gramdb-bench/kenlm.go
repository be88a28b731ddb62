package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// layouts are KenLM's two lossless binary formats: the fast, and the small.
var layouts = []string{"probing", "trie"}

func (b *bench) theirs(program string, args ...string) command {
	return command{args: append([]string{filepath.Join(b.kenlm, program)}, args...)}
}

// kenlmQuery scores the test text, and prints at a level: summary, sentence or word.
func (b *bench) kenlmQuery(layout, level string) command {
	return b.queryFile(b.model+"."+layout, level)
}

func (b *bench) queryFile(model, level string) command {
	c := b.theirs("query", "-v", level, model)
	c.stdin = testFile
	return c
}

// buildKenLM estimates a model once, and returns the cost from text to each layout.
func (b *bench) buildKenLM(wanted ...string) (costs []sample, _ error) {
	const arpa = "model.arpa"
	defer settle()
	defer os.Remove(b.path(arpa))
	b.say("lmplz")
	estimate, err := b.run(b.lmplz(arpa))
	if err != nil {
		return nil, err
	}
	for _, layout := range wanted {
		b.say("build_binary %s", layout)
		s, err := b.run(b.theirs("build_binary", layout, arpa, layout))
		if err == nil {
			err = os.Rename(b.path(layout), b.model+"."+layout)
		}
		if err != nil {
			return nil, err
		}
		if costs = append(costs, estimate.then(s)); layout == "probing" {
			b.rebuild = append(b.rebuild, estimate.then(s))
		}
	}
	if !slices.Equal(wanted, layouts) {
		return costs, nil
	}
	// The totals come last, and so show a later run that the models are whole.
	header, err := head(b.path(arpa), b.order+1)
	if err != nil {
		return nil, err
	}
	return costs, b.writeLines(b.model+".totals", header...)
}

func (b *bench) lmplz(arpa string) command {
	return b.theirs("lmplz", "-o", strconv.Itoa(b.order), "-S", "4G", "-T", "./", "--discount_fallback", "--text", trainFile, "--arpa", arpa)
}

// kenlmBenchmark numbers the test text, and returns a job that gives KenLM's own
// figures for the cost of a token, which leave out loading.
func (b *bench) kenlmBenchmark(layout string) (job, error) {
	number := b.theirs("kenlm_benchmark", "-v", "-m", b.model+"."+layout)
	number.stdin, number.stdout = testFile, layout+".ids"
	query := b.theirs("kenlm_benchmark", "-q", "-t", "1", "-m", b.model+"."+layout)
	query.stdin = number.stdout
	_, err := b.run(number)
	return func() (sample, error) {
		out, _, err := b.output(query)
		if err != nil {
			return sample{}, err
		}
		cpu, cpuErr := numberAfter(out, "Seconds per query", "CPU:")
		wall, wallErr := numberAfter(out, "Seconds per query", "Wall:")
		return sample{wall: wall, cpu: cpu}, errors.Join(cpuErr, wallErr)
	}, err
}
