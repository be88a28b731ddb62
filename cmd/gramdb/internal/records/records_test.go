package records

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomLines has blank lines, lines of several sentences, and lines that span
// several blocks under the least memory.
func randomLines(seed uint64, vocabulary int) (lines []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range 1500 {
		words := make([]string, random.IntN(12))
		if i == 0 || i == 700 || i == 701 {
			words = make([]string, 10_000)
		}
		for j := range words {
			if words[j] = fmt.Sprint("a-longish-word-", random.IntN(vocabulary)); random.IntN(50) == 0 {
				words[j] = "</s>"
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

// newJob returns a job without sources, whose model is of some text.
func newJob(t *testing.T, rules text.Rules, training string) Job {
	db := must(store.Open(filepath.Join(t.TempDir(), "db"), store.Options{Create: true, Memory: store.MinMemory, Threads: 3}))
	t.Cleanup(func() { db.Close() })
	must(db.Add(t.Context(), store.Update{Settings: store.Settings{Rules: rules}}, text.String(training)))
	snapshot := must(db.Snapshot())
	t.Cleanup(snapshot.Close)
	return Job{Model: must(models.KN(must(snapshot.Corpus("")), 3)), Options: db.Options()}
}

// setUp returns a job, and its lines with their totals when each is scored alone.
func setUp(t *testing.T) (job Job, lines []string, totals []models.Total) {
	job = newJob(t, text.Rules{}, strings.Join(randomLines(1, 30), "\n"))
	lines = randomLines(2, 36)
	job.Sources = []text.Source{text.String(strings.Join(lines[:900], "\n") + "\n"), text.String(strings.Join(lines[900:], "\n") + "\n")}
	for _, line := range lines {
		totals = append(totals, must(job.Model.Score(t.Context(), line)))
	}
	return job, lines, totals
}

type row struct {
	Record, Sentence, Position, Tokens int64
	Text, Word                         string
	Log10                              float64
}

func scoreRows(t *testing.T, job Job, words bool) []row {
	return rowsOf(t, func(out *output.Writer) error { return Score(t.Context(), job, words, out) })
}

func rowsOf(t *testing.T, score func(*output.Writer) error) (rows []row) {
	var out bytes.Buffer
	if err := score(must(output.New(&out, output.JSON))); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		var r row
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, r)
	}
	return rows
}

func TestScoreEqualsEachLineAlone(t *testing.T) {
	job, lines, totals := setUp(t)
	rows := scoreRows(t, job, false)
	if len(rows) != len(lines) {
		t.Fatalf("got %d rows for %d lines", len(rows), len(lines))
	}
	words := scoreRows(t, job, true)
	for i, r := range rows {
		want := totals[i]
		if r.Record != int64(i+1) || r.Text != lines[i] || r.Tokens != want.Tokens || math.Abs(r.Log10-want.Log10) > 1e-6 {
			t.Fatalf("line %d: got record %d, %d tokens, log10 %v; want %+v", i+1, r.Record, r.Tokens, r.Log10, want)
		}
		sum, sentence := 0.0, int64(1)
		for j, w := range words[:r.Tokens] {
			if w.Record != r.Record || w.Position != int64(j+1) || w.Sentence != sentence {
				t.Fatalf("line %d, token %d of sentence %d: got %+v", i+1, j+1, sentence, w)
			}
			if sum += w.Log10; w.Word == "</s>" {
				sentence++
			}
		}
		if words = words[r.Tokens:]; math.Abs(sum-want.Log10) > 1e-6 {
			t.Fatalf("line %d: the words sum to %v, not %v", i+1, sum, want.Log10)
		}
	}
	if len(words) > 0 {
		t.Errorf("%d rows too many", len(words))
	}
}

func TestFilterEqualsEachLineAlone(t *testing.T) {
	job, lines, totals := setUp(t)
	var got, want strings.Builder
	for i, total := range totals {
		if p := total.Perplexity(); p >= 25 && p <= 400 && 4*total.OOV <= total.Tokens-total.Sentences {
			want.WriteString(lines[i] + "\n")
		}
	}
	tally := must(Filter(t.Context(), job, Limits{MinPerplexity: 25, MaxPerplexity: 400, MaxOOV: 0.25}, &got))
	if got.String() != want.String() || !strings.Contains(got.String(), lines[701]) {
		t.Errorf("kept %d bytes, want %d with the long lines", got.Len(), want.Len())
	}
	if tally.Kept+tally.Blank+tally.Unknown+tally.Above+tally.Below != int64(len(lines)) || min(tally.Blank, tally.Unknown, tally.Below) == 0 {
		t.Errorf("got %+v for %d lines", tally, len(lines))
	}
}

func TestSurveyForetellsFilter(t *testing.T) {
	job, _, _ := setUp(t)
	limits := Limits{MaxPerplexity: math.Inf(1), MaxOOV: 0.25}
	thresholds, tally, err := Survey(t.Context(), job, limits)
	if err != nil || len(thresholds) < 10 || thresholds[len(thresholds)-1].Kept != tally.Kept {
		t.Fatalf("got %v, %+v, %v", thresholds, tally, err)
	}
	for _, want := range thresholds {
		limits.MaxPerplexity = want.MaxPerplexity
		if got := must(Filter(t.Context(), job, limits, io.Discard)); got.Kept != want.Kept {
			t.Errorf("%+v: the filter kept %d", want, got.Kept)
		}
	}
	for x, want := range map[float64]float64{1: 1, 1.23: 1.23, 1.2301: 1.24, 999.01: 1000, 1000: 1000, 1000.0000000000002: 1010, 54321: 54400} {
		if got := roundUp(x); got != want {
			t.Errorf("%v rounds up to %v, want %v", x, got, want)
		}
	}
}

func TestWrittenWordsSumToTheirLine(t *testing.T) {
	pieces := []string{"The", "cat,", "Mr.", "“ΟΔΟΣ!”", "well-known", "didn't", "cafe\u0301.", "3.50", "猫である。犬", "<unk>", "(İ)", "a?B"}
	random := rand.New(rand.NewPCG(3, 0))
	lines := make([]string, 200)
	for i := range lines {
		length := random.IntN(9)
		if i == 100 {
			length = 20_000 // which spans blocks
		}
		for range length {
			lines[i] += pieces[random.IntN(len(pieces))] + []string{" ", "  ", "\t", "\u00a0 "}[random.IntN(4)]
		}
	}
	for _, rules := range []text.Rules{{}, {Prose: true, Lowercase: true}, {Tokens: text.Chars}, {Tokens: text.Exact}} {
		job := newJob(t, rules, strings.Join(lines[:3], "\n"))
		job.Sources, job.NoEnd = []text.Source{text.String(strings.Join(lines, "\n") + "\n")}, true
		words := rowsOf(t, func(out *output.Writer) error { return ScoreWritten(t.Context(), job, out) })
		for i, whole := range scoreRows(t, job, false) {
			fields := strings.Fields(lines[i])
			for j, field := range fields {
				w := words[j]
				if w.Record != whole.Record || w.Position != int64(j+1) || strings.TrimSpace(w.Word) != field {
					t.Fatalf("%+v, line %d: got %+v for word %d, %q", rules, i+1, w, j+1, field)
				}
				whole.Log10, whole.Tokens = whole.Log10-w.Log10, whole.Tokens-w.Tokens
			}
			if words = words[len(fields):]; whole.Tokens != 0 || math.Abs(whole.Log10) > 1e-6 {
				t.Fatalf("%+v, line %d: the words leave %d tokens and %v", rules, i+1, whole.Tokens, whole.Log10)
			}
		}
	}
}
