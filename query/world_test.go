package query_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and documents")

// exampleStore makes the store of docs/language.md, and moves to the folder of its files.
func exampleStore(t testing.TB, opts store.Options) *store.DB {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(packageDir, "testdata", "files"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	return fill(t, filepath.Join(dir, "db"), "", opts)
}

// newStore makes the same store, and stays in the working directory.
func newStore(t testing.TB, opts store.Options) *store.DB {
	return fill(t, t.TempDir(), filepath.Join(packageDir, "testdata", "files"), opts)
}

func fill(t testing.TB, dir, files string, opts store.Options) *store.DB {
	t.Helper()
	opts.Create = true
	db, err := store.Open(dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer db.Close()
		snapshot, err := db.Snapshot()
		if err != nil {
			t.Fatal(err)
		}
		defer snapshot.Close()
		if err := snapshot.Check(context.Background()); err != nil {
			t.Error(err)
		}
	})
	s := query.NewSession(db, query.Options{})
	defer s.Close()
	err = s.Exec(t.Context(), `BEGIN; CREATE CORPUS news (order=3); CREATE CORPUS web (order=3);
		ADD FILE $news TO news; ADD FILE $web TO web; COMMIT`,
		query.Params{"news": filepath.Join(files, "news.txt"), "web": filepath.Join(files, "web.txt")})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

var packageDir, _ = os.Getwd()

// newsSession starts a session whose default corpus is news.
func newsSession(t testing.TB, db *store.DB, opts query.Options) *query.Session {
	s := query.NewSession(db, opts)
	t.Cleanup(s.Close)
	s.UseCorpus("news")
	return s
}

func mustExec(t testing.TB, s *query.Session, source string) {
	t.Helper()
	if err := s.Exec(t.Context(), source, nil); err != nil {
		t.Fatal(err)
	}
}

// exampleParams are strings, as a command line gives them.
var exampleParams = query.Params{"phrase": "black cat", "n": "2", "padded": "007", "corpus": "web", "path": "test.txt", "yes": "true"}

// A transcript is a session with all that it shows, as a terminal would.
type transcript struct {
	session *query.Session
	text    strings.Builder
	table   *tabwriter.Writer
	columns []string
}

func newTranscript(t testing.TB, interactive bool) *transcript {
	tr := &transcript{}
	tr.table = tabwriter.NewWriter(&tr.text, 0, 0, 2, ' ', 0)
	notice := func(s string) { tr.say("notice: " + s) }
	tr.session = newsSession(t, exampleStore(t, store.Options{}), query.Options{Interactive: interactive, Notice: notice})
	return tr
}

func (tr *transcript) say(line string) {
	tr.table.Flush()
	tr.text.WriteString(line + "\n")
}

func (tr *transcript) Columns(names []string) error {
	if !slices.Equal(names, tr.columns) {
		if tr.columns != nil {
			tr.say("")
		}
		tr.columns = names
		fmt.Fprintln(tr.table, strings.Join(names, "\t"))
	}
	return nil
}

func (tr *transcript) Row(cells []any) error {
	if len(cells) != len(tr.columns) {
		return fmt.Errorf("%d cells under %d columns", len(cells), len(tr.columns))
	}
	shown := make([]string, len(cells))
	for i, cell := range cells {
		switch cell := cell.(type) {
		case nil:
			shown[i] = "null"
		case float64:
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(cell, 'g', 4, 64), 64)
			shown[i] = fmt.Sprint(rounded)
		case time.Time:
			shown[i] = "(time)"
		case string, int, int64, uint64, bool:
			shown[i] = fmt.Sprint(cell)
		default:
			return fmt.Errorf("a cell is a %T", cell)
		}
	}
	fmt.Fprintln(tr.table, strings.Join(shown, "\t"))
	return nil
}

// run returns the lines that a script shows, and whether it failed.
func (tr *transcript) run(script string) (lines []string, failed bool) {
	tr.text.Reset()
	tr.columns = nil
	err := tr.session.Run(context.Background(), "", strings.NewReader(script), exampleParams, tr)
	if err != nil {
		tr.say("error: " + err.Error())
	}
	tr.table.Flush()
	for line := range strings.Lines(tr.text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines, err != nil
}
