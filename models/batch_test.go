package models_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// noise returns lines in which common words repeat and rare ones make a store large.
func noise(seed uint64, lines int) string {
	rng, out := rand.New(rand.NewPCG(seed, 0)), new(strings.Builder)
	for range lines {
		for range 1 + rng.IntN(120) {
			fmt.Fprint(out, rng.IntN(1<<rng.IntN(17)), " ")
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// Past the budget a batch is grouped by context, and past a megabyte the text is
// read while it is scored. Neither may change an answer.
func TestLongTextsAndLargeStores(t *testing.T) {
	dir, known := t.TempDir(), noise(1, 13_000)
	unseen := noise(2, 4000) + known[:strings.LastIndexByte(known[:1<<19], '\n')+1]
	open := func(memory int64) *models.Model {
		db := must(store.Open(dir, store.Options{Create: true, Memory: memory, Threads: 3}))
		t.Cleanup(func() { db.Close() })
		if memory == store.DefaultMemory {
			must(db.Add(ctx, store.Update{Settings: store.Settings{Order: 16}}, text.String(known)))
		}
		snapshot := trial.Snapshot(t, db)
		if size := snapshot.Usage().LiveBytes; size <= store.MinMemory || len(unseen) <= 1<<20 {
			t.Fatalf("the store has only %d bytes, or the text only %d", size, len(unseen))
		}
		return must(models.Build(snapshot, models.Spec{Kind: "kn"}))
	}
	roomy, tight := open(store.DefaultMemory), open(store.MinMemory)

	for name, m := range map[string]*models.Model{"in order": roomy, "grouped": tight} {
		lines := strings.Split(unseen, "\n")
		_, err := m.Read(ctx, models.ReadOptions{Records: true}, []text.Source{text.String(unseen)}, func(blocks []*models.Scored) error {
			for _, b := range blocks {
				for i, r := range b.Records {
					if string(r.Text) != lines[0] {
						t.Fatalf("%s: line %d is %q, want %q", name, r.Line, r.Text, lines[0])
					}
					if lines = lines[1:]; i == 0 || i%10 != 0 {
						continue
					}
					state := models.Start()
					for at := b.Records[i-1].End + 2; at < r.End; at++ { // past None and Begin
						var want models.Prediction
						if want, state, _ = roomy.Step(state, b.Tokens[at]); b.Predictions[at].Prob != want.Prob {
							t.Fatalf("%s: a word of line %d has %v, want %v", name, r.Line, b.Predictions[at], want)
						}
					}
				}
			}
			return nil
		})
		if err != nil || len(lines) != 1 {
			t.Fatalf("%s: %d lines were left: %v", name, len(lines)-1, err)
		}
	}

	stop, calls := errors.New("stop"), 0
	_, err := tight.Read(ctx, models.ReadOptions{}, []text.Source{text.String(known)}, func([]*models.Scored) error { calls++; return stop })
	if err != stop || calls != 1 {
		t.Errorf("a failing caller was called %d times, and got %v", calls, err)
	}
	var bad *text.LineError
	if _, err := tight.Perplexity(ctx, text.String(unseen+"\xff")); !errors.As(err, &bad) {
		t.Errorf("a bad last line gave %v", err)
	}
}

func TestScoringNumbersDoesNotAllocate(t *testing.T) {
	db, lines := trial.Open(t, store.Options{Create: true}), noise(3, 200)
	must(db.Add(ctx, store.Update{}, text.String(lines)))
	m := must(models.Build(trial.Snapshot(t, db), models.Spec{Kind: "kn"}))
	words := must(m.IDs(strings.Fields("<s> " + lines[:300] + " </s>")...))
	out := make([]models.Prediction, len(words))
	score := func() {
		check(m.Predict(ctx, words, out))
		_, _, err := m.Step(models.Start(), words[1])
		check(err)
	}
	for range 100 { // until the model has made its buffers and shortcuts
		score()
	}
	// Two collections would empty a pool.
	if n := testing.AllocsPerRun(10, func() { runtime.GC(); runtime.GC(); score() }); n > 0 {
		t.Errorf("a sentence took %v allocations", n)
	}
}
