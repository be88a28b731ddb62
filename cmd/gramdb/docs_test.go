package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var pages = flag.String("pages", "README.md,docs/arpa.md,docs/cli.md,docs/server.md,docs/counts.md,docs/spark.md,docs/recipes.md,docs/tagging.md,docs/migrating.md", "the `pages` whose examples to run, from the repository's root, with commas between")

// screenVariable names the file that gramdb is to take for a terminal.
const screenVariable = "GRAMDB_TEST_SCREEN"

// An example is shell code from a page.
type example struct {
	line     int
	code     string
	output   string // as a terminal shows it, where "..." stands for anything
	hasShown bool   // whether the page shows the output
}

// TestDocs runs each page's examples in order, in one shell and a new folder
// that holds only a link to docs.
//
// A block fenced as sh must succeed. In one fenced as console, "$ " begins a
// command and "> " continues it; the other lines are its output. It must succeed
// unless the next command is "echo $?". A block is left out if the line above it
// begins with "<!-- not run".
func TestDocs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("the examples need bash on Unix")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for page := range strings.SplitSeq(*pages, ",") {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(filepath.Join(root, page))
			if err != nil {
				t.Fatal(err)
			}
			examples := findExamples(string(source))
			if len(examples) == 0 {
				t.Fatal("the page has no examples")
			}
			for _, fault := range runExamples(t, root, examples) {
				t.Errorf("%s:%s", page, fault)
			}
		})
	}
}

func TestDocsRunnerFindsFaults(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the examples need bash on Unix")
	}
	for page, want := range map[string]int{
		"```sh\nx=1\n```\n```console\n$ echo $x \\\n>  two three\n1 ... three\n$ false\n$ echo $?\n1\n```": 0,
		"<!-- not run -->\n```sh\nfalse\n```": 0,
		"```sh\nfalse\ntrue\n```":             1,
		"```console\n$ echo one\ntwo\n```":    1,
		"```console\n$ echo one\n```":         1,
		"```console\n$ false | true\n```":     1,
	} {
		if faults := runExamples(t, ".", findExamples(page)); len(faults) != want {
			t.Errorf("%q: got faults %q, want %d", page, faults, want)
		}
	}
}

func findExamples(page string) (examples []example) {
	fence, above := "", ""
	for i, line := range strings.Split(page, "\n") {
		last := len(examples) - 1
		switch {
		case strings.HasPrefix(line, "```") && fence != "":
			fence = ""
		case strings.HasPrefix(line, "```"):
			if fence = line; strings.HasPrefix(above, "<!-- not run") {
				fence = "left out"
			} else if fence == "```sh" {
				examples = append(examples, example{line: i + 1})
			}
		case fence == "```sh":
			examples[last].code += line + "\n"
		case fence != "```console":
		case strings.HasPrefix(line, "$ "):
			examples = append(examples, example{line: i + 1, code: line[2:] + "\n", hasShown: true})
		case last < 0:
		case strings.HasPrefix(line, "> ") && examples[last].output == "":
			examples[last].code += line[2:] + "\n"
		default:
			examples[last].output += line + "\n"
		}
		above = line
	}
	return examples
}

func runExamples(t *testing.T, root string, examples []example) (faults []string) {
	dir, screens := t.TempDir(), t.TempDir()
	if err := os.Symlink(filepath.Join(root, "docs"), filepath.Join(dir, "docs")); err != nil {
		t.Fatal(err)
	}
	screen := func(i int) string { return filepath.Join(screens, fmt.Sprint(i)) }
	// The lines between examples would clear $?, so each one's status is handed on.
	script := "set -o pipefail; exits() { return $1; }; last=0\n"
	// The test has already built the command, and is not in the checkout.
	script += `go() { if [ "$1 $2" = "run ./cmd/gramdb" ]; then gramdb "${@:3}"; else command go "$@"; fi; }` + "\n"
	for i, e := range examples {
		script += fmt.Sprintf("export %s=%s\n", screenVariable, shellQuote(screen(i)))
		script += fmt.Sprintf("{ trap ': >\"$%s.failed\"' ERR; exits $last && :\n%s\n} >\"$%[1]s\" 2>&1; last=$?\n", screenVariable, e.code)
	}
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir = dir
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, e := range examples {
		shown, err := os.ReadFile(screen(i))
		if err != nil {
			t.Fatal(err)
		}
		got := strings.TrimSpace(strings.ReplaceAll(string(shown), dir+"/", ""))
		want := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(e.output)), `\.\.\.`, ".*")
		mayFail := i+1 < len(examples) && examples[i+1].code == "echo $?\n"
		if isFile(screen(i)+".failed") && !mayFail {
			faults = append(faults, fmt.Sprintf("%d: %sfailed:\n%s", e.line, e.code, got))
		} else if e.hasShown && !regexp.MustCompile(`(?s)^`+want+`$`).MatchString(got) {
			faults = append(faults, fmt.Sprintf("%d: %sgave:\n%s\nbut the page shows:\n%s", e.line, e.code, got, e.output))
		}
	}
	return faults
}
