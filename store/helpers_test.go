package store_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/internal/spelling"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// must returns a value whose error can only mean a broken test or product.
func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t testing.TB, dir string, opts store.Options) *store.DB {
	opts.Create = true
	db := must(store.Open(dir, opts))
	t.Cleanup(func() { db.Close() })
	return db
}

func newStore(t testing.TB) *store.DB {
	return open(t, filepath.Join(t.TempDir(), "db"), store.Options{})
}

func snapshot(t testing.TB, db *store.DB) *store.Snapshot {
	s := must(db.Snapshot())
	t.Cleanup(s.Close)
	return s
}

func count(t testing.TB, db *store.DB, phrase string) uint64 {
	return must(must(snapshot(t, db).Corpus("")).Count(phrase))
}

func file(t testing.TB, name, content string) text.Source {
	path := filepath.Join(t.TempDir(), name)
	ok(os.WriteFile(path, []byte(content), 0o666))
	return text.File(path)
}

// randomText draws sentences from a vocabulary with Zipf's law.
func randomText(rng *rand.Rand, sentences, words int) string {
	var b strings.Builder
	for range sentences {
		for range 1 + rng.IntN(12) {
			if rank := int(math.Pow(float64(words), rng.Float64())); rank == 7 {
				b.WriteString("<unk> ")
			} else {
				fmt.Fprintf(&b, "w%d ", rank)
			}
		}
		b.WriteString("\n")
	}
	return b.String()
}

// countByHand counts every n-gram of a text the plain way.
func countByHand(content string, order int) map[string]uint64 {
	counts := map[string]uint64{}
	for line := range strings.Lines(content) {
		words := strings.Fields("<s> " + line + " </s>")
		for end := 2; end <= len(words); end++ {
			for start := max(0, end-order); start < end; start++ {
				counts[strings.Join(words[start:end], " ")]++
			}
		}
	}
	return counts
}

// dump lists every n-gram of a corpus.
func dump(c *store.Corpus) map[string]uint64 {
	counts, cursor, words := map[string]uint64{}, c.Cursor(), must(spelling.Load(c, store.DefaultMemory, 1))
	var visit func(context string)
	visit = func(context string) {
		for word, n := range cursor.Followers(trie.None) {
			counts[context+string(words.Word(word))] = n.Raw
		}
		for word := range cursor.Children(trie.None) {
			visit(string(words.Word(word)) + " " + context)
		}
	}
	visit("")
	ok(cursor.Err())
	return counts
}

// files returns the content of every file under dir.
func files(dir string) map[string]string {
	all := map[string]string{}
	ok(filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return all
}
