package hmm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/lattice"
	"github.com/gramdb/gramdb/trie"
)

const (
	// shards divide the text whatever the number of threads, so that sums round alike.
	shards = 8
	// patience is how many iterations may fail to improve on held-out text.
	patience = 10
)

// A sample is text in memory. Its sentences are without End.
type sample []family.Sentence

func trainHidden(ctx context.Context, job *family.Job) (family.Model, error) {
	states, iterations := job.Int("states", 0, 1, maxStates), job.Int("iterations", 50, 1, 100_000)
	seed, words := job.Int("seed", 1, 0, math.MaxInt32), family.NewWords(job.Rules())
	if job.Err() != nil {
		return nil, job.Err()
	}
	for _, source := range slices.Concat(job.Sources, job.HeldOut) {
		if conll.FormatOf(source) == conll.Columns {
			return nil, fmt.Errorf("%s has a token on each line, but states= learns from a sentence on each; give plain text or CoNLL-U, or leave out states= to learn its tags", source.Name)
		}
	}
	var text, heldOut sample
	var held, longest int64
	keep := func(in *sample) func(family.Sentence) error {
		return func(s family.Sentence) error {
			*in = append(*in, family.Sentence{Words: slices.Clone(s.Words[:len(s.Words)-1]), Weight: s.Weight})
			held, longest = held+4*int64(len(s.Words))+64, max(longest, int64(len(s.Words)))
			return job.Afford(held + 8*int64(states)*((shards+4)*int64(words.Limit())+2*shards*longest))
		}
	}
	if err := job.Read(ctx, words, keep(&text)); err != nil {
		return nil, err
	}
	if err := job.ReadHeldOut(ctx, words, keep(&heldOut)); err != nil {
		return nil, err
	}
	if job.Sentences == 0 {
		return nil, errors.New("there is no text to train on")
	}
	if len(job.HeldOut) > 0 && len(heldOut) == 0 {
		return nil, errors.New("there is no held-out text to tune on")
	}

	frequencies := text.frequencies(words)
	m := randomHidden(words, states, frequencies, rand.New(rand.NewPCG(uint64(seed), 0)))
	var best *hidden
	bestFit, sinceBest := math.Inf(-1), 0
	for i := 0; i < iterations && sinceBest < patience; i++ {
		job.Progress("training", float64(i)/float64(iterations))
		counts, _ := m.expect(ctx, text, job.Threads)
		if m = counts.normalised(); len(heldOut) > 0 {
			smooth := counts.smoothed(frequencies)
			if _, fit := smooth.expect(ctx, heldOut, job.Threads); fit > bestFit {
				best, bestFit, sinceBest = smooth, fit, -1
			}
			sinceBest++
		} else if i == iterations-1 {
			best = counts.smoothed(frequencies)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return best, nil
}

func (text sample) frequencies(words *family.Words) []float64 {
	counts := make([]float64, words.Limit())
	for _, s := range text {
		for _, word := range s.Words {
			counts[word] += float64(s.Weight)
		}
	}
	return counts
}

// randomHidden starts each state near the unigram model, but far enough to tell them apart.
func randomHidden(words *family.Words, states int, frequencies []float64, random *rand.Rand) *hidden {
	m := newHidden(words, states)
	for i := range m.moves {
		m.moves[i] = 0.5 + random.Float64()
	}
	for i := range m.emits {
		m.emits[i] = frequencies[i/states] * (0.01 + random.ExpFloat64())
	}
	return m.normalised()
}

// expect returns how often the model would use each parameter to emit a text,
// and the text's log-likelihood.
func (m *hidden) expect(ctx context.Context, text sample, threads int) (counts *hidden, logLikelihood float64) {
	var parts [shards]*hidden
	var sums [shards]float64
	family.Share(threads, shards, func(_, shard int) {
		var solver lattice.Solver
		part, p := newHidden(m.words, m.states), m.newPaths()
		parts[shard] = part
		for i := shard; i < len(text) && ctx.Err() == nil; i += shards {
			p.sentence = text[i].Words
			weight, fit := float64(text[i].Weight), solver.Forward(p)
			if weight == 0 || math.IsInf(fit, -1) {
				continue
			}
			sums[shard] += weight * fit
			solver.Backward(p, func(layer, from, first int, shares []float64) {
				if layer == 0 {
					from = m.states
				}
				if layer == p.Len() {
					first = m.states
				} else {
					addTo(part.emitting(p.sentence[layer]), weight, shares)
				}
				addTo(part.from(from)[first:], weight, shares)
			})
		}
	})
	counts = newHidden(m.words, m.states)
	for shard, part := range parts {
		addTo(counts.moves, 1, part.moves)
		addTo(counts.emits, 1, part.emits)
		logLikelihood += sums[shard]
	}
	for state := range m.states + 1 {
		addTo(counts.from(m.states+1), 1, counts.from(state))
	}
	return counts, logLikelihood
}

func addTo(sums []float64, weight float64, values []float64) {
	for i, v := range values {
		sums[i] += weight * v
	}
}

// normalised returns the relative frequencies of counts.
func (m *hidden) normalised() *hidden {
	n := newHidden(m.words, m.states)
	for state := range m.states + 2 {
		total := 0.0
		for _, count := range m.from(state) {
			total += count
		}
		for to, count := range m.from(state) {
			n.from(state)[to] = count / max(total, math.SmallestNonzeroFloat64)
		}
	}
	totals := make([]float64, m.states)
	for word := range m.words.Limit() {
		addTo(totals, 1, m.emitting(word))
	}
	for i, count := range m.emits {
		n.emits[i] = count / max(totals[i%m.states], math.SmallestNonzeroFloat64)
	}
	return n
}

// smoothed is normalised with a little of everything. As Good and Turing would
// have it, a state emits <unk> as often as it emitted words that occur once.
func (m *hidden) smoothed(frequencies []float64) *hidden {
	const little = 0.1
	s := &hidden{m.words, m.states, slices.Clone(m.moves), slices.Clone(m.emits)}
	for i := range s.moves {
		s.moves[i] += little
	}
	for word := trie.Unknown; word < m.words.Limit(); word++ {
		if frequencies[word] == 1 {
			addTo(s.emitting(trie.Unknown), 1, m.emitting(word))
		}
		for state := range m.states {
			s.emitting(word)[state] += little / float64(m.states)
		}
	}
	return s.normalised()
}
