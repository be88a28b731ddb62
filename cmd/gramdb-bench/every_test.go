package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

func buildGramdb(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "gramdb.exe")
	if out, err := exec.Command("go", "build", "-o", path, "../gramdb").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

func TestEveryStatementHasATask(t *testing.T) {
	db, err := store.Open(t.TempDir(), store.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	session := query.NewSession(db, query.Options{})
	defer session.Close()
	topics := 0
	for row, err := range session.Query(t.Context(), "HELP", nil) {
		if err != nil {
			t.Fatal(err)
		}
		topic := row.Get("topic").(string)
		if !slices.ContainsFunc(tasks, func(k task) bool { return slices.Contains(k.names(), topic) && strings.Contains(k.statement, topic) }) {
			t.Errorf("no task times the statement %s", topic)
		}
		topics++
	}
	if topics == 0 {
		t.Error("HELP lists nothing")
	}
}

// commandsUnder returns the commands that have none below them, as a shell would complete them.
func commandsUnder(t *testing.T, gramdb string, path ...string) (commands []string) {
	out, err := exec.Command(gramdb, slices.Concat([]string{"__complete"}, path, []string{""})...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		// What help completes to is its arguments.
		if name, _, described := strings.Cut(line, "\t"); described && name[0] != '-' && !slices.Contains(path, "help") {
			commands = append(commands, commandsUnder(t, gramdb, append(slices.Clone(path), name)...)...)
		}
	}
	if commands == nil {
		return []string{strings.Join(path, " ")}
	}
	return commands
}

func TestEvery(t *testing.T) {
	gramdb := buildGramdb(t)
	t.Run("each command has a task", func(t *testing.T) {
		for _, name := range commandsUnder(t, gramdb) {
			if !slices.ContainsFunc(tasks, func(k task) bool { return k.name == name && strings.HasPrefix(k.command, name) }) {
				t.Errorf("no task times the command %q", name)
			}
		}
	})

	// The text has what a statement, a pattern or a tree would take for syntax.
	var lines strings.Builder
	for i := range 40 {
		fmt.Fprintf(&lines, "the \"odd%d\" a*b [x|y] c\\d (née) $word it's%s\nyes\n", i%7, strings.Repeat(" more", i%5))
	}
	text := tempFile(t, "text.txt", []byte(lines.String()))
	measure := func(t *testing.T, flags ...string) *report {
		t.Parallel()
		var log strings.Builder
		results := filepath.Join(t.TempDir(), "results.json")
		args := append(flags, "--suites=every", "--runs=1", "--caches=warm", "--gramdb", gramdb, "--train", text, "--test", text, "--json", results)
		if status := execute(t.Context(), args, &log, &log); status != 0 {
			t.Fatalf("status %d\n%s", status, &log)
		}
		r, err := loadReports([]string{results})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	t.Run("each task runs", func(t *testing.T) {
		cells := measure(t, "--stores=small-3", "--interfaces=cli").cellsByPlace()
		for _, k := range tasks {
			if cells[place{k.name, "cli", "small-3", warm}].Value <= 0 {
				t.Errorf("%s was not timed", k.name)
			}
		}
	})
	t.Run("the interfaces agree", func(t *testing.T) {
		r := measure(t, "--stores=small-chars", "--tasks=FIND,CHOOSE,score,tag")
		if want := 4 + 4 + 3 + 2 + 1; len(r.Cells) != want {
			t.Errorf("got %d cells, want %d: %v", len(r.Cells), want, r.Cells)
		}
	})
}

func TestDifferentAnswersFail(t *testing.T) {
	want := answer{operands: 2, first: 1}
	want.add([]string{"word", "n"}, []any{"a", int64(1)})
	want.add([]string{"word", "n"}, []any{"b", math.Inf(-1)})
	type rows = []map[string]any
	for _, c := range []struct {
		got           answer
		loosely, same bool
	}{
		{answer{operands: 2, rows: rows{{"word": "a", "n": 1.0}, {"word": "b", "n": nil}}}, false, true},
		{answer{operands: 2, rows: rows{{"word": "a", "n": 1.0}}}, false, false},
		{answer{operands: 1, rows: rows{{"word": "a", "n": 1.0}}}, false, true},
		{answer{operands: 1, rows: rows{{"word": "a", "n": 1.000001}}}, false, false},
		{answer{operands: 1, rows: rows{{"word": "b", "n": 1.0}}}, false, false},
		{answer{operands: 1, rows: rows{{"word": "a"}}}, false, false},
		{answer{operands: 1, rows: rows{{"word": "a", "record": 1.0}}}, true, true},
		{answer{operands: 1, rows: rows{{"record": 1.0}}}, true, false},
	} {
		if err := want.matches(c.got, c.loosely); (err == nil) != c.same {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestGapsAreRanked(t *testing.T) {
	r := report{Floors: &floors{Process: plain(10), Request: plain(1)}}
	add := func(task, route, store, cache string, operands int, seconds float64) {
		r.Cells = append(r.Cells, cell{place{task, route, store, cache}, operands, task == "check", plain(seconds)})
	}
	add("A", "go", "small-5", warm, 10, 1)
	add("A", "cli", "small-5", warm, 1, 22)
	add("A", "script", "small-5", warm, 10, 6)
	add("A", "go", "large-5", warm, 10, 7)
	add("A", "go", "large-5", cold, 10, 35)
	add("B", "go", "small-5", warm, 10, 1)
	add("B", "http", "small-5", warm, 10, 8)
	add("check", "cli", "small-5", warm, 1, 1)
	add("check", "cli", "large-5", warm, 1, 100)
	for i, want := range []string{"B http 4;A script 3;", "A go 7;", "A go 5;"} {
		got := ""
		for _, g := range r.gaps(contrasts[i]) {
			got += fmt.Sprintf("%s %s %g;", g.Task, g.Interface, g.ratio())
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", contrasts[i].title, got, want)
		}
	}
}

func TestEvictionTakesOnlyItsOwnFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the page cache is emptied only on Linux")
	}
	content := make([]byte, 16*os.Getpagesize())
	ours, other := tempFile(t, "ours", content), tempFile(t, "other", content)
	cached := func(path string) (n int) {
		if err := eachFile(path, func(f *os.File) (err error) { n, err = cachedPages(f); return err }); err != nil {
			t.Fatal(err)
		}
		return n
	}
	// A RAM disk keeps its pages, and evict must then say so.
	if err := evict(filepath.Dir(ours)); (err == nil) != (cached(ours) == 0) || cached(other) != 16 {
		t.Errorf("evict gave %v, and left %d pages and %d of another file", err, cached(ours), cached(other))
	}
	if err := preload(ours); err != nil || cached(ours) != 16 {
		t.Errorf("preload gave %v, and %d pages", err, cached(ours))
	}
}
