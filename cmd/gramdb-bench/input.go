package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/gramdb/gramdb/store/text"
)

// prepare writes the plain text that both sides read, outside any timing.
func (b *bench) prepare() error {
	hash := sha256.New()
	for _, in := range []struct {
		from, to string
		also     io.Writer
	}{{b.test, testFile, io.Discard}, {b.extra, extraFile, io.Discard}, {b.train, trainFile, hash}} {
		if in.from == "" {
			continue
		}
		b.say("unpacking %s", in.from)
		err := writeFile(b.path(in.to), func(w *bufio.Writer) error { return clean(io.MultiWriter(w, in.also), in.from) })
		if err != nil {
			return err
		}
	}
	keep := b.dir
	if b.work != "" {
		keep = b.work
	}
	lines, err := head(b.path(trainFile), 10)
	if err != nil {
		return err
	}
	b.probe = probeFor(lines, b.order)
	b.model, err = filepath.Abs(filepath.Join(keep, fmt.Sprintf("kenlm-%x-%d", hash.Sum(nil)[:8], b.order)))
	return err
}

// clean copies a file so that both sides see the same tokens in it. KenLM counts
// blank lines, refuses markers and knows no Unicode.
func clean(w io.Writer, path string) error {
	var out []byte
	err := eachLine(path, func(line string) error {
		tokens, err := text.Rules{Tokens: text.Spaces}.Split(line)
		if err != nil || len(tokens) == 0 {
			return err
		}
		out = out[:0]
		for _, token := range tokens {
			if token == text.UnknownMarker || token == text.BeginMarker || token == text.EndMarker {
				token = "‹" + token[1:len(token)-1] + "›"
			}
			out = append(append(out, token...), ' ')
		}
		out[len(out)-1] = '\n'
		_, err = w.Write(out)
		return err
	})
	if err == nil && out == nil {
		return fmt.Errorf("%s has no text", path)
	}
	return err
}

// probeFor makes a PROB statement of the first plain words of some lines.
func probeFor(lines []string, order int) string {
	var words []string
	for word := range strings.FieldsSeq(strings.Join(lines, " ")) {
		if len(words) < order && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
			words = append(words, word)
		}
	}
	if len(words) < 2 {
		return `PROB "</s>"`
	}
	last := len(words) - 1
	return fmt.Sprintf(`PROB "%s" GIVEN "%s"`, words[last], strings.Join(words[:last], " "))
}

// eachLine visits the lines of a file, until visit returns io.EOF or fails.
func eachLine(path string, visit func(string) error) error {
	r, err := text.File(path).Open()
	if err != nil {
		return err
	}
	defer r.Close()
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<16), math.MaxInt)
	for n := 1; lines.Scan(); n++ {
		if err := visit(lines.Text()); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", path, n, err)
		}
	}
	return lines.Err()
}

// head returns up to n lines from the start of a file.
func head(path string, n int) (lines []string, _ error) {
	err := eachLine(path, func(line string) error {
		if lines = append(lines, line); len(lines) == n {
			return io.EOF
		}
		return nil
	})
	return lines, err
}

// spread returns lines from all through a file, as many as it is told from their total.
func spread(path string, howMany func(total int) int) (lines []string, _ error) {
	total, seen := 0, 0
	if err := eachLine(path, func(string) error { total++; return nil }); err != nil {
		return nil, err
	}
	n := max(1, howMany(total))
	err := eachLine(path, func(line string) error {
		if seen++; len(lines)*total < seen*n {
			lines = append(lines, line)
		}
		return nil
	})
	return lines, err
}

func writeFile(path string, fill func(*bufio.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 1<<16)
	if err = fill(w); err == nil {
		err = w.Flush()
	}
	// Syncing keeps the write-back out of whatever is timed next.
	return errors.Join(err, f.Sync(), f.Close())
}

func (b *bench) writeLines(name string, lines ...string) error {
	return os.WriteFile(b.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o666)
}
