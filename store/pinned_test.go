package store_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// pinnedDir has a folder vN for each format: a store, its backup, the files that
// it was made from and the answers that it gave. See CONTRIBUTING.md.
const pinnedDir = "testdata/pinned"

// TestPinned keeps the promise that stores of every format stay usable.
func TestPinned(t *testing.T) {
	current := filepath.Join(pinnedDir, "v"+declared(t, `formatVersion += (\d+)`, "internal/disk")[0])
	if *pin && !t.Run("pin", func(t *testing.T) { writePinned(t, current) }) {
		return
	}
	if _, err := os.Stat(current); err != nil {
		t.Fatalf("%v; write it with: go test ./store -run TestPinned -pin", err)
	}
	t.Run("complete", func(t *testing.T) { checkComplete(t, current) })
	for _, dir := range must(filepath.Glob(filepath.Join(pinnedDir, "v*"))) {
		t.Run(filepath.Base(dir)+"/backup", func(t *testing.T) {
			db := openCopy(t, dir, "restored")
			noError(t, db.Restore(t.Context(), bytes.NewReader(must(os.ReadFile("backup")))))
			checkPinnedCounts(t, db, "NAME")
			checkAnswers(t, db)
		})
		t.Run(filepath.Base(dir)+"/store", func(t *testing.T) {
			db := openCopy(t, dir, "store")
			checkPinnedCounts(t, db, "NAME")
			checkAnswers(t, db)

			const toEach = `BEGIN; FOR c IN (SHOW CORPORA) { %s c.corpus; } COMMIT`
			runScript(t, db, fmt.Sprintf(toEach, `ADD FILE "more.txt" TO`))
			checkPinnedCounts(t, db, "NAME", "more")
			runScript(t, db, fmt.Sprintf(toEach, `REMOVE FILE "more.txt" FROM`))
			runScript(t, db, string(must(os.ReadFile("update.gq"))))
			noError(t, db.Compact(t.Context()))
			checkPinnedCounts(t, db, "NAME")
			checkAnswers(t, db)

			// The store still knows which files are in it.
			runScript(t, db, `ADD FILE "main.txt" TO main ONCE; ADD FILE "removed.txt" TO main ONCE; REMOVE FILE "removed.txt" FROM main`)
			checkPinnedCounts(t, db, "NAME")
		})
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openCopy moves to a copy of dir, and opens or creates a store in it.
func openCopy(t *testing.T, dir, name string) *store.DB {
	copied := t.TempDir()
	noError(t, os.CopyFS(copied, os.DirFS(dir)))
	t.Chdir(copied)
	db, err := store.Open(name, store.Options{Create: true})
	noError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// declared returns what a pattern captures in the product's code under dir. It
// finds the constants that no function lists.
func declared(t *testing.T, pattern, dir string) (values []string) {
	re := regexp.MustCompile(pattern)
	noError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range re.FindAllSubmatch(must(os.ReadFile(path)), -1) {
				values = append(values, string(match[1]))
			}
		}
		return err
	}))
	if len(values) == 0 {
		t.Fatalf("nothing under %s matches %s", dir, pattern)
	}
	return values
}

// checkComplete fails if the product can store a kind of thing that dir's store lacks.
func checkComplete(t *testing.T, dir string) {
	want := []string{"several segments", "listed true", "listed false", "prose true", "lowercase true"}
	for _, tokenizer := range declared(t, `Tokenizer += "(\w+)"`, "text") {
		want = append(want, "tokeniser "+tokenizer)
	}
	for _, kind := range declared(t, `[kK]ind += "(\w+)"\n`, "../models") {
		want = append(want, "artefact "+kind)
	}
	for family := range models.Families() {
		want = append(want, "artefact "+family)
	}
	for kind := range models.Kinds() {
		if kind != "scores" { // which cannot be saved
			want = append(want, "model "+kind)
		}
	}

	snapshot := must(openCopy(t, dir, "store").Snapshot())
	defer snapshot.Close()
	has := map[string]bool{"several segments": snapshot.Usage().Segments > 1}
	for _, name := range must(snapshot.Corpora()) {
		c := must(snapshot.Corpus(name))
		has[fmt.Sprint("listed ", c.Listed())] = true
		has[fmt.Sprint("prose ", c.Rules().Prose)] = true
		has[fmt.Sprint("lowercase ", c.Rules().Lowercase)] = true
		has[fmt.Sprint("tokeniser ", c.Rules().Tokens)] = true
	}
	for _, name := range must(snapshot.Artefacts()) {
		has["artefact "+must(snapshot.Artefact(name)).Kind] = true
		for specs := []models.Spec{must(models.Describe(snapshot, models.Named(name)))}; len(specs) > 0; {
			has["model "+specs[0].Kind] = true
			specs = append(specs[1:], specs[0].Parts...)
		}
	}
	for _, thing := range want {
		if !has[thing] {
			t.Errorf("the store in %s lacks: %s; CONTRIBUTING.md says how to pin it", dir, thing)
		}
	}
}

