package query_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/query"
)

// The script asserts each perplexity itself.
func TestPennTreebankScript(t *testing.T) {
	dir, params := cmp.Or(os.Getenv("GRAMDB_DATA"), filepath.Join(packageDir, "..", "..", "shared", "data")), query.Params{}
	for _, part := range []string{"train", "valid", "test"} {
		path, _ := filepath.Abs(filepath.Join(dir, "ptb", part+".txt.gz"))
		if _, err := os.Stat(path); err != nil {
			t.Skipf("%v; set GRAMDB_DATA", err)
		}
		params[part] = path
	}
	counts, _, _ := strings.Cut(pennTreebankScript(t), "-- Learned models")
	runToRow(t, counts, params, "with three caches")
}

// The learned models take minutes on the real text, so the whole script runs on a
// tiny one, without the count models' figures.
func TestPennTreebankScriptOnTinyText(t *testing.T) {
	script := strings.ReplaceAll(pennTreebankScript(t), "<= 0.05;", ">= 0;")
	runToRow(t, script, query.Params{"train": "news.txt", "valid": "news.txt", "test": "news.txt"}, "all together")
}

func pennTreebankScript(t *testing.T) string {
	script, err := os.ReadFile(filepath.Join(packageDir, "..", "docs", "ptb.gq"))
	if err != nil {
		t.Fatal(err)
	}
	return string(script)
}

func runToRow(t *testing.T, script string, params query.Params, last string) {
	tr := newTranscript(t, false)
	err := tr.session.Run(t.Context(), "ptb.gq", strings.NewReader(script), params, tr)
	tr.table.Flush()
	if t.Log("\n" + tr.text.String()); err != nil || !strings.Contains(tr.text.String(), last) {
		t.Errorf("the script stopped early: %v", err)
	}
}

func TestLearnedModelsPage(t *testing.T) { runExamples(t, "learned.md") }
