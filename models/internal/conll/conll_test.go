package conll

import (
	"context"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store/text"
)

// read gives tokens as cell|cell, and a line for each sentence.
func read(name, content string, opts Options) (string, error) {
	var out strings.Builder
	source := text.String(content)
	source.Name, source.SkipBadLines = name, opts.Notice != nil
	err := Read(context.Background(), []text.Source{source}, opts, func(batch []Sentence, _ bool) error {
		for _, s := range batch {
			for i := range s.Len() {
				out.WriteString(strings.Join(s.Token(i), "|") + " ")
			}
			out.WriteString("\n")
		}
		return nil
	})
	return out.String(), err
}

const universal = "# text = x\n1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\n1\tNew York\t_\tPROPN\t_\t_\t0\troot\t_\t_\n1.1\tx\t_\tX\t_\t_\t_\t_\t_\t_\n2\t#\t_\tSYM\t_\t_\t1\tdep\t_\t_\n\n"

func TestRead(t *testing.T) {
	first, plain := Options{Columns: []int{1, 2}}, Options{Columns: []int{1, 2}, Plain: true}
	for _, c := range []struct {
		name, content string
		opts          Options
		want, fault   string
	}{
		{"a", "-DOCSTART- -X- O\n\n# A x\n<s> B y\n\n\nc C z", first, "#|A <s>|B \nc|C \n", ""},
		{"a.tsv", "\uFEFF a\tA \r\n\t\t\r\ne\u0301  B\rc\tC\r", first, "a|A \n\u00e9|B c|C \n", ""},
		{"a", strings.Repeat("a A\nb B\nc C\n\n", 30_000), first, strings.Repeat("a|A b|B c|C \n", 30_000), ""},
		{"a.conllu", universal, Options{Columns: []int{2, 4}, Plain: true}, "New York|PROPN #|SYM \n", ""},
		{"a", "1/2/CD cups/NNS\n\nx/y", plain, "1/2|CD cups|NNS \nx|y \n", ""},
		{"a", "a A\nb\nc C", Options{Columns: []int{2}, Notice: func(string) {}}, "A C \n", ""},
		{"a", "New York\tB\nin\t\tO\n\u00a0\tO\n\u00a0 O\n\uFEFF\tO", first, "New York|B in|O \u00a0|O \u00a0|O \uFEFF|O \n", ""},
		{"a", "a A\n\uFEFF\n\uFEFFb  B\n\uFEFF-DOCSTART- O\nc C", first, "a|A \nb|B \nc|C \n", ""},
		{"a.conllu", universal + "\uFEFF" + strings.Replace(universal, "New York", "\u00a0", 1), Options{Columns: []int{2}}, "New York # \n\u00a0 # \n", ""},
		{"a", "a A\nb\n", first, "", "a, line 2: the model needs column 2"},
		{"a", "a A\nNew York B\n", first, "", "a, line 2: this line has 3 columns, but line 1 has 2"},
		{"a", "a A\n\xff B\n", first, "", "UTF-8"},
		{"a", strings.Repeat("a A\n", MaxTokens+1), first, "", "a, line 1: this sentence has over"},
		{"a.conllu", universal, first, "", "word=2"},
		{"a.conllu", "1 a a X", Options{Columns: []int{2}}, "", "10 fields"},
		{"a", "a/A\nb", plain, "", "a, line 2: the model needs feature columns"},
	} {
		got, err := read(c.name, c.content, c.opts)
		if (err != nil) != (c.fault != "") || err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%.40q: got %.80q, %v", c.content, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a A\nb B\n\n-DOCSTART-\nc/d/e C", uint8(0))
	f.Add("a/b c/d\n\n<s> e/f </s>", uint8(1))
	f.Add(universal, uint8(2))
	f.Fuzz(func(t *testing.T, content string, format uint8) {
		name := [...]string{"a.conll", "a.txt", "a.conllu"}[format%3]
		opts := Options{Columns: []int{2, 3}, Plain: true}
		got, err := read(name, content, opts)
		if err != nil || strings.Contains(content, "\r") {
			return
		}
		if windows, err := read(name, strings.ReplaceAll(content, "\n", "\r\n"), opts); err != nil || windows != got {
			t.Errorf("LF gives %q, but CRLF %q, %v", got, windows, err)
		}
	})
}
