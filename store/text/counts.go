package text

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/trie"
)

// The formats of count tables.
const (
	formatCounts = "counts"
	formatWeb1T  = "web1t"
	formatBooks  = "google-books"
)

// IsCountTable reports whether s lists n-grams and their counts, and is not text.
func (s Source) IsCountTable() bool {
	format := strings.ToLower(s.Format)
	return format == formatCounts || format == formatWeb1T || format == formatBooks
}

// Rows are runs of words that each have a count. A row is its length, the two
// halves of its count, and its words.
type Rows []trie.Word

const rowHead = 3

// Append adds a row.
func (r Rows) Append(words []trie.Word, count int64) Rows {
	return append(append(r, trie.Word(len(words)), trie.Word(count), trie.Word(count>>32)), words...)
}

// All yields each row's words, which may be overwritten, and its count.
func (r Rows) All() iter.Seq2[[]trie.Word, int64] {
	return func(yield func([]trie.Word, int64) bool) {
		for len(r) > 0 {
			words, count := r[rowHead:][:r[0]], r.firstCount()
			if r = r[rowHead+len(words):]; !yield(words, count) {
				return
			}
		}
	}
}

func (r Rows) firstCount() int64 { return int64(r[1]) | int64(r[2])<<32 }

var (
	errNoCount = errors.New("no count: write the words, a tab and a whole number")
	errNoWords = errors.New("no words before the count: write the words, a tab and a whole number")
)

func isASCIISpace(c byte) bool { return c <= ' ' && (c == ' ' || c-'\t' <= '\r'-'\t') }

// parseCounts reads a row of words and a count, with any white space between.
func parseCounts(j *job, data []byte, record *Record) (size int, err error) {
	line, size := firstLine(data)
	end := len(line)
	for end > 0 && isASCIISpace(line[end-1]) {
		end--
	}
	start := end
	for start > 0 && !isASCIISpace(line[start-1]) {
		start--
	}
	count, isNumber := wholeNumber(line[start:end])
	if !isNumber && isBlank(line) {
		return size, errNoRecord
	}
	if err := j.splitNGram(line[:start]); err != nil {
		return size, err
	}
	switch {
	case record.Line == 1 && isNumber && len(j.ngram) == 0 && j.format == formatCounts:
		j.promised = count
		return size, errNoRecord
	case record.Line == 1 && !isNumber && isCountHeading(line[start:end]):
		return size, errNoRecord
	case len(j.ngram) == 0 && isNumber:
		return size, errNoWords
	case len(j.ngram) == 0, j.format == formatWeb1T && line[start-1] != '\t':
		return size, errNoCount
	case !isNumber:
		return size, badCount(line[start:end])
	}
	record.Weight = count
	return size, nil
}

// splitNGram sets j.ngram to the words of text.
func (j *job) splitNGram(text []byte) error {
	j.ngram = j.ngram[:0]
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && !isASCIISpace(text[end]); {
			end++
		}
		switch {
		case end == start:
		case end-start > maxToken:
			return errLongToken
		case len(j.ngram) == trie.MaxOrder:
			return fmt.Errorf("an n-gram of more than %d words: count running text with add, or split the row", trie.MaxOrder)
		default:
			j.ngram = append(j.ngram, text[start:end])
		}
	}
	return nil
}

// addRow numbers the words of the row just parsed, which keep their bytes.
func (j *job) addRow(record *Record) {
	j.listed++
	if record.Weight == 0 {
		return
	}
	var buf [trie.MaxOrder]trie.Word
	ids := buf[:len(j.ngram)]
	for i, word := range j.ngram {
		if word[0] == '<' || word[0] == '_' {
			word = j.respell(word)
		}
		ids[i] = j.scanner.words.Intern(word)
	}
	// Google Books version 2 repeats an n-gram for each year.
	if last := j.Rows[j.lastRow:]; len(last) > 0 && slices.Equal(last[rowHead:], ids) && last.firstCount() <= math.MaxInt64-record.Weight {
		j.Rows = j.Rows[:j.lastRow].Append(ids, last.firstCount()+record.Weight)
		return
	}
	j.lastRow, j.Rows = len(j.Rows), j.Rows.Append(ids, record.Weight)
}

// respell turns a format's markers into ours. Where it has others, ours are
// ordinary words.
func (j *job) respell(word []byte) []byte {
	theirs := markers[:]
	switch j.format {
	case formatWeb1T:
		theirs = []string{"<S>", "</S>", "<UNK>"}
	case formatBooks:
		theirs = []string{"_START_", "_END_"}
	}
	for i, marker := range theirs {
		if string(word) == marker && !j.source.LiteralMarkers {
			return j.scanner.words.Word(trie.Begin + trie.Word(i))
		}
	}
	for _, marker := range markers {
		if string(word) == marker {
			return []byte(`\` + marker)
		}
	}
	return word
}

// wholeNumber reads digits alone, up to 2^63 - 1.
func wholeNumber(digits []byte) (n int64, ok bool) {
	for _, c := range digits {
		digit := int64(c - '0')
		if digit > 9 || n >= math.MaxInt64/10 && n > (math.MaxInt64-digit)/10 {
			return 0, false
		}
		n = 10*n + digit
	}
	return n, len(digits) > 0
}

func badCount(count []byte) error {
	return fmt.Errorf("the count %.40q is not a whole number below 2^63: write it in digits alone", count)
}

func isCountHeading(name []byte) bool {
	return slices.Contains([]string{"count", "freq", "frequency", "weight"}, string(bytes.ToLower(name)))
}

// A rowTally holds a table to the number of rows that its first line promises.
type rowTally struct {
	promised int64 // or -1
	listed   int64
}

// add counts in a chunk's rows, and checks them once the source has ended.
func (t *rowTally) add(j *job) error {
	if j.line == 1 {
		*t = rowTally{promised: j.promised}
	}
	if t.listed += j.listed; !j.final || t.promised < 0 || t.promised == t.listed || j.source.SkipBadLines {
		return nil
	}
	line := j.line + countLines(j.data)
	if wholeLines(j.data) == len(j.data) { // nothing follows the last line's ending
		line--
	}
	return j.errorAt(line, fmt.Errorf("the table ends after %d rows, but its first line promises %d: fetch the whole file, or correct or delete that line", t.listed, t.promised))
}
