package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A report is all that a run has measured. --json saves it.
type report struct {
	Train  string `json:"train"`
	Order  int    `json:"order"`
	Runs   int    `json:"runs"`
	Cores  int    `json:"cores"`
	System string `json:"system"`
	Rows   []row  `json:"rows,omitempty"`

	// The every suite has these in place of rows.
	Floors *floors `json:"floors,omitempty"`
	Cells  []cell  `json:"cells,omitempty"`
}

// A row sets one of gramdb's figures beside a baseline's, if it has one.
type row struct {
	Suite    string  `json:"suite"`
	Measure  string  `json:"measure"`
	Gramdb   figure  `json:"gramdb"`
	Baseline string  `json:"baseline,omitempty"`
	Theirs   figure  `json:"baseline_figure,omitzero"`
	Ratio    float64 `json:"ratio,omitempty"` // gramdb's value over the baseline's
}

type figure struct {
	Value  float64   `json:"value"`
	Unit   string    `json:"unit,omitempty"` // seconds, bytes, or none
	CPU    float64   `json:"cpu_seconds,omitempty"`
	Peak   int64     `json:"peak_bytes,omitempty"` // resident, mapped files included
	AtMost bool      `json:"peak_is_upper_bound,omitempty"`
	Runs   []float64 `json:"runs,omitempty"`
}

func plain(v float64) figure { return figure{Value: v} }
func size(n int64) figure    { return figure{Value: float64(n), Unit: "bytes"} }

func (r *report) save(path string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o666)
}

// loadReports joins the rows of runs on one corpus and machine.
func loadReports(paths []string) (*report, error) {
	var all *report
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		r := new(report)
		if err := json.Unmarshal(data, r); err != nil {
			return nil, fmt.Errorf("%s is not what --json writes: %w", path, err)
		}
		if all == nil {
			all = r
		} else if r.setting() != all.setting() {
			return nil, fmt.Errorf("%s is of %s, but %s is of %s", path, r.setting(), paths[0], all.setting())
		} else {
			all.Rows = append(all.Rows, r.Rows...)
		}
	}
	return all, nil
}

func (r *report) setting() string {
	return fmt.Sprintf("%s at order %d; %s, %d cores", r.Train, r.Order, r.System, r.Cores)
}

func (r *report) markdown() string {
	if len(r.Rows)+len(r.Cells) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s; times are medians, runs: %d.\n", r.setting(), r.Runs)
	var rows [][]string
	for _, row := range r.Rows {
		theirs, ratio := make([]string, 3), ""
		if row.Baseline != "" {
			theirs = row.Theirs.cells()
		}
		if row.Ratio > 0 {
			if ratio = rounded(row.Ratio); row.Ratio < 0.995 {
				ratio += " = 1/" + rounded(1/row.Ratio)
			}
		}
		rows = append(rows, slices.Concat([]string{row.Suite, row.Measure}, row.Gramdb.cells(), []string{row.Baseline}, theirs, []string{ratio}))
	}
	writeTable(&out, "", []string{"Suite", "Measure", "gramdb", "CPU", "Peak", "Baseline", "Its figure", "CPU", "Peak", "gramdb ÷ baseline"}, "llrrrlrrrr", rows)
	if len(r.Cells) > 0 {
		r.writeCells(&out)
		r.writeGaps(&out)
	}
	return out.String()
}

// writeTable writes Markdown, if there are rows. align has l or r for each column.
func writeTable(out io.Writer, title string, header []string, align string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	if title != "" {
		fmt.Fprintf(out, "\n%s:\n", title)
	}
	fmt.Fprintf(out, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.NewReplacer("l", "---|", "r", "--:|").Replace(align))
	for _, row := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | "))
	}
}

// cells returns the value, the processor time and the peak memory.
func (f figure) cells() []string {
	cells := []string{strconv.FormatFloat(f.Value, 'g', 10, 64), "", ""}
	switch f.Unit {
	case "seconds":
		cells[0] = duration(f.Value)
	case "bytes":
		cells[0] = megabytes(f.Value)
	}
	if f.CPU > 0 {
		cells[1] = duration(f.CPU)
	}
	if f.Peak > 0 {
		if cells[2] = megabytes(float64(f.Peak)); f.AtMost {
			cells[2] = "≤ " + cells[2]
		}
	}
	return cells
}

func megabytes(n float64) string { return rounded(n/1e6) + " MB" }

func duration(seconds float64) string {
	for _, unit := range []string{" s", " ms", " µs"} {
		if seconds >= 1 {
			return rounded(seconds) + unit
		}
		seconds *= 1000
	}
	return rounded(seconds) + " ns"
}

// rounded keeps three significant digits, and all before the point.
func rounded(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(v)))), 64)
}
