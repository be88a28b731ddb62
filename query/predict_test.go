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
	script, err := os.ReadFile(filepath.Join(packageDir, "..", "docs", "ptb.gq"))
	if err != nil {
		t.Fatal(err)
	}
	tr := newTranscript(t, false)
	err = tr.session.Run(t.Context(), "ptb.gq", strings.NewReader(string(script)), params, tr)
	tr.table.Flush()
	if t.Log("\n" + tr.text.String()); err != nil || !strings.Contains(tr.text.String(), "with three caches") {
		t.Errorf("the script stopped early: %v", err)
	}
}
