package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
)

// api times the library that this program was built with, on one thread and on
// words that are already numbers, as kenlm_benchmark does KenLM's.
func (b *bench) api() error {
	if err := b.needModels(); err != nil {
		return err
	}
	db, err := store.Open(b.path(mainStore), store.Options{Threads: 1})
	if err != nil {
		return err
	}
	defer db.Close()
	snapshot, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	m, err := models.Build(snapshot, models.Spec{Kind: "kn"})
	if err != nil {
		return err
	}
	ways, err := b.waysToScore(m)
	if err != nil {
		return err
	}
	var jobs []job
	for _, w := range ways {
		jobs = append(jobs, w.time)
	}
	for _, layout := range layouts {
		j, err := b.kenlmBenchmark(layout)
		if err != nil {
			return err
		}
		jobs = append(jobs, j)
	}
	b.say("timing")
	s, err := warmTurns(b.runs, jobs...)
	if err != nil {
		return err
	}
	for i, w := range ways {
		for j, layout := range layouts {
			b.compare(w.name+", per token", timing(s[i]), "kenlm_benchmark, "+layout, timing(s[len(ways)+j]))
		}
		b.compare(w.name+", allocations in a pass", plain(float64(w.allocations)), "", figure{})
		if math.Abs(w.sum-ways[0].sum) > 1e-9*w.sum {
			return fmt.Errorf("the probabilities sum to %g by %s, but to %g by %s", w.sum, w.name, ways[0].sum, ways[0].name)
		}
	}
	return nil
}

// A way is one way to score the test text.
type way struct {
	name      string
	sentences [][]models.Word
	// score returns the sum of a sentence's probabilities, to check the ways
	// against each other.
	score func(sentence []models.Word) (float64, error)

	sum         float64 // of the last pass
	allocations uint64
}

func (b *bench) waysToScore(m *models.Model) ([]*way, error) {
	var sentences [][]models.Word
	var out []models.Prediction
	err := eachLine(b.path(testFile), func(line string) error {
		ids, err := m.IDs(strings.Split(line, " ")...)
		sentences = append(sentences, append(append([]models.Word{models.Begin}, ids...), models.End))
		if len(ids) >= len(out) {
			out = make([]models.Prediction, len(ids)+1)
		}
		return errors.Join(err, b.ctx.Err())
	})
	predict := func(sentence []models.Word) (sum float64, _ error) {
		out := out[:len(sentence)-1]
		err := m.Predict(b.ctx, sentence, out)
		for _, p := range out {
			sum += p.Prob
		}
		return sum, err
	}
	step := func(sentence []models.Word) (sum float64, _ error) {
		state := models.Start()
		for _, word := range sentence[1:] {
			p, next, err := m.Step(state, word)
			if err != nil {
				return 0, err
			}
			sum, state = sum+p.Prob, next
		}
		return sum, nil
	}
	return []*way{
		{name: "Predict by sentence", sentences: sentences, score: predict},
		{name: "Step by word", sentences: sentences, score: step},
	}, err
}

// time makes one pass, and returns the cost of a token.
func (w *way) time() (sample, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w.sum = 0
	tokens, cpu, start := 0.0, ownCPU(), time.Now()
	for _, sentence := range w.sentences {
		sum, err := w.score(sentence)
		if err != nil {
			return sample{}, err
		}
		w.sum, tokens = w.sum+sum, tokens+float64(len(sentence)-1)
	}
	s := sample{wall: time.Since(start).Seconds() / tokens, cpu: (ownCPU() - cpu) / tokens}
	runtime.ReadMemStats(&after)
	w.allocations = after.Mallocs - before.Mallocs
	return s, nil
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
