package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/sumdb/dirhash"
)

// TestMain puts a gramdb on the PATH, which is this binary.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gramdb": func() {
		if screen, err := os.Stat(os.Getenv(screenVariable)); err == nil {
			isTerminal = func(f *os.File) bool {
				info, err := f.Stat()
				return err == nil && f == os.Stdout && os.SameFile(info, screen)
			}
		}
		main()
	}})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"refused": refused, "bytes": writeBytes},
	})
}

// refused STATUS ARG... runs gramdb, which must exit with that status, give one
// message and no result, and leave every file as it was.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	before := fingerprint(ts)
	exit, _ := errors.AsType[*exec.ExitError](ts.Exec("gramdb", args[1:]...))
	if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", exit, args[0])
	}
	if ts.ReadFile("stdout") != "" || strings.Count("\n"+ts.ReadFile("stderr"), "\ngramdb: ") != 1 {
		ts.Fatalf("want one message and no result")
	}
	if fingerprint(ts) != before {
		ts.Fatalf("the files changed")
	}
}

func fingerprint(ts *testscript.TestScript) string {
	hash, err := dirhash.HashDir(ts.MkAbs("."), "", dirhash.Hash1)
	ts.Check(err)
	entries, err := os.ReadDir(ts.MkAbs("."))
	ts.Check(err)
	return hash + strconv.Itoa(len(entries)) // the hash ignores empty folders
}

// bytes FILE TEXT writes a file, with the escapes of a Go string.
func writeBytes(ts *testscript.TestScript, _ bool, args []string) {
	content, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0o666))
}
