package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gramdb/gramdb/store/text"
)

// isStdin reports whether FILE arguments stand for standard input alone.
func isStdin(files []string) bool { return len(files) == 0 || len(files) == 1 && files[0] == "-" }

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// openFile opens a file that is not text to be tokenised.
func openFile(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("cannot read %s: it is a folder", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	return file, nil
}

// cancellable returns a reader of r whose reads do not outlast ctx.
func cancellable(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}

// A concatenation reads files in turn, with one open at a time. "-", or no path
// at all, is standard input.
type concatenation struct {
	paths []string
	file  *os.File
}

func (c *concatenation) Read(p []byte) (n int, err error) {
	if c.file == nil {
		if c.file = os.Stdin; len(c.paths) > 0 && c.paths[0] != "-" {
			if c.file, err = openFile(c.paths[0]); err != nil {
				return 0, err
			}
		}
	}
	if n, err = c.file.Read(p); err == io.EOF && len(c.paths) > 1 {
		if c.file != os.Stdin {
			c.file.Close()
		}
		c.paths, c.file, err = c.paths[1:], nil, nil
	}
	return n, err
}

// readText returns all of a short source, in UTF-8.
func readText(source text.Source, most int) (string, error) {
	r, err := source.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	content, err := io.ReadAll(io.LimitReader(r, int64(most)+1))
	if len(content) > most {
		return "", fmt.Errorf("%s has more than %d bytes, which is too long for a server", source.Name, most)
	}
	return string(content), err
}
