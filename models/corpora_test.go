package models_test

import (
	"cmp"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// shared returns a file of the reference data, compressed or not.
func shared(t testing.TB, corpus, part string) text.Source {
	return text.File(trial.Data(t, corpus+"/*"+part+"*")[0])
}

func trained(t testing.TB, on text.Source) *world {
	w := newWorld(t, 5)
	must(w.db.Add(ctx, store.Update{}, on))
	return w.refresh()
}

func (w *world) wantNGrams(totals ...int64) {
	for i, want := range totals {
		if got := must(w.snapshot.Corpus("")).NGrams(i + 2); got != want {
			w.t.Errorf("%d n-grams of order %d, want %d", got, i+2, want)
		}
	}
}

// A figure is what another implementation reports. known is 0 if it equals perplexity.
type figure struct {
	kind                         string
	order                        float64
	perplexity, known, tolerance float64
}

func (w *world) wantFigures(test text.Source, tokens, oov int64, figures ...figure) {
	for _, f := range figures {
		got := must(w.build(spec(f.kind, "", "order", f.order)).Perplexity(ctx, test))
		off := max(math.Abs(got.Perplexity()-f.perplexity), math.Abs(got.PerplexityKnown()-cmp.Or(f.known, f.perplexity)))
		if got.Tokens != tokens || got.OOV != oov || !(off <= f.tolerance) {
			w.t.Errorf("perplexity %v, known %v, %+v; want %+v", got.Perplexity(), got.PerplexityKnown(), got, f)
		}
	}
}

func TestPennTreebank(t *testing.T) {
	t.Parallel()
	w := trained(t, shared(t, "ptb", "train"))
	w.wantNGrams(264_990, 586_558, 717_733, 737_952)
	// KenLM's figures are with <unk> renamed, which adds a word to its vocabulary.
	w.wantFigures(shared(t, "ptb", "test"), 82_430, 0, figure{"kn", 3, 148.2815, 0, 0.01}, figure{"kn", 5, 141.1862, 0, 0.01},
		figure{"katz", 3, 165.23, 0, 0.01}, figure{"katz", 5, 162.25, 0, 0.01}, figure{"wb", 3, 186.31, 0, 0.01}, figure{"wb", 5, 209.20, 0, 0.01})
}

func TestOpticks(t *testing.T) {
	t.Parallel()
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	var train, test []string
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(root, "src", "testdata", "Isaac.Newton-Opticks.txt"))))) {
		switch {
		case strings.TrimSpace(line) == "":
		case (len(train)+len(test))%10 == 9:
			test = append(test, line)
		default:
			train = append(train, line)
		}
	}
	trained(t, source(train)).wantFigures(source(test), 11_015, 481, figure{"kn", 3, 162.5034, 120.5601, 0.001}, figure{"kn", 5, 156.7462, 116.1932, 0.001})
}

func large(t testing.TB) *world {
	if os.Getenv("GRAMDB_LARGE") == "" {
		t.Skip("set GRAMDB_LARGE to count 27 million words")
	}
	return trained(t, shared(t, "mix", "train"))
}

func TestLargeCorpus(t *testing.T) {
	w := large(t)
	w.wantNGrams(6_237_321, 15_080_801, 20_458_437, 21_980_984)
	w.wantFigures(shared(t, "mix", "test"), 2_464_301, 31_051, figure{"kn", 5, 238.83409, 204.89894, 0.001})
}
