package query_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// golden compares a file with what rewrite makes of it or, with -update, replaces it.
func golden(t *testing.T, path string, rewrite func(string) string) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll(string(content), "\r\n", "\n")
	got := rewrite(want)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// TestScripts runs each paragraph of a script in turn, as a shell would. The lines
// that begin with "-->" are what the paragraph shows.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(packageDir, "testdata", "*.gq"))
	if len(paths) == 0 {
		t.Fatal("there are no scripts")
	}
	expected := regexp.MustCompile(`(?m)^-->.*\n`)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			tr := newTranscript(t, true)
			golden(t, path, func(script string) string {
				paragraphs := strings.Split(strings.TrimSpace(expected.ReplaceAllString(script, "")), "\n\n")
				for i, paragraph := range paragraphs {
					lines, _ := tr.run(paragraph)
					for _, line := range lines {
						paragraphs[i] += strings.TrimRight("\n--> "+line, " ")
					}
				}
				return strings.Join(paragraphs, "\n\n") + "\n"
			})
		})
	}
}

func TestLanguageReference(t *testing.T) { runExamples(t, "language.md") }

// runExamples runs each gq block of a page on a store of its own. The text block
// after it is what it shows; without one it must succeed and show nothing.
func runExamples(t *testing.T, name string) {
	example := regexp.MustCompile("(?s)```gq\n(.*?)```\n(\n```text\n.*?```\n)?")
	golden(t, filepath.Join(packageDir, "..", "docs", name), func(page string) string {
		return example.ReplaceAllStringFunc(page, func(block string) string {
			script := example.FindStringSubmatch(block)[1]
			lines, failed := newTranscript(t, false).run(script)
			if failed && !strings.Contains(script, "-- fails") {
				t.Errorf("%s%s", script, strings.Join(lines, "\n"))
			}
			if block = "```gq\n" + script + "```\n"; len(lines) > 0 {
				block += "\n```text\n" + strings.Join(lines, "\n") + "\n```\n"
			}
			return block
		})
	})
}
