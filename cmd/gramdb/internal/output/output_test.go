package output

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"
)

// render takes a []string as Columns, a string as Bars and a []any as Row.
func render(t testing.TB, format string, steps ...any) string {
	var out strings.Builder
	w, err := New(&out, format)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		switch step := step.(type) {
		case []string:
			err = errors.Join(err, w.Columns(step))
		case string:
			w.Bars(step)
		case []any:
			err = errors.Join(err, w.Row(step))
		}
	}
	if err = errors.Join(err, w.Flush()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	steps := []any{
		[]string{"word", "n", "p"}, "p", []any{"日本語", 12, 0.5},
		[]string{"word", "n", "p"}, []any{`=a,"b"`, int64(-3), 0.0123456789}, []any{"\x1b[0m", nil, math.Inf(-1)},
		[]string{"x"}, []any{true}, []any{time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)},
		[]any{json.RawMessage(`"-\u00e9"`)}, []any{json.RawMessage("-1")}, []any{nil},
	}
	for format, want := range map[string]string{
		TSV: "word\tn\tp\n日本語\t12\t0.5\n\"=a,\"\"b\"\"\"\t-3\t0.0123456789\n\x1b[0m\t\t-Inf\n" +
			"\nx\ntrue\n2020-01-02T03:04:05Z\n-é\n-1\n\"\"\n",
		CSV: "word,n,p\n日本語,12,0.5\n\"'=a,\"\"b\"\"\",-3,0.0123456789\n\x1b[0m,,-Inf\n" +
			"\nx\ntrue\n2020-01-02T03:04:05Z\n'-é\n-1\n\"\"\n",
		JSON: `{"word":"日本語","n":12,"p":0.5}
{"word":"=a,\"b\"","n":-3,"p":0.0123456789}
{"word":"\u001b[0m","n":null,"p":null}
{"x":true}
{"x":"2020-01-02T03:04:05Z"}
{"x":"-\u00e9"}
{"x":-1}
{"x":null}
`,
		Table: `word        n        p
---------  --  -------
日本語     12   0.5000  ████████████████████
=a,"b"     -3  0.01235  ▌
\u001b[0m         -Inf

x
-----------------------
true
2020-01-02 03:04:05 UTC
-é
-1

`,
	} {
		if got := render(t, format, steps...); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestRounded(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 3: "3", 238.83412: "238.8341", 1.23456e-7: "1.235e-07", 1e20: "1e+20", math.Inf(1): "Inf"} {
		if got := string(rounded(v)); got != want {
			t.Errorf("rounded(%v) = %s, want %s", v, got, want)
		}
	}
}

func TestLongResultsStream(t *testing.T) {
	for _, format := range []string{Table, TSV} {
		var out strings.Builder
		w, _ := New(&out, format)
		w.Columns([]string{"n"})
		for i := range 100_000 {
			w.Row([]any{i})
		}
		if n := strings.Count(out.String(), "\n"); n < 80_000 {
			t.Errorf("%s wrote %d lines before Flush", format, n)
		}
	}
}

func TestEncodedRowsKeepTheirOrder(t *testing.T) {
	var out strings.Builder
	w, _ := New(&out, TSV)
	long := strings.Repeat("b", bufferSize)
	w.Columns([]string{"x"})
	w.WriteEncoded(w.Encoder().AppendRow(nil, []any{"a"}))
	w.WriteEncoded(w.Encoder().AppendRow(nil, []any{long}))
	w.Reset()
	w.Columns([]string{"x"})
	if w.Flush(); out.String() != "x\na\n"+long+"\nx\n" {
		t.Errorf("got %.20q", out.String())
	}
}

func TestErrors(t *testing.T) {
	if _, err := New(io.Discard, "xml"); err == nil {
		t.Error("xml was accepted")
	}
	r, pipe := io.Pipe()
	r.Close()
	w, _ := New(pipe, CSV)
	if w.Columns([]string{"x"}); w.Row([]any{1, 2}) == nil {
		t.Error("a row that is too long was accepted")
	}
	if w.Flush() != io.ErrClosedPipe || w.Row([]any{1}) != io.ErrClosedPipe {
		t.Error("a failed write was forgotten")
	}
}

func sample(format string) (*Writer, []any) {
	w, _ := New(io.Discard, format)
	w.Columns([]string{"text", "tokens", "log10", "id"})
	return w, []any{`the "black" cat`, 3, -12.345678901234, json.RawMessage(`"a1"`)}
}

func TestRowsDoNotAllocate(t *testing.T) {
	for _, format := range []string{TSV, CSV, JSON} {
		w, row := sample(format)
		if n := testing.AllocsPerRun(5000, func() { w.Row(row) }); n > 0 {
			t.Errorf("%s: %v allocations a row", format, n)
		}
	}
}

func BenchmarkRow(b *testing.B) {
	for _, format := range []string{Table, TSV, CSV, JSON} {
		b.Run(format, func(b *testing.B) {
			for w, row := sample(format); b.Loop(); {
				w.Row(row)
			}
		})
	}
}

// FuzzText reads each format back with the standard library.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "a\tb\n\"c\"", "\xff\u2028\\\x00", " =1", "@x;y", "\uFFFD\u009b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		steps := []any{[]string{"x"}, []any{text}}
		var object struct{ X string }
		if err := json.Unmarshal([]byte(render(t, JSON, steps...)), &object); err != nil || object.X != string([]rune(text)) {
			t.Errorf("json: %q, %v", object.X, err)
		}
		for format, comma := range map[string]rune{TSV: '\t', CSV: ','} {
			want := strings.ReplaceAll(text, "\r\n", "\n") // as csv.Reader does
			if format == CSV && looksLikeFormula([]byte(text)) {
				want = "'" + want
			}
			r := csv.NewReader(strings.NewReader(render(t, format, steps...)))
			r.Comma = comma
			if rows, err := r.ReadAll(); err != nil || len(rows) != 2 || rows[1][0] != want {
				t.Errorf("%s: %q, %v", format, rows, err)
			}
		}
		if got := render(t, Table, steps...); strings.Count(got, "\n") != 3 || strings.ContainsAny(got, "\x00\x1b\r\t\u009b\u202e") {
			t.Errorf("table: %q", got)
		}
	})
}