// checkPinnedCounts checks the store, and compares each corpus with a plain count
// of the files STEM.txt and STEM.counts, where the stem NAME is the corpus's.
func checkPinnedCounts(t *testing.T, db *store.DB, stems ...string) {
	t.Helper()
	snapshot, err := db.Snapshot()
	noError(t, err)
	defer snapshot.Close()
	noError(t, snapshot.Check(t.Context()))
	for _, name := range must(snapshot.Corpora()) {
		c, want := must(snapshot.Corpus(name)), plainCounts{}
		for _, stem := range stems {
			stem = strings.Replace(stem, "NAME", name, 1)
			content, _ := os.ReadFile(stem + ".txt") // a corpus has one of the two, or is empty
			want.addText(string(content), c.Settings())
			content, _ = os.ReadFile(stem + ".counts")
			want.addTable(string(content))
		}
		var table strings.Builder
		noError(t, c.WriteCounts(t.Context(), &table))
		got := plainCounts{}
		got.addTable(table.String())
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("corpus %s (-want +got):\n%s", name, diff)
		}
		// A look-up takes other paths through the pages than a listing does.
		for ngram, count := range want {
			if got, err := c.CountTokens(strings.Split(ngram, " ")); got != count {
				t.Fatalf("corpus %s has %q %d times (%v), want %d", name, ngram, got, err, count)
			}
		}
	}
}

// plainCounts are by n-gram, with spaces between the words.
type plainCounts map[string]uint64

func (counts plainCounts) addTable(table string) {
	for line := range strings.Lines(table) {
		ngram, count, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		counts[ngram] += must(strconv.ParseUint(count, 10, 64))
	}
}

// addText knows only as much of the rules as the pinned files need.
func (counts plainCounts) addText(content string, s store.Settings) {
	if s.Lowercase {
		content = strings.ToLower(content)
	}
	if s.Prose {
		content = strings.NewReplacer("\n", " ", ".", ".\n", "?", "?\n", "!", "!\n").Replace(content)
	}
	token := regexp.MustCompile(`\S+`)
	switch s.Tokens {
	case text.Words:
		token = regexp.MustCompile(`\pL+|\S`)
	case text.Chars:
		token, content = regexp.MustCompile(`.`), strings.ReplaceAll(content, " ", "▁")
	}
	for line := range strings.Lines(content) {
		words := slices.Concat([]string{"<s>"}, token.FindAllString(line, -1), []string{"</s>"})
		for from := 0; from < len(words) && len(words) > 2; from++ {
			for to := from + 1; to <= min(from+s.Order, len(words)); to++ {
				counts[strings.Join(words[from:to], " ")]++
			}
		}
	}
}

// An answer is a script's rows.
type answer struct {
	columns []string
	rows    [][]answerCell
}

type answerCell struct {
	column string
	value  any
}

func (a *answer) Columns(names []string) error {
	a.columns = names
	return nil
}

func (a *answer) Row(cells []any) error {
	var row []answerCell
	for i, value := range cells {
		row = append(row, answerCell{a.columns[i], value})
	}
	a.rows = append(a.rows, row)
	return nil
}

func (c answerCell) String() string {
	switch v := c.value.(type) {
	case float64:
		return fmt.Sprintf("%s=%.8g", c.column, v)
	case time.Time:
		return c.column + "=" + v.UTC().Format(time.RFC3339)
	}
	return fmt.Sprint(c.column, "=", c.value)
}

// matches lets a float differ a little, since processors round differently.
func (c answerCell) matches(pinned string) bool {
	got, isFloat := c.value.(float64)
	want, err := strconv.ParseFloat(strings.TrimPrefix(pinned, c.column+"="), 64)
	return c.String() == pinned || isFloat && err == nil && math.Abs(got/want-1) < 1e-5
}

func runScript(t *testing.T, db *store.DB, script string) [][]answerCell {
	t.Helper()
	session := query.NewSession(db, query.Options{})
	defer session.Close()
	var a answer
	noError(t, session.Run(t.Context(), "", strings.NewReader(script), nil, &a))
	return a.rows
}

// checkAnswers repeats answers.txt, which has paragraphs of a statement and its
// rows. Columns that were added since are ignored.
func checkAnswers(t *testing.T, db *store.DB) {
	t.Helper()
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(must(os.ReadFile("answers.txt")))), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		statement, want := lines[0], lines[1:]
		got := runScript(t, db, statement)
		if len(got) != len(want) || len(want) == 0 {
			t.Fatalf("%s gave %d rows, want %d, and at least 1", statement, len(got), len(want))
		}
		for i, row := range got {
			for pinned := range strings.SplitSeq(want[i], "\t") {
				if !slices.ContainsFunc(row, func(c answerCell) bool { return c.matches(pinned) }) {
					t.Errorf("%s row %d is %v, want %s", statement, i+1, row, pinned)
				}
			}
		}
	}
}
