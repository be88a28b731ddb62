package text

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gramdb/gramdb/trie"
)

// Years are the years of Google Books from First to Last. The zero value is all.
type Years struct{ First, Last int }

// ParseYears reads a range such as 1950-2000, or one year.
func ParseYears(s string) (Years, error) {
	from, to, isRange := strings.Cut(strings.Replace(s, "–", "-", 1), "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(strings.TrimSpace(from))
	last, errLast := strconv.Atoi(strings.TrimSpace(to))
	if errFirst != nil || errLast != nil || first > last || last < 1 {
		return Years{}, fmt.Errorf("%q is not a range of years: write one such as 1950-2000", s)
	}
	return Years{first, last}, nil
}

func (y Years) has(year int64) bool {
	return y == Years{} || int64(y.First) <= year && year <= int64(y.Last)
}

var errBooksRow = errors.New("not a whole row of Google Books: after the n-gram, write year, matches and volumes with tabs between (version 2), or year,matches,volumes for each year (version 3)")

// parseBooks reads a row of either version, and sums the chosen years' matches.
func parseBooks(j *job, data []byte, record *Record) (size int, err error) {
	line, size := firstLine(data)
	if isBlank(line) {
		return size, errNoRecord
	}
	ngram, rest, _ := bytes.Cut(bytes.TrimRight(line, " \t"), []byte("\t"))
	separators := "\t\t\t"
	if bytes.IndexByte(rest, ',') >= 0 {
		separators = ",,\t"
	}
	record.Weight = 0
	for more := true; more; {
		var numbers [3]int64 // year, matches, volumes
		for i := range numbers {
			end := 0
			for end < len(rest) && rest[end] != separators[i] {
				end++
			}
			var ok bool
			if numbers[i], ok = wholeNumber(rest[:end]); !ok {
				return size, errBooksRow
			}
			more, rest = end < len(rest), rest[min(end+1, len(rest)):]
		}
		switch {
		case more && separators[0] == '\t':
			return size, errBooksRow
		case !j.source.Years.has(numbers[0]):
		case numbers[1] > math.MaxInt64-record.Weight:
			return size, trie.ErrOverflow
		default:
			record.Weight += numbers[1]
		}
	}
	if err := j.splitNGram(ngram); err != nil {
		return size, err
	}
	if len(j.ngram) == 0 {
		return size, errBooksRow
	}
	for _, word := range j.ngram {
		if isTagged(word) {
			return size, errNoRecord
		}
	}
	return size, nil
}

// isTagged recognises word_NOUN and _NOUN_, whose rows repeat the plain ones' counts.
func isTagged(word []byte) bool {
	at := bytes.LastIndexByte(word, '_')
	tag := word[at+1:]
	switch {
	case at <= 0:
		return false
	case len(tag) == 0 && word[0] == '_':
		tag = word[1:at]
	}
	switch string(tag) {
	case "NOUN", "VERB", "ADJ", "ADV", "PRON", "DET", "ADP", "NUM", "CONJ", "PRT", "X", ".", "ROOT":
		return true
	}
	return false
}

// TableFiles returns the sources without the files of Web 1T that must not be
// counted: indexes, totals, second copies, orders above a positive order, and
// whatever else was found in its folders. Other formats' sources all stay.
func TableFiles(sources []Source, order int) (kept []Source, _ error) {
	seen := map[string]string{} // file names by the table that they hold
	for _, s := range sources {
		if s.path == "" || !strings.EqualFold(s.Format, formatWeb1T) {
			kept = append(kept, s)
			continue
		}
		dir, name := filepath.Split(strings.ToLower(uncompressedName(s.path)))
		digits, _, isShard := strings.Cut(name, "gm-")
		n, _ := strconv.Atoi(digits)
		if name == "vocab" || name == "vocab_cs" {
			name, n, isShard = "vocab", 1, true
		}
		first, twice := seen[dir+name]
		switch {
		case name == "total", filepath.Ext(name) == ".idx":
		case isShard && (twice && first != s.path || order > 0 && n > order):
		case isShard || !s.inFolder:
			seen[dir+name], kept = s.path, append(kept, s)
		}
	}
	if len(kept) == 0 && len(sources) > 0 {
		return nil, errors.New("none of the files is a table of Web 1T within the order: name its folder, 1gms/vocab.gz, or files such as 2gms/2gm-0000.gz")
	}
	return kept, nil
}
