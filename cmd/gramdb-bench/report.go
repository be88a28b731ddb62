package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

type report struct {
	Train  string `json:"train"`
	Order  int    `json:"order"`
	Runs   int    `json:"runs"`
	Cores  int    `json:"cores"`
	System string `json:"system"`
	Rows   []row  `json:"rows"`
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

// timing gives the median times of some runs, and their highest peak.
func timing(samples []sample) figure { return summarise(samples, median) }

func summarise(samples []sample, statistic func([]float64) float64) figure {
	f := figure{Unit: "seconds"}
	var all sample
	var cpu []float64
	for _, s := range samples {
		f.Runs, cpu, all = append(f.Runs, s.wall), append(cpu, s.cpu), all.then(s)
	}
	f.Value, f.CPU, f.Peak, f.AtMost = statistic(f.Runs), statistic(cpu), all.peak, all.atMost
	return f
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func (r *report) save(path string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o666)
}

func (r *report) markdown() string {
	if len(r.Rows) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s at order %d; %s, %d cores; times are medians, runs: %d.\n\n", r.Train, r.Order, r.System, r.Cores, r.Runs)
	out.WriteString("| Suite | Measure | gramdb | CPU | Peak | Baseline | Its figure | CPU | Peak | gramdb ÷ baseline |\n|---|---|--:|--:|--:|---|--:|--:|--:|--:|\n")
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
		cells := slices.Concat([]string{row.Suite, row.Measure}, row.Gramdb.cells(), []string{row.Baseline}, theirs, []string{ratio})
		fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | "))
	}
	return out.String()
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
