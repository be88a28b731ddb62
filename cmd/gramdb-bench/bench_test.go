package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestStatistics(t *testing.T) {
	runs := []sample{{wall: 9, cpu: 1, peak: 5, atMost: true}, {wall: 1, cpu: 8, peak: 7}, {wall: 2, cpu: 3, peak: 6}}
	if f := timing(runs); f.Value != 2 || f.CPU != 3 || f.Peak != 7 || f.AtMost || !slices.Equal(f.Runs, []float64{9, 1, 2}) {
		t.Errorf("timing = %+v", f)
	}
	if f := summarise(runs, mean); f.Value != 4 || f.CPU != 4 {
		t.Errorf("mean = %+v", f)
	}
	if m := median([]float64{4, 1, 3, 10}); m != 3.5 {
		t.Errorf("median = %v", m)
	}
}

func TestTurnsInterleaveAndDropTheWarmUp(t *testing.T) {
	clock := 0.0
	tick := func() (sample, error) { clock++; return sample{wall: clock}, nil }
	s, err := warmTurns(2, tick, tick)
	if got := fmt.Sprint(timing(s[0]).Runs, timing(s[1]).Runs); err != nil || got != "[3 5] [4 6]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMarkdown(t *testing.T) {
	b := &bench{suite: "s"}
	b.compare("time", timing([]sample{{wall: 0.25, cpu: 4e-7, peak: 12e6, atMost: true}}), "them", timing([]sample{{wall: 2, cpu: 1234}}))
	b.compare("count", plain(64439222), "", figure{})
	want := "| s | time | 250 ms | 400 ns | ≤ 12.0 MB | them | 2.00 s | 1234 s |  | 0.125 = 1/8.00 |\n| s | count | 64439222 |  |  |  |  |  |  |  |\n"
	if got := b.report.markdown(); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s\nwant it to end\n%s", got, want)
	}
}

func TestParsing(t *testing.T) {
	out := "To Load, CPU: 3 Wall: 4\nSeconds per query excluding load, CPU: 1.5e-7 Wall: 2e-7\n"
	if v, err := numberAfter(out, "Seconds per query", "Wall:"); v != 2e-7 || err != nil {
		t.Errorf("numberAfter = %v, %v", v, err)
	}
	if _, err := numberAfter(out, "Tokens:"); err == nil {
		t.Error("a missing label was accepted")
	}
	if s, err := appendWordScores(nil, "a=b=7 2 -1.5\t</s>=2 1 -0.25\t"); !slices.Equal(s, []float64{-1.5, -0.25}) || err != nil {
		t.Errorf("word scores = %v, %v", s, err)
	}
	if _, err := appendWordScores(nil, "a=1 2 x\t"); err == nil {
		t.Error("a bad score was accepted")
	}
	if c, err := columns(strings.NewReader("word\tlog10\n\"\"\"\"\t-2\nb\t-3\n"), "log10"); fmt.Sprint(c) != "[[-2 -3]]" {
		t.Errorf("columns = %v, %v", c, err)
	}
	for _, bad := range []string{"", "log10\n", "word\nb\n", "log10\nx\n", "a\tlog10\n1\n"} {
		if _, err := columns(strings.NewReader(bad), "log10"); err == nil {
			t.Errorf("the table %q was accepted", bad)
		}
	}
}

func TestDisagreementFails(t *testing.T) {
	if gap, err := widestGap([]float64{-1, -2}, []float64{-1, -2.00005}); err != nil || math.Abs(gap-5e-5) > 1e-12 {
		t.Errorf("gap = %v, %v", gap, err)
	}
	for _, theirs := range [][]float64{{-1}, {-1, -2.0002}, {-1, math.NaN()}} {
		if _, err := widestGap([]float64{-1, -2}, theirs); err == nil {
			t.Errorf("%v was accepted", theirs)
		}
	}
	b := new(bench)
	if b.same("n", 1e9, "them", 1e9+1, 0) == nil || b.same("p", 100.02, "them", 100, tolerance) == nil || b.same("p", 100.005, "them", 100, tolerance) != nil {
		t.Error("same draws the line in the wrong place")
	}
}

func tempFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestClean(t *testing.T) {
	var packed, out bytes.Buffer
	z := gzip.NewWriter(&packed)
	fmt.Fprint(z, "\ufeff a <unk>\u00a0b\r\n \r\nx<unk> e\u0301")
	z.Close()
	err := clean(&out, tempFile(t, "a.txt.gz", packed.Bytes()))
	if want := "a ‹unk› b\nx<unk> é\n"; out.String() != want || err != nil {
		t.Errorf("got %q, %v; want %q", &out, err, want)
	}
	if clean(&out, tempFile(t, "blank.txt", []byte("\n"))) == nil {
		t.Error("a blank file was accepted")
	}
}

func TestMultiply(t *testing.T) {
	var small, large bytes.Buffer
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 1, 500)
	for range 300 {
		fmt.Fprintln(&small, zipf.Uint64(), zipf.Uint64(), zipf.Uint64(), zipf.Uint64())
	}
	w := bufio.NewWriter(&large)
	if err := multiply(t.Context(), w, tempFile(t, "a.txt", small.Bytes())); err != nil || w.Flush() != nil {
		t.Fatal(err)
	}
	measure := func(s string) (tokens, bigrams int) {
		seen := map[[2]string]bool{}
		for line := range strings.Lines(s) {
			words := strings.Fields(line)
			for i := range words[1:] {
				seen[[2]string(words[i:])] = true
			}
			tokens += len(words)
		}
		return tokens, len(seen)
	}
	tokens, bigrams := measure(small.String())
	if t10, b10 := measure(large.String()); t10 != 10*tokens || b10 < 10*bigrams {
		t.Errorf("%d tokens and %d bigrams became %d and %d", tokens, bigrams, t10, b10)
	}
}

func TestChildDoesNotInheritOurPeak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("memory is measured only on Linux")
	}
	runtime.KeepAlive(bytes.Repeat([]byte{1}, 200<<20))
	b := &bench{ctx: t.Context(), dir: t.TempDir()}
	s, err := b.run(command{args: []string{"true"}})
	if err != nil || s.peak == 0 || s.peak > 150<<20 && !s.atMost {
		t.Errorf("true took %+v, %v", s, err)
	}
}

func TestScratchFilesAreSeen(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("scratch disk is measured only on Linux")
	}
	content := make([]byte, 1<<20)
	rand.NewChaCha8([32]byte{}).Read(content)
	f, err := os.Open(tempFile(t, "scratch", content))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	_, named := holdings(os.Getpid())
	os.Remove(f.Name())
	if anonymous, scratch := holdings(os.Getpid()); anonymous == 0 || scratch-named < 1<<20 {
		t.Errorf("anonymous %d; scratch went from %d to %d", anonymous, named, scratch)
	}
}

func TestWrongUsage(t *testing.T) {
	for flags, want := range map[string]string{"--suites=bild": `no suite "bild"`, "--suites=all": "--extra", "--runs=0": "at least 1", "--test=": "--test",
		"--kenlm=": "needs KenLM", "--tasks=count": `no task "count"`, "--stores=huge": `no store "huge"`, "--interfaces=": "no interface", "--caches=hot": "no cache"} {
		var stderr strings.Builder
		status := execute(t.Context(), []string{"--kenlm=k", "--train=a", "--test=b", flags}, &stderr, &stderr)
		if status != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: status %d, %q", flags, status, &stderr)
		}
	}
}
