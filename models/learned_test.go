package models_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// agreeing returns sentences whose third word is decided by the first.
func agreeing(seed uint64, sentences int) string {
	var b strings.Builder
	for r := rand.New(rand.NewPCG(seed, 0)); sentences > 0; sentences-- {
		subject := r.IntN(4)
		fmt.Fprintf(&b, "s%d m%d v%d\n", subject, r.IntN(3), subject)
	}
	return b.String()
}

// lesson trains the model m. Its text is long enough for several streams.
func lesson(kind string) models.Training {
	options := map[string]any{"epochs": 3, "order": 3}
	if kind == "rnn" {
		options = map[string]any{"epochs": 3, "hidden": 12, "rate": 0.02}
	}
	return models.Training{Name: "m", Kind: kind, Options: options,
		On: []text.Source{text.String(agreeing(1, 5000))}, TunedOn: []text.Source{text.String(agreeing(2, 50))}}
}

// inStore opens a store, lends it, and closes it.
func inStore(dir string, opts store.Options, use func(*store.DB)) {
	opts.Create = true
	db := must(store.Open(dir, opts))
	defer db.Close()
	use(db)
}

// taught trains a model, and returns its bytes.
func taught(dir string, opts store.Options, training models.Training) (data []byte) {
	inStore(dir, opts, func(db *store.DB) {
		must(models.Train(ctx, db, training))
		snapshot := must(db.Snapshot())
		defer snapshot.Close()
		data = slices.Clone(must(snapshot.Artefact("m")).Data)
	})
	return data
}

func TestLearnedModels(t *testing.T) {
	t.Parallel()
	adaptive := models.Spec{Kind: "adapt", Parts: []models.Spec{models.Named("m")}, Options: map[string]any{"every": 3, "rate": 0.03}}
	for kind, specs := range map[string][]models.Spec{"maxent": {models.Named("m")}, "rnn": {models.Named("m"), adaptive}} {
		dir, heldOut := t.TempDir(), ""
		taught(dir, store.Options{Notice: func(s string) { heldOut = s }}, lesson(kind))
		inStore(dir, store.Options{}, func(db *store.DB) {
			snapshot := must(db.Snapshot())
			defer snapshot.Close()
			for _, s := range specs {
				m := must(models.Build(snapshot, s))
				t.Run(kind+" as "+s.String(), func(t *testing.T) {
					sumsToOne(t, m)
					looksOnlyBack(t, m)
				})
			}
			// Twelve sentences of four tokens are equally likely.
			m := must(models.Build(snapshot, specs[0]))
			got := must(m.Score(ctx, agreeing(2, 50))).Perplexity()
			if got > 1.05*math.Pow(12, 0.25) || !strings.HasSuffix(heldOut, fmt.Sprintf(" %.2f", got)) {
				t.Errorf("%s, reopened, has perplexity %v; training said %q", kind, got, heldOut)
			}
			if s := must(m.Segment(ctx, "s1m2v1")); s.Text != "s1 m2 v1" {
				t.Errorf("%s segments to %q", kind, s.Text)
			}
			if s := must(m.Generate(ctx, models.GenerateOptions{From: "s3 m0", Top: 1})); s.Text != "s3 m0 v3" {
				t.Errorf("%s generates %q", kind, s.Text)
			}
			if kind == "rnn" {
				odd := strings.Repeat("v0 m0 s2\n", 100)
				if fixed, adapted := must(m.Score(ctx, odd)), must(must(models.Build(snapshot, adaptive)).Score(ctx, odd)); adapted.Log10 < fixed.Log10/2 || must(m.Score(ctx, odd)) != fixed {
					t.Errorf("adapting takes %v to %v", fixed, adapted)
				}
			}
		})
	}
}

func sumsToOne(t *testing.T, m *models.Model) {
	for _, context := range []string{"", "<s>", "<s> s1 m0", "never seen", "<s> s1 m0 v1 </s> <s> s2 m1 v0 s1"} {
		sum := must(m.Prob(ctx, "<unk>", context)).Prob
		for _, next := range candidates(m, context, "") {
			if sum += next.Prob; next.Prob != must(m.Prob(ctx, next.Word, context)).Prob {
				t.Errorf("NEXT and PROB differ on %s after %q", next.Word, context)
			}
		}
		if math.Abs(sum-1) > 1e-12 {
			t.Errorf("the sum after %q is %v", context, sum)
		}
	}
}

// looksOnlyBack scores a text whole, cut short after each word, and as it trickles in.
func looksOnlyBack(t *testing.T, m *models.Model) {
	lines := agreeing(3, 12)
	words := must(m.IDs(strings.Fields("<s> " + strings.ReplaceAll(strings.TrimSpace(lines), "\n", " </s> <s> ") + " </s>")...))
	whole := make([]models.Prediction, len(words))
	must(0, m.Predict(ctx, words, whole))
	for i := range words {
		var last [1]models.Prediction
		if must(0, m.Predict(ctx, words[:i+1], last[:])); last[0] != whole[i] {
			t.Fatalf("word %d has %v at the end of a text, and %v within one", i, last[0], whole[i])
		}
	}
	for _, size := range []int{1, 2, 7} {
		p, pieces := m.Predictor(), make([]models.Prediction, len(words))
		for from := 0; from < len(words); from += size {
			to := min(from+size, len(words))
			must(0, p.Predict(ctx, words[from:to], pieces[from:to]))
		}
		if !slices.Equal(pieces, whole) {
			t.Errorf("blocks of %d change the probabilities", size)
		}
	}
}

