package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/term"
)

// stdout is standard output, with errors that say so.
type stdout struct{}

func (stdout) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if err != nil {
		err = fmt.Errorf("cannot write to standard output: %w", errors.Unwrap(err))
	}
	return n, err
}

// isClosedPipe reports whether the reader of the output has left, as head does.
func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // as Windows numbers them
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}

// isTerminal is a variable so that the manual's examples can be run as on a terminal.
var isTerminal = func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
