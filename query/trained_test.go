package query_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

func TestAutomataPage(t *testing.T) {
	runExamples(t, "automata.md")
	page, _ := os.ReadFile(filepath.Join(packageDir, "..", "docs", "automata.md"))
	for _, name := range []string{"cv.att", "trees.mrg"} {
		file, err := os.ReadFile(filepath.Join(packageDir, "testdata", "files", name))
		if err != nil || !strings.Contains(string(page), string(file)) {
			t.Errorf("the page does not show %s as it is (%v)", name, err)
		}
	}
}

func TestGrammarSamplesFollowTheirScores(t *testing.T) {
	s := newsSession(t, newStore(t, store.Options{}), query.Options{})
	mustExec(t, s, `TRAIN g = pcfg() ON "(S (S (S a) (S b)) (S (S a)))"; USE g`)
	const draws = 4000
	counts := map[any]float64{}
	for _, text := range columnOf(t, s, "GENERATE 4000 SEED 1", "text") {
		counts[text]++
	}
	// Past the unary cycle, S is a, b or S S with 2/5, 1/5 and 2/5. Three words have two trees.
	for text, want := range map[string]float64{"a": 0.4, "b": 0.2, "a b": 0.032, "a a a": 2 * 0.16 * 0.064} {
		if got := counts[text] / draws; math.Abs(got-want) > 4*math.Sqrt(want/draws) {
			t.Errorf("%q is %v of the samples, want %v", text, got, want)
		}
		if got := columnOf(t, s, `SCORE "`+text+`"`, "log10")[0].(float64); math.Abs(got-math.Log10(want)) > 1e-7 {
			t.Errorf("%q scores %v, want %v", text, got, math.Log10(want))
		}
	}
}

func TestParseNamesTheFileOfALongSentence(t *testing.T) {
	s, path := newsSession(t, newStore(t, store.Options{}), query.Options{}), filepath.Join(t.TempDir(), "long.txt")
	if err := os.WriteFile(path, []byte("a\n"+strings.Repeat("a ", 251)), 0o600); err != nil {
		t.Fatal(err)
	}
	mustExec(t, s, `TRAIN g = pcfg() ON "(S a)"`)
	if err := s.Exec(t.Context(), `PARSE FILE $path USING g`, query.Params{"path": path}); err == nil || !strings.Contains(err.Error(), "long.txt, line 2: a grammar takes") {
		t.Errorf("got %v", err)
	}
}
