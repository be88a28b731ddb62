package text

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func named(name, text string) Source {
	source := String(text)
	if source.Name = name; name == "weighted" {
		source.Format = name
	}
	return source
}

const conllu = "# sent_id = s1\n1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\n1\tde\tde\tADP\t_\t_\t0\t_\t_\t_\n1.1\tx\t_\t_\t_\t_\t_\t_\t_\t_\n2\t#\tle\tDET\t_\t_\t1\t_\t_\t_\n\n"

var recordCases = []struct{ name, field, text, want string }{
	{"a.jsonl", "", `{"id": 1.0, "text": "a\nb \u00e9\ud83d\ude00", "m": {"k": ["}"]}}` + "\r\n\n" + `{"Text":null}`, `1 x1 [<s> a </s> <s> b é😀 </s>] id=1.0 m={"k": ["}"]}|3 x1 []`},
	{"a.jsonl", "", `{"body":"a"}`, `a.jsonl, line 1: no field "text" (it has "body")`},
	{"a.jsonl", "", "\n" + `{"text":"a`, "a.jsonl, line 2: invalid JSON"},
	{"a.jsonl", "", `{"text":"a\u0000"}`, "a.jsonl, line 1: a NUL byte"},
	{"a.jsonl", "", `{"text":3}`, `a.jsonl, line 1: the field "text" is not a string`},
	{"a.json", "", `[{"text":"a"}]`, "a.json, line 1: a JSON array"},
	{"a.csv", "", "id,text\r1,\"a, \"\"b\"\"\nc\"\r,\r2,d,\rid,text\r", `2 x1 [<s> a, "b" </s> <s> c </s>] id=1|5 x1 [<s> d </s>] id=2`},
	{"a.CSV", "body", "Report, May\n\nid; Body \n1;a,b\n", "4 x1 [<s> a,b </s>] id=1"},
	{"a.csv", "", "id,body\n1,text\n", `a.csv, line 1: no column "text" (the header has "id", "body")`},
	{"a.csv", "", "id,text\n1,a,b\n", "a.csv, line 2: the header has 2 columns and this row 3"},
	{"a.csv", "", "id,text\n1,a\n2,\"b\n", "a.csv, line 3: a quoted field is not properly closed"},
	{"a.csv", "", "id,text\n\xe9,a\n", "a.csv, line 2: invalid UTF-8"},
	{"a.tsv", "", "id\ttext\n1\t\"Go\" on\n2\t\"a\n3\tb\"\n4\t\"c\td\"\n", `2 x1 [<s> "Go" on </s>] id=1|3 x1 [<s> "a </s>] id=2|4 x1 [<s> b" </s>] id=3|5 x1 [<s> c d </s>] id=4`},
	{"a.conllu", "", conllu + "\n" + conllu, "1 x1 [<s> de # </s>] sent_id=s1|8 x1 [<s> de # </s>] sent_id=s1"},
	{"a.conllu", "upos", conllu, "1 x1 [<s> ADP DET </s>] sent_id=s1"},
	{"a.conllu", "", conllu + "# c\n1\tcut", "a.conllu, line 8: CoNLL-U has 10 fields a row, and this has 2"},
	{"weighted", "", "word\tCount\na b\t5000000000\n\nc\t0\n", "2 x5000000000 [<s> a b </s>] count=5000000000"},
	{"weighted", "", "Word\tFREQcount\na\t2\n", "2 x2 [<s> a </s>] count=2"},
	{"weighted", "", "Word\tFREQcount\tCDcount\na\t2\t1\n", "weighted, line 1: a header of more than two columns"},
	{"weighted", "", "a\t2\nb\tNA\n", `weighted, line 2: the count "NA"`},
	{"a.XLSX", "word", "PK\x03\x04\x00", `a.XLSX is a spreadsheet, not text: save it as "CSV UTF-8"`},
	{"weighted", "", "a\t1,000\n", `weighted, line 1: the count "1,000" is not a whole number`},
	{"a.txt", "body", "a", `a.txt is read as text, which has no field "body"`},
}

func TestRecordFormats(t *testing.T) {
	for _, c := range recordCases {
		source := named(c.name, c.text)
		source.Field = c.field
		for _, blockSize := range []int{0, 1, 7} {
			res, err := readAll(Rules{}, Options{Records: true, blockSize: blockSize}, source)
			if got := strings.Join(res.Records, "|"); err == nil && got != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("%q in blocks of %d:\n got %s, %v\nwant %s", c.text, blockSize, got, err, c.want)
			}
		}
	}
}

func TestRecordsFromStandardWriters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringMatching("[ab ,;\"\\\\\né😀<]{0,12}")).Draw(t, "texts")
		var table, lines strings.Builder
		w := csv.NewWriter(&table)
		w.UseCRLF = rapid.Bool().Draw(t, "CRLF")
		w.Write([]string{"id", "text"})
		for _, text := range texts {
			w.Write([]string{"1", text})
			json.NewEncoder(&lines).Encode(map[string]any{"id": 1, "text": text})
		}
		w.Flush()
		want, _ := reference(Rules{}, String(strings.Join(texts, "\n")), false)
		for _, source := range []Source{named("a.csv", table.String()), named("a.jsonl", lines.String())} {
			got, err := readAll(Rules{}, Options{Records: true, blockSize: rapid.IntRange(0, 30).Draw(t, "block size")}, source)
			if err != nil || !slices.Equal(got.Tokens, want.Tokens) || len(got.Records) != len(texts) || got.Raw != source.text {
				t.Fatalf("%q: got %+v, %v; want %q", source.text, got, err, want.Tokens)
			}
		}
	})
}

// FuzzRecords demands the same records, or the same error, at any block size.
func FuzzRecords(f *testing.F) {
	names := []string{"a.jsonl", "a.csv", "a.tsv", "a.conllu", "weighted"}
	for _, c := range recordCases {
		f.Add(c.text, uint8(max(0, slices.Index(names, c.name))), uint8(5), false)
	}
	f.Fuzz(func(t *testing.T, text string, format, blockSize uint8, skip bool) {
		source := named(names[int(format)%len(names)], text)
		source.SkipBadLines = skip
		want, wantErr := readAll(Rules{}, Options{Records: true}, source)
		got, err := readAll(Rules{}, Options{Records: true, blockSize: int(blockSize)}, source)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !cmp.Equal(got, want) {
			t.Errorf("in small blocks: %+v, %v\nin one: %+v, %v", got, err, want, wantErr)
		}
	})
}

// FuzzJSON compares the reader with encoding/json.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,{"b":"\\"}], "text":"x\"\ud83d\ude00\ud83d \/"}`)
	f.Fuzz(func(t *testing.T, line string) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(c rune) bool { return c < ' ' }) {
			return // control characters in the text are let through
		}
		j := job{layout: &layout{field: "text"}}
		var record Record
		_, err := parseJSON(&j, []byte(line), &record)
		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &members) != nil {
			if err == nil {
				t.Error("invalid JSON was accepted")
			}
			return
		}
		var want string
		if json.Unmarshal(members["text"], &want) != nil || slices.ContainsFunc(j.fields, func(f Field) bool { return f.Name == "text" }) {
			return // no text, or two
		}
		if err != nil || string(record.Text) != want {
			t.Errorf("got %q, %v; want %q", record.Text, err, want)
		}
	})
}
