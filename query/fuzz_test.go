package query_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// FuzzStatements demands that any script gives rows that fit their columns, or an
// error with a place. It runs in a transaction that is rolled back.
func FuzzStatements(f *testing.F) {
	paths, _ := filepath.Glob(filepath.Join(packageDir, "testdata", "*.gq"))
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(script)) {
			if !strings.HasPrefix(line, "--") && len(line) > 1 {
				f.Add(line)
			}
		}
	}
	db := newStore(f, store.Options{})
	for _, example := range columnOf(f, newsSession(f, db, query.Options{}), "HELP", "example") {
		f.Add(example.(string))
	}
	f.Fuzz(func(t *testing.T, source string) {
		if upper := strings.ToUpper(source); strings.Contains(upper, "COMMIT") || strings.Contains(upper, "ROLLBACK") {
			return
		}
		s := newsSession(t, db, query.Options{NoFiles: true, Interactive: true})
		mustExec(t, s, "BEGIN")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for row, err := range s.Query(ctx, source, exampleParams) {
			if fault, ok := errors.AsType[*query.Error](err); err != nil && (!ok || fault.Line < 1 || errors.Is(err, errors.ErrUnsupported)) {
				t.Fatalf("a stray error: %v", err)
			}
			if len(row.Values) != len(row.Columns) {
				t.Fatalf("%v does not fit its columns", row)
			}
		}
	})
}
