package text

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// realText returns the path of $GRAMDB_TEXT, or else of a book that comes with Go.
func realText(t testing.TB) string {
	if path := os.Getenv("GRAMDB_TEXT"); path != "" {
		return path
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Skip("the go command is needed to find the sample text:", err)
	}
	return filepath.Join(strings.TrimSpace(string(root)), "src", "testdata", "Isaac.Newton-Opticks.txt")
}

func BenchmarkRead(b *testing.B) {
	source := File(realText(b))
	for _, c := range []struct {
		name    string
		rules   Rules
		records bool
	}{
		{"spaces", Rules{}, false},
		{"records", Rules{}, true},
		{"lowercase", Rules{Lowercase: true}, false},
		{"words", Rules{Tokens: Words}, false},
		{"chars", Rules{Tokens: Chars}, false},
		{"prose", Rules{Prose: true}, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(source.Size())
			tokens := 0
			for b.Loop() {
				_, err := Read(context.Background(), c.rules, []Source{source}, Options{Threads: 1, Records: c.records}, func(block *Block) error {
					tokens += len(block.Tokens)
					return nil
				})
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(tokens), "ns/token")
		})
	}
}

func BenchmarkReadShortString(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(context.Background(), Rules{}, []Source{String("the cat sat on the mat")}, Options{}, func(*Block) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (Rules{}).Split("one of the best"); err != nil {
			b.Fatal(err)
		}
	}
}
