package text

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func compress(t *testing.T, suffix, text string) string {
	var buf bytes.Buffer
	var w io.WriteCloser
	var err error
	switch suffix {
	case ".gz":
		w = gzip.NewWriter(&buf)
	case ".zst":
		w, err = zstd.NewWriter(&buf)
	case ".xz":
		w, err = xz.NewWriter(&buf)
	}
	if err != nil {
		t.Fatal(err)
	}
	io.WriteString(w, text)
	w.Close()
	return buf.String()
}

func content(s Source) (string, error) {
	r, err := s.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return string(data), err
}

func TestCompression(t *testing.T) {
	const text = "a b\n"
	for suffix, packed := range map[string]string{
		".gz": compress(t, ".gz", text), ".zst": compress(t, ".zst", text), ".xz": compress(t, ".xz", text),
		".bz2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x0a\xe4\xec\xc4\x00\x00\x01\x51\x00\x00\x10\x40\x00\x30\x00\x20\x00\x21\x9a\x68\x33\x4d\x17\x3c\x5d\xc9\x14\xe1\x42\x40\x2b\x93\xb3\x10",
	} {
		if got, err := content(Stream("f"+suffix, strings.NewReader(packed+packed))); err != nil || got != text+text {
			t.Errorf("%s, two members: got %q, %v", suffix, got, err)
		}
		for n := range len(packed) {
			if _, err := content(Stream("f"+suffix, strings.NewReader(packed[:n]))); err == nil || !strings.Contains(err.Error(), "f"+suffix) {
				t.Errorf("%s cut to %d bytes of %d: got %v", suffix, n, len(packed), err)
			}
		}
	}
}

func TestEncodings(t *testing.T) {
	for _, c := range [][2]string{
		{"", "é\n"}, {"", "\uFEFFé\n"}, {"", "\xff\xfe\xe9\x00\n\x00"}, {"", "\xfe\xff\x00\xe9\x00\n"},
		{"latin-1", "\xe9\n"}, {"CP1252", "\xe9\n"}, {"utf-16le", "\xe9\x00\n\x00"}, {"latin1", "\uFEFFé\n"},
	} {
		source := Stream("f", strings.NewReader(c[1]))
		source.Encoding = c[0]
		if got, err := content(source); err != nil || got != "é\n" {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
	for encoding, want := range map[string]string{"utf8": "string, line 1: invalid UTF-8", "klingon": "unknown encoding"} {
		source := String("\xe9")
		source.Encoding = encoding
		if _, err := readAll(Rules{}, Options{}, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", encoding, err, want)
		}
	}
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b", "a/z", "a.txt", "B2", ".hidden", ".git/x", "db/GRAMDB", "db/data"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	sources, err := Files([]string{dir, "-"}, strings.NewReader("in"))
	if err != nil {
		t.Fatal(err)
	}
	res, err := readAll(Rules{}, Options{}, sources...)
	if got := slices.DeleteFunc(res.Tokens, isBoundary); err != nil || !slices.Equal(got, []string{"B2", "a.txt", "a/z", "b", "in"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Files([]string{filepath.Join(dir, "missing")}, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
	if _, err := Files([]string{filepath.Join(dir, "db")}, nil); err == nil {
		t.Error("a store was taken for text")
	}
}
