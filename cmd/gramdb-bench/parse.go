package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// numberAfter returns the number that follows labels, each after the one before.
func numberAfter(output string, labels ...string) (float64, error) {
	rest := output
	for _, label := range labels {
		_, rest, _ = strings.Cut(rest, label)
	}
	var v float64
	if _, err := fmt.Sscan(rest, &v); err != nil {
		return 0, fmt.Errorf("found no number after %q in %.300q", labels, output)
	}
	return v, nil
}

// columns reads gramdb's TSV, and returns the numbers in the named columns.
func columns(r io.Reader, names ...string) ([][]float64, error) {
	table := csv.NewReader(r)
	table.Comma, table.ReuseRecord = '\t', true
	header, err := table.Read()
	if err != nil {
		return nil, fmt.Errorf("gramdb printed no table: %w", err)
	}
	places := make([]int, len(names))
	for i, name := range names {
		if places[i] = slices.Index(header, name); places[i] < 0 {
			return nil, fmt.Errorf("gramdb printed no column %q, only %q", name, header)
		}
	}
	values := make([][]float64, len(names))
	for {
		cells, err := table.Read()
		if err == io.EOF && len(values[0]) > 0 {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("cannot read gramdb's rows: %w", err)
		}
		for i, at := range places {
			v, err := strconv.ParseFloat(cells[at], 64)
			if err != nil {
				return nil, fmt.Errorf("gramdb's column %q: %w", names[i], err)
			}
			values[i] = append(values[i], v)
		}
	}
}

// appendWordScores reads a line of query -v word, which has "word=id length
// log10" and a tab for each token.
func appendWordScores(scores []float64, line string) ([]float64, error) {
	for token := range strings.SplitSeq(strings.TrimSuffix(line, "\t"), "\t") {
		v, err := strconv.ParseFloat(token[strings.LastIndexByte(token, ' ')+1:], 64)
		if err != nil {
			return nil, fmt.Errorf("cannot read KenLM's score in %q", token)
		}
		scores = append(scores, v)
	}
	return scores, nil
}
