package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
)

// api times the library on one thread and on words that are already numbers, as
// kenlm_benchmark does KenLM's.
//
// Each side is timed over one pass of the test text, by a model that is in memory
// and has scored nothing. KenLM's is a new process, after it has read its file.
// Ours is a new snapshot and model of a store that stays open, whose pages an
// untimed pass has loaded.
func (b *bench) api() error {
	if err := b.needModels(); err != nil {
		return err
	}
	db, err := store.Open(b.path(mainStore), store.Options{Threads: 1})
	if err != nil {
		return err
	}
	defer db.Close()
	// This model keeps the store's files open, and with them the loaded pages.
	return withModel(db, func(m *models.Model) error {
		var sentences [][]models.Word
		err := eachLine(b.path(testFile), func(line string) error {
			ids, err := m.IDs(strings.Split(line, " ")...)
			sentences = append(sentences, append(append([]models.Word{models.Begin}, ids...), models.End))
			return errors.Join(err, b.ctx.Err())
		})
		if err != nil {
			return err
		}
		return b.compareWays(db, sentences)
	})
}

func withModel(db *store.DB, use func(*models.Model) error) error {
	snapshot, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	m, err := models.Build(snapshot, models.Spec{Kind: "kn"})
	if err != nil {
		return err
	}
	return use(m)
}

func (b *bench) compareWays(db *store.DB, sentences [][]models.Word) error {
	ways := b.waysToScore(sentences)
	var jobs []job
	for _, w := range ways {
		jobs = append(jobs, func() (s sample, _ error) {
			err := withModel(db, func(m *models.Model) (err error) {
				s, err = w.pass(m, sentences)
				return err
			})
			return s, err
		})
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
			b.compare(w.name, timing(s[i]), "kenlm_benchmark, "+layout, timing(s[len(ways)+j]))
		}
		b.compare("its allocations a sentence, in the second half of a pass", plain(w.allocations), "", figure{})
		if math.Abs(w.sum-ways[0].sum) > 1e-9*w.sum {
			return fmt.Errorf("the probabilities sum to %g in %q, but to %g in %q", w.sum, w.name, ways[0].sum, ways[0].name)
		}
	}
	return nil
}

// A way is one way to score the test text.
type way struct {
	name string
	// score returns the sum of a sentence's probabilities, to check the ways
	// against each other.
	score func(m *models.Model, sentence []models.Word) (float64, error)

	sum, allocations float64 // of the last pass
}

func (b *bench) waysToScore(sentences [][]models.Word) []*way {
	longest := 0
	for _, sentence := range sentences {
		longest = max(longest, len(sentence))
	}
	out := make([]models.Prediction, longest)
	predict := func(m *models.Model, sentence []models.Word) (sum float64, _ error) {
		out := out[:len(sentence)-1]
		err := m.Predict(b.ctx, sentence, out)
		for _, p := range out {
			sum += p.Prob
		}
		return sum, err
	}
	step := func(m *models.Model, sentence []models.Word) (sum float64, _ error) {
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
	return []*way{{name: tokenMeasure, score: predict}, {name: "Step by word, per token", score: step}}
}

// pass scores the sentences, and returns the cost of a token. It counts
// allocations from half way, when the model's buffers have grown.
func (w *way) pass(m *models.Model, sentences [][]models.Word) (sample, error) {
	var before, after runtime.MemStats
	w.sum = 0
	half, tokens := len(sentences)/2, 0
	runtime.GC()
	stop := stopwatch(os.Getpid())
	for i, sentence := range sentences {
		if i == half {
			runtime.ReadMemStats(&before)
		}
		sum, err := w.score(m, sentence)
		if err != nil {
			return sample{}, err
		}
		w.sum, tokens = w.sum+sum, tokens+len(sentence)-1
	}
	s := stop()
	runtime.ReadMemStats(&after)
	w.allocations = float64(after.Mallocs-before.Mallocs) / float64(len(sentences)-half)
	return s.per(tokens), nil
}
