package main

import (
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// The measures that the chart shows, as their suites name them.
const (
	buildMeasure      = "text to a durable store"
	sizeMeasure       = "size on disk"
	perplexityMeasure = "PERPLEXITY of the test file"
	tokenMeasure      = "Predict by sentence, per token"
)

var panels = []struct{ title, suite, measure string }{
	{"Text to a queryable model", "build", buildMeasure},
	{"Size on disk", "build", sizeMeasure},
	{"Perplexity of the test file, whole process", "score", perplexityMeasure},
	{"A token, by sentence on one thread", "api", tokenMeasure},
}

// The chart's geometry, in pixels: two panels across, each with three bars.
const (
	margin, heading        = 20, 36
	width, secondColumn    = 860, 490 // the first has room for CPU times
	panelHeight            = 118
	labelWidth, longestBar = 104, 170
	barHeight, barPitch    = 18, 25
)

// chartStyle gives the chart a background of its own, so that it is readable on
// a page whose theme is not the system's.
const chartStyle = `text{font:13px system-ui,Helvetica,Arial,sans-serif;fill:#1f2328}
.title{font-size:14px;font-weight:600}.note{fill:#59636e}
.page{fill:#fff;stroke:#d1d9e0}.ours{fill:#0969da}.theirs{fill:#9aa4af}
@media(prefers-color-scheme:dark){text{fill:#f0f6fc}.note{fill:#9198a1}
.page{fill:#0d1117;stroke:#3d444d}.ours{fill:#4493f8}.theirs{fill:#656c76}}`

func chartCommand(started *bool) *cobra.Command {
	return &cobra.Command{
		Use:   "chart CHART.svg RESULTS.json...",
		Short: "Draw the results of the build, score and api suites",
		Long: `Draw the results of the build, score and api suites, as --json wrote them.
They may come from several runs on one corpus; a later file's figure replaces an earlier one's.`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			if !strings.HasSuffix(strings.ToLower(args[0]), ".svg") {
				return fmt.Errorf("the chart to write comes first, and its name ends in .svg, unlike %s", args[0])
			}
			*started = true
			r, err := loadReports(args[1:])
			if err != nil {
				return err
			}
			svg, err := r.chart()
			if err != nil {
				return err
			}
			return os.WriteFile(args[0], []byte(svg), 0o666)
		},
	}
}

// bars returns the latest figures of a measure: gramdb's, and each layout's.
func (r *report) bars(suite, measure string) ([]figure, error) {
	bars := make([]figure, 1+len(layouts))
	for _, row := range r.Rows {
		at := slices.IndexFunc(layouts, func(layout string) bool { return strings.HasSuffix(row.Baseline, layout) })
		if row.Suite == suite && row.Measure == measure && at >= 0 {
			bars[0], bars[1+at] = row.Gramdb, row.Theirs
		}
	}
	if slices.ContainsFunc(bars, func(f figure) bool { return f.Value <= 0 }) {
		return nil, fmt.Errorf("the results lack %q; add those of the %s suite", measure, suite)
	}
	return bars, nil
}

func (r *report) chart() (string, error) {
	var out strings.Builder
	label := func(x, y int, class, s string) {
		fmt.Fprintf(&out, "<text x=\"%d\" y=\"%d\" class=%q>%s</text>\n", x, y, class, html.EscapeString(s))
	}
	height := heading + 2*panelHeight + margin/2
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>gramdb against KenLM's probing table and trie</title>
<style>%s</style>
<rect x=".5" y=".5" width="%d" height="%d" rx="6" class="page"/>
`, width, height, chartStyle, width-1, height-1)
	label(margin, margin+6, "note", fmt.Sprintf("%s at order %d, on %d cores. Shorter is better.", r.Train, r.Order, r.Cores))
	for i, p := range panels {
		bars, err := r.bars(p.suite, p.measure)
		if err != nil {
			return "", err
		}
		x, y := max(margin, i%2*secondColumn), heading+margin+i/2*panelHeight
		label(x, y, "title", p.title)
		most := max(bars[0].Value, bars[1].Value, bars[2].Value)
		for j, f := range bars {
			name, class, value := "gramdb", "ours", f.cells()[0]
			if j > 0 {
				name, class = "KenLM "+layouts[j-1], "theirs"
			}
			if p.measure == perplexityMeasure && f.CPU > 0 { // where only gramdb uses several cores
				value += " (CPU " + duration(f.CPU) + ")"
			}
			top, length := y+12+j*barPitch, max(1, int(longestBar*f.Value/most+0.5))
			label(x, top+14, "name", name)
			fmt.Fprintf(&out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\" class=%q/>\n", x+labelWidth, top, length, barHeight, class)
			label(x+labelWidth+length+6, top+14, "value", value)
		}
	}
	return out.String() + "</svg>\n", nil
}
