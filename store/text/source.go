package text

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Source is text to be read: where it comes from and how it is laid out.
// Make one with File, String, Stream or Files.
type Source struct {
	// Name stands for the source in messages. Its suffixes choose the
	// decompressor and the default Format.
	Name string
	// Format is text, jsonl, csv, tsv, conllu or weighted; or, for a count
	// table, counts, web1t or google-books.
	Format string
	// Years selects among the counts of google-books.
	Years Years
	// Field names the JSON member or the column that holds the text: by
	// default "text", or "form" in CoNLL-U.
	Field string
	// Weight, if set, names the JSON member or the column that says how many
	// times each record counts.
	Weight string
	// Encoding names the character encoding, by default UTF-8. A byte-order
	// mark overrides it.
	Encoding string
	// SkipBadLines counts a bad line or record, and goes on without it.
	SkipBadLines bool
	// LiteralMarkers makes <s>, </s> and <unk> ordinary text. Where one would
	// be a token, it is spelled with a backslash before it.
	LiteralMarkers bool

	isString bool
	inFolder bool // it was found, not named
	text     string
	path     string
	stream   io.Reader
}

// storeMarker is the file that makes a folder a store.
const storeMarker = "GRAMDB"

// File returns the source for the file at path.
func File(path string) Source { return Source{Name: path, path: path} }

// String returns the source for s itself.
func String(s string) Source { return Source{Name: "string", isString: true, text: s} }

// Stream returns the source for r, which can be read once and is never closed.
func Stream(name string, r io.Reader) Source { return Source{Name: name, stream: r} }

// Files returns the sources that command-line arguments stand for. "-" is
// stdin. A folder is the files under it, in byte order of their paths, without
// hidden entries, stores and links to folders.
func Files(paths []string, stdin io.Reader) ([]Source, error) {
	var sources []Source
	for _, path := range paths {
		if path == "-" {
			sources = append(sources, Stream("standard input", stdin))
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, readError(path, err)
		}
		files := []string{path}
		if info.IsDir() {
			if isStore(path) {
				return nil, fmt.Errorf("%s is a store, not text: name text files or a folder of them", path)
			}
			if files, err = filesUnder(path, nil); err != nil {
				return nil, err
			}
			if len(files) == 0 {
				return nil, fmt.Errorf("the folder %s holds no files to read", path)
			}
			slices.SortFunc(files, func(a, b string) int {
				return strings.Compare(filepath.ToSlash(a), filepath.ToSlash(b))
			})
		}
		for _, file := range files {
			source := File(file)
			source.inFolder = info.IsDir()
			sources = append(sources, source)
		}
	}
	return sources, nil
}

func filesUnder(dir string, files []string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, readError(dir, err)
	}
	for _, entry := range entries {
		path, kind := filepath.Join(dir, entry.Name()), entry.Type()
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case kind.IsRegular():
			files = append(files, path)
		case kind.IsDir() && !isStore(path):
			if files, err = filesUnder(path, files); err != nil {
				return nil, err
			}
		case kind&fs.ModeSymlink != 0:
			info, err := os.Stat(path)
			if err != nil {
				return nil, readError(path, err)
			}
			if info.Mode().IsRegular() {
				files = append(files, path)
			}
		}
	}
	return files, nil
}

func isStore(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, storeMarker))
	return err == nil && !info.IsDir()
}

// IsString reports whether s was made by String.
func (s Source) IsString() bool { return s.isString }

// Size returns the length of a string or of a file on disk, or -1 if it is not
// known before reading.
func (s Source) Size() int64 {
	if s.isString {
		return int64(len(s.text))
	}
	if info, err := os.Stat(s.path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

// readError names the source once, whether or not err does.
func readError(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
