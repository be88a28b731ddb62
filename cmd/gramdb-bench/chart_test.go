package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestChart(t *testing.T) {
	const corpus = `<a> & "b".txt`
	results := func(train string, ours float64, suites ...string) string {
		b := &bench{report: report{Train: train, Order: 5, Cores: 2}}
		for _, p := range panels {
			if b.suite = p.suite; slices.Contains(suites, p.suite) {
				b.compare(p.measure, plain(ours), "some probing", plain(10))
				b.compare(p.measure, plain(ours), "some trie", plain(5))
			}
		}
		path := filepath.Join(t.TempDir(), "results.json")
		if err := b.report.save(path); err != nil {
			t.Fatal(err)
		}
		return path
	}
	path := filepath.Join(t.TempDir(), "chart.svg")
	draw := func(args ...string) (int, string) {
		var log strings.Builder
		return execute(t.Context(), append([]string{"chart"}, args...), &log, &log), log.String()
	}
	first, second := results(corpus, 1, "build", "score"), results(corpus, 2, "score", "api")
	for want, args := range map[string][]string{
		"the api suite":   {path, first},
		"is of other.txt": {path, first, results("other.txt", 1, "api")},
		"not what --json": {path, tempFile(t, "notes.json", []byte("| a |"))},
		"ends in .svg":    {first, second},
	} {
		if status, log := draw(args...); status == 0 || !strings.Contains(log, want) {
			t.Errorf("status %d, %q; want %q", status, log, want)
		}
	}

	if status, log := draw(path, first, second); status != 0 {
		t.Fatal(log)
	}
	var svg struct {
		Text []string `xml:"text"`
		Rect []struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
	}
	content, _ := os.ReadFile(path)
	if err := xml.Unmarshal(content, &svg); err != nil {
		t.Fatal(err)
	}
	var tenths []int
	for _, bar := range svg.Rect[1:] {
		tenths = append(tenths, bar.Width*10/longestBar)
	}
	if want := []int{1, 10, 5, 1, 10, 5, 2, 10, 5, 2, 10, 5}; !slices.Equal(tenths, want) || !strings.HasPrefix(svg.Text[0], corpus) {
		t.Errorf("got the bars %v under %q, want %v", tenths, svg.Text[0], want)
	}
}
