package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func parseLine(_ *job, data []byte, record *Record) (size int, err error) {
	record.Text, size = firstLine(data)
	return size, nil
}

// parseWeighted reads a row of a frequency list: text, a tab and a count.
func parseWeighted(j *job, data []byte, record *Record) (size int, err error) {
	line, size := firstLine(data)
	if isBlank(line) {
		return size, errNoRecord
	}
	line = bytes.TrimRight(line, " \t")
	tab := bytes.LastIndexByte(line, '\t')
	if tab < 0 {
		return size, errors.New("no count: write the text, a tab and a whole number; for a table, pass --format csv with --field and --weight")
	}
	count := bytes.TrimSpace(line[tab+1:])
	weight, ok := wholeNumber(count)
	if !ok {
		if first, _ := utf8.DecodeRune(count); record.Line == 1 && unicode.IsLetter(first) {
			if bytes.IndexByte(line, '\t') < tab {
				return size, errors.New("a header of more than two columns: pass --format tsv with --field and --weight")
			}
			return size, errNoRecord
		}
		return size, badCount(count)
	}
	if weight == 0 {
		return size, errNoRecord
	}
	record.Text, record.Weight = line[:tab], weight
	j.fields = append(j.fields, Field{Name: "count", Value: bytes.TrimLeft(count, "0"), JSON: true})
	return size, nil
}

// weighed makes a parser take each record's weight from one of its fields.
func weighed(parse parser) parser {
	return func(j *job, data []byte, record *Record) (size int, err error) {
		first := len(j.fields)
		if size, err = parse(j, data, record); err != nil {
			return size, err
		}
		fields := j.fields[first:]
		at := findField(fields, j.weight)
		if at < 0 {
			return size, fmt.Errorf("no field %q beside the text (it has %s): name the one with the count with --weight", j.weight, quoteNames(fields))
		}
		count := bytes.Trim(fields[at].Value, "\" \t")
		weight, ok := wholeNumber(count)
		if !ok {
			return size, badCount(count)
		}
		if record.Weight = weight; weight == 0 {
			return size, errNoRecord
		}
		return size, nil
	}
}

// conlluColumn returns the index of a CoNLL-U field, or -1.
func conlluColumn(field string) int {
	return slices.Index([]string{1: "form", "lemma", "upos", "xpos"}, cmp.Or(strings.ToLower(field), "form"))
}

// parseCoNLLU reads a sentence and the blank line after it. Its text is one
// field of each word, joined by spaces; j.spaced says which of those have spaces
// of their own. A bad row moves record.Line to itself.
func parseCoNLLU(j *job, data []byte, record *Record) (size int, err error) {
	const columns = 10
	start := len(j.decoded)
	j.spaced = j.spaced[:0]
	for number := record.Line; size < len(data); number++ {
		line, n := firstLine(data[size:])
		if size += n; isBlank(line) {
			break
		}
		if comment, ok := bytes.CutPrefix(line, []byte("#")); ok {
			if key, id, _ := bytes.Cut(comment, []byte("=")); string(bytes.TrimSpace(key)) == "sent_id" {
				j.fields = append(j.fields, Field{Name: "sent_id", Value: bytes.TrimSpace(id)})
			}
			continue
		}
		if n := bytes.Count(bytes.TrimRight(line, " \t"), []byte("\t")) + 1; n != columns && err == nil {
			record.Line, err = number, fmt.Errorf("CoNLL-U has %d fields a row, and this has %d: separate them with tabs", columns, n)
		}
		value, rest, _ := bytes.Cut(line, []byte("\t"))
		if bytes.ContainsAny(value, "-.") { // a range of words, or an empty node
			continue
		}
		for range j.column {
			value, rest, _ = bytes.Cut(rest, []byte("\t"))
		}
		if value = bytes.TrimFunc(value, j.rules.isSpace); j.rules.Tokens != Chars && bytes.ContainsFunc(value, j.rules.isSpace) {
			j.spaced = append(j.spaced, [2]int{len(j.decoded) - start, len(j.decoded) - start + len(value)})
			if err == nil && len(j.rules.Normalize(string(value))) > maxToken {
				record.Line, err = number, errors.New("a form over 64 KiB: shorten it")
			}
		}
		j.decoded = append(append(j.decoded, value...), ' ')
	}
	if err == nil && len(j.decoded) == start {
		return size, errNoRecord
	}
	record.Text = bytes.TrimSuffix(j.decoded[start:], []byte(" "))
	return size, err
}
