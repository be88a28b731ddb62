package store_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

var pin = flag.Bool("pin", false, "write the pinned store of the current format, unless there is one")

// writePinned makes the folder that TestPinned reads. It appears only if all goes well.
func writePinned(t *testing.T, dir string) {
	if _, err := os.Stat(dir); err == nil {
		t.Fatalf("%s exists, and a pinned store is never rewritten; raise the format's version", dir)
	}
	dir = must(filepath.Abs(dir))
	db := openCopy(t, filepath.Join(pinnedDir, "source"), "store")
	write := func(name, content string) { noError(t, os.WriteFile(name, []byte(content), 0o666)) }
	add := func(corpus, file, format string, order int) {
		source := text.File(file)
		source.Format = format
		must(db.Add(t.Context(), store.Update{Corpus: corpus, Settings: store.Settings{Order: order}}, source))
	}

	random := rand.New(rand.NewPCG(1, 2))
	write("main.txt", babble(random, 300, 700))
	write("removed.txt", babble(random, 20, 2000))
	write("paged.txt", babble(random, 300, 700))
	counts := plainCounts{}
	counts.addText(babble(random, 400, 700), store.Settings{Order: 3})
	maps.DeleteFunc(counts, func(_ string, count uint64) bool { return count < 2 })
	table, model := counts.files()
	write("table.counts", table)
	write("imported.arpa", model)

	// Pages of the usual size need a megabyte of them to have an index page.
	db.Shrink(256, store.DefaultMemory)
	add("paged", "paged.txt", "", 4)
	add("table", "table.counts", "counts", 0)
	add("capped", "capped.counts", "counts", 3)
	must(arpa.Import(t.Context(), db, store.ModelImport{Name: "imported"}, text.File("imported.arpa")))
	noError(t, db.Compact(t.Context()))
	db.Shrink(trie.DefaultPageSize, store.DefaultMemory)
	runScript(t, db, string(must(os.ReadFile("write.gq"))))

	// The test's own updates will lengthen the history.
	history := fmt.Sprintf("SHOW HISTORY LIMIT %d;\n", len(runScript(t, db, "SHOW HISTORY")))
	var answers strings.Builder
	for statement := range strings.Lines(history + string(must(os.ReadFile("read.gq")))) {
		if strings.HasPrefix(statement, "--") {
			continue
		}
		answers.WriteString(statement)
		for _, row := range runScript(t, db, statement) {
			var cells []string
			for _, cell := range row {
				cells = append(cells, cell.String())
			}
			answers.WriteString(strings.Join(cells, "\t") + "\n")
		}
		answers.WriteString("\n")
	}
	write("answers.txt", answers.String())
	noError(t, os.Remove("read.gq"))

	snapshot := must(db.Snapshot())
	defer snapshot.Close()
	var backup bytes.Buffer
	noError(t, snapshot.Backup(t.Context(), &backup))
	write("backup", backup.String())
	noError(t, os.CopyFS(dir, os.DirFS(".")))
}

// babble returns sentences of made-up words, with Zipf's frequencies.
func babble(random *rand.Rand, sentences int, vocabulary uint64) string {
	syllables := strings.Fields("ba ki mo nu se ta lo ri ke du")
	ranks := rand.NewZipf(random, 1.1, 1, vocabulary)
	var out strings.Builder
	for range sentences {
		words := make([]string, 1+random.IntN(14))
		for i := range words {
			for _, digit := range fmt.Sprint(ranks.Uint64()) {
				words[i] += syllables[digit-'0']
			}
		}
		out.WriteString(strings.Join(words, " ") + "\n")
	}
	return out.String()
}

// files writes trigram counts as a table, and as an ARPA model with made-up
// backoffs: some zero, some that recur and some that do not.
func (counts plainCounts) files() (table, model string) {
	var orders [3][]string
	for i, ngram := range slices.Sorted(maps.Keys(counts)) {
		count, n := counts[ngram], strings.Count(ngram, " ")
		table += fmt.Sprintf("%s\t%d\n", ngram, count)
		backoff := []float64{0, -0.25, -float64(i) / 1000}[i%3]
		orders[n] = append(orders[n], fmt.Sprintf("%.4f\t%s\t%g\n", math.Log10(float64(count)/1000), ngram, backoff))
	}
	head, body := "\\data\\\n", ""
	for n, rows := range orders {
		head += fmt.Sprintf("ngram %d=%d\n", n+1, len(rows))
		body += fmt.Sprintf("\n\\%d-grams:\n%s", n+1, strings.Join(rows, ""))
	}
	return table, head + body + "\n\\end\\\n"
}