func TestTrainingIsReproducibleAndResumes(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"maxent", "rnn"} {
		want, reseeded := taught(t.TempDir(), store.Options{Threads: 1}, lesson(kind)), lesson(kind)
		reseeded.Options["seed"] = 2
		other := taught(t.TempDir(), store.Options{}, reseeded)
		if tail := len(want) - 200; bytes.Equal(want[tail:tail+100], other[tail:tail+100]) {
			t.Errorf("%s ignores its seed", kind)
		}
		for _, c := range []struct {
			name        string
			interrupted models.Training
			damage      bool
			resumes     bool
		}{{"the same training", lesson(kind), false, true}, {"another", reseeded, false, false}, {"a damaged checkpoint", lesson(kind), true, false}} {
			dir, resumed := filepath.Join(t.TempDir(), "new"), false
			stoppable, stop := context.WithCancel(ctx)
			inStore(dir, store.Options{Progress: func(stage string, done float64) {
				if strings.HasPrefix(stage, "epoch 3") && done > 0.5 {
					stop()
				}
			}}, func(db *store.DB) {
				if _, err := models.Train(stoppable, db, c.interrupted); !errors.Is(err, context.Canceled) {
					t.Fatalf("an interrupted %s gives %v", kind, err)
				}
				if c.damage {
					must(0, os.Truncate(db.Checkpoint("m"), 100))
				}
			})
			stop()
			got := taught(dir, store.Options{Threads: 3, Notice: func(s string) { resumed = resumed || s == "resuming after epoch 2" }}, lesson(kind))
			if left := must(filepath.Glob(filepath.Join(dir, "checkpoint*"))); !bytes.Equal(got, want) || resumed != c.resumes || left != nil {
				t.Errorf("%s after %s: same model %v, resumed %v, left %q", kind, c.name, bytes.Equal(got, want), resumed, left)
			}
		}
	}
}

func TestTrainingStopsEarly(t *testing.T) {
	training, said := lesson("maxent"), ""
	training.Options["epochs"], training.Options["rate"] = 50, 0.01
	training.TunedOn = []text.Source{text.String("v0 v1 m0 s1")} // which only gets less likely
	taught(t.TempDir(), store.Options{Notice: func(s string) { said = s }}, training)
	if !strings.HasPrefix(said, "kept epoch 1 of 4,") {
		t.Error(said)
	}
}

func TestOutsideScores(t *testing.T) {
	w := newWorld(t, 2).add("a", "a b", `b " a`)
	scores := func(contents ...string) (*models.Model, error) {
		var paths []string
		for _, s := range contents {
			paths = append(paths, filepath.Join(t.TempDir(), "x.scores"))
			must(0, os.WriteFile(paths[len(paths)-1], []byte(s), 0o666))
		}
		return models.Build(w.snapshot, spec("scores", "a", "file", paths))
	}
	const plain = "a 0.1\nnew 0.01\n</s> 1\n\n\" 0.1\n</s> 0.1\n"
	for _, files := range [][]string{
		{plain},
		{strings.ReplaceAll(`"Word" "Prob"|"a" "0.1"|"new" "0.01"|"</s>" 1|"""" 0.1|"</s>" 0.1`, "|", "\n")},
		{"a 0.1\nb 0.5\n</s> 0.5\n", plain},
		{"\ufeffn\tword\tlog10\r\n0\t<s>\t-99\r\n1\ta\t-1\r\n2\t<unk>\t-2\r\n3\t</s>\t0\r\n4\t\"\"\"\"\t-1\r\n5\t</s>\t-1"},
	} {
		m, sum := must(scores(files...)), 0.0
		must(m.Read(ctx, models.ReadOptions{Records: true}, []text.Source{text.String("a new\n\"")}, func(blocks []*models.Scored) error {
			for _, b := range blocks {
				sum += b.Sum().Log10
			}
			return nil
		}))
		if got := must(m.Score(ctx, "a new\n\"")); !near(got.Log10, -5) || !near(sum, -5) || got.OOV != 1 {
			t.Errorf("%q gives %+v, and %v by record", files, got, sum)
		}
	}
	for contents, want := range map[string]string{
		"a 0.5\na 0.5\n": `2: the file has "a" where the text has "b"`,
		"a 0.5\nb 0.5\n": `ends where the text goes on with "</s>"`,
		"a -0.5\n":       `begin the file with the line "word log10"`,
		"a NaN\n":        "does not give a probability",
		"0.5\n":          "expected 2 fields",
		"word prob\n":    "has no scores",
	} {
		m, err := scores(contents)
		if err == nil {
			_, err = m.Score(ctx, "a b")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", contents, err, want)
		}
	}
}
