package text

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// readTable sums a table's rows by n-gram.
func readTable(source Source, blockSize int) (map[string]string, error) {
	sums := map[string]string{}
	_, err := Read(context.Background(), Rules{Lowercase: true}, []Source{source}, Options{Tables: true, blockSize: blockSize}, func(b *Block) error {
		for ids, count := range b.Rows.All() {
			var words []string
			for _, id := range ids {
				words = append(words, string(b.Words.Word(id)))
			}
			addDigits(sums, strings.Join(words, " "), fmt.Sprint(count))
		}
		return nil
	})
	return sums, err
}

func addDigits(sums map[string]string, ngram, count string) {
	a, _ := new(big.Int).SetString("0"+sums[ngram], 10)
	b, _ := new(big.Int).SetString(count, 10)
	if a.Add(a, b).Sign() > 0 {
		sums[ngram] = a.String()
	}
}

func tableOf(format, content string) Source {
	source := String(content)
	source.Format = format
	return source
}

func TestCountTables(t *testing.T) {
	const v2 = "a B\t1900\t1\t1\na B\t1950\t10\t2\na_DET B\t1950\t10\t2\n_START_ _END_\t2000\t100\t1\n"
	const v3 = "a B\t1900,1,1\t1950,10,2\n_NOUN_ B\t1950,10,2\n,_. B\t1950,1,1\n_START_ _END_\t2000,100,1\n"
	for _, c := range []struct {
		format, content string
		years           Years
		want            string
	}{
		{"counts", "a B\t2\r\n\r\n  a \t B 3 \nc\t95119665584\nd\t0", Years{}, "map[a B:5 c:95119665584]"},
		{"counts", "\uFEFF2\n1999\t1\n<S> <s>\t1\n", Years{}, "map[1999:1 <S> <s>:1]"},
		{"counts", "ngram\tCount\na\u00a0b\t1\n", Years{}, "map[a\u00a0b:1]"},
		{"counts", "2\na\t1\n", Years{}, "line 2: the table ends after 1 rows, but its first line promises 2"},
		{"counts", "1\na\t1\nb\t1", Years{}, "line 3: the table ends after 2 rows"},
		{"counts", "a\t1\n7\n", Years{}, "line 2: no words"},
		{"counts", "a\t1\nb c\t1,000\n", Years{}, `line 2: the count "1,000"`},
		{"counts", "a\t-1\n", Years{}, `line 1: the count "-1"`},
		{"counts", "a\t9223372036854775808\n", Years{}, "below 2^63"},
		{"counts", "caf\xe9\t1\n", Years{}, "line 1: invalid UTF-8"},
		{"counts", strings.Repeat("a ", 17) + "1", Years{}, "more than 16 words"},
		{"counts", strings.Repeat("a", maxToken+1) + " 1", Years{}, "a token over 64 KiB"},
		{"counts", "a\t1\n", Years{1, 2}, "has no years"},
		{"web1t", "<S> <UNK> </S>\t40\n<s>\t50\n", Years{}, `map[<s> <unk> </s>:40 \<s>:50]`},
		{"web1t", "a b\t40\nin 1999", Years{}, "line 2: no count"},
		{"google-books", v2, Years{}, "map[<s> </s>:100 a B:11]"},
		{"google-books", v3, Years{}, "map[<s> </s>:100 a B:11]"},
		{"google-books", v2, Years{1901, 1950}, "map[a B:10]"},
		{"google-books", v3, Years{1901, 1950}, "map[a B:10]"},
		{"google-books", "a_b _ _X __ X_\t1,1,1\n", Years{}, "map[a_b _ _X __ X_:1]"},
		{"google-books", v2 + "a\t1900\t1", Years{}, "line 5: not a whole row"},
		{"google-books", v3 + "a\t1900,1,1\t1901,", Years{}, "line 5: not a whole row"},
		{"google-books", "a\t1900\t3\t2\t1\n", Years{}, "line 1: not a whole row"},
	} {
		for _, blockSize := range []int{0, 3} {
			source := tableOf(c.format, c.content)
			source.Years = c.years
			sums, err := readTable(source, blockSize)
			if got := fmt.Sprint(sums); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s %.60q gives %s, %v; want %s", c.format, c.content, got, err, c.want)
			}
		}
	}
	if _, err := readAll(Rules{}, Options{}, tableOf("counts", "a\t1")); err == nil {
		t.Error("a count table passes for text")
	}
}

var (
	tableRows = map[string]*regexp.Regexp{
		"counts":       regexp.MustCompile(`^(.*)[ \t\v\f](\d+)[ \t\v\f]*$`),
		"web1t":        regexp.MustCompile(`^(.*)\t(\d+)[ \t\v\f]*$`),
		"google-books": regexp.MustCompile(`^([^\t]*)(\t\d+\t\d+\t\d+|(?:\t\d+,\d+,\d+)+)[ \t]*$`),
	}
	taggedWord = regexp.MustCompile(`^(.+_(NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|\.|ROOT)|_(NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|\.|ROOT)_)$`)
	hugeNumber = regexp.MustCompile(`\d{18}`)
	ourMarkers = map[string]map[string]string{
		"web1t":        {"<S>": "<s>", "</S>": "</s>", "<UNK>": "<unk>", "<s>": `\<s>`, "</s>": `\</s>`, "<unk>": `\<unk>`},
		"google-books": {"_START_": "<s>", "_END_": "</s>", "<s>": `\<s>`, "</s>": `\</s>`, "<unk>": `\<unk>`},
	}
)

// checkTable compares a reader with regular expressions. A blank first line keeps
// headers and byte-order marks out of it.
func checkTable(t rapid.TB, content string, kind, blockSize uint8) {
	format, content := []string{"counts", "web1t", "google-books"}[kind%3], "\n"+content
	got, err := readTable(tableOf(format, content), 1+int(blockSize))
	if hugeNumber.MatchString(content) || len(content) > maxToken {
		return // past the reference's limits
	}
	want := map[string]string{}
	for i, line := range lineEnding.Split(content, -1) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var words []string
		row := tableRows[format].FindStringSubmatch(line)
		if row != nil {
			words = strings.FieldsFunc(row[1], func(c rune) bool { return strings.ContainsRune(" \t\v\f", c) })
		}
		if len(words) == 0 || len(words) > 16 || !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			if bad, ok := errors.AsType[*LineError](err); !ok || bad.Line != i+1 {
				t.Fatalf("%s %q gives %v, want an error at line %d", format, content, err, i+1)
			}
			return
		}
		if format == "google-books" && slices.ContainsFunc(words, taggedWord.MatchString) {
			continue
		}
		for i, word := range words {
			if marker, ok := ourMarkers[format][word]; ok {
				words[i] = marker
			}
		}
		numbers := strings.FieldsFunc(row[2], func(c rune) bool { return c < '0' })
		for i := min(1, len(numbers)-1); i < len(numbers); i += 3 {
			addDigits(want, strings.Join(words, " "), numbers[i])
		}
	}
	if err != nil || !maps.Equal(got, want) {
		t.Fatalf("%s %q gives %v, %v; want %v", format, content, got, err, want)
	}
}

func TestTablesAgainstRegularExpressions(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "B", "é", "7", "<s>", "<S>", "</S>", "_END_", "a_X", "_ADJ_", "_", "\u00a0"})
	tails := [][]string{{"\t1", " 22 ", "\t0"}, {"\t1", "\t5000000000"}, {"\t1900\t2\t1", "\t1,2,3\t4,5,6"}}
	rapid.Check(t, func(t *rapid.T) {
		kind, content := rapid.IntRange(0, 2).Draw(t, "kind"), ""
		for range rapid.IntRange(0, 12).Draw(t, "rows") {
			content += strings.Join(rapid.SliceOfN(word, 1, 3).Draw(t, "words"), " ") + rapid.SampledFrom(tails[kind]).Draw(t, "tail")
			content += rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n"}).Draw(t, "ending")
		}
		cut := rapid.IntRange(0, min(len(content), 6)).Draw(t, "cut")
		checkTable(t, content[:len(content)-cut], uint8(kind), rapid.Uint8().Draw(t, "block"))
	})
}

func FuzzCountTables(f *testing.F) {
	f.Add("a b\t1\n<s> c 22\r\n", uint8(0), uint8(4))
	f.Add("<S> b\t40\n<UNK>\t5000000000\n", uint8(1), uint8(9))
	f.Add("a b_NOUN\t1900\t2\t1\n_START_ a\t1900,2,1\t1901,3,1\n", uint8(2), uint8(200))
	f.Fuzz(func(t *testing.T, content string, kind, blockSize uint8) {
		checkTable(t, content, kind, blockSize)
		// With its first line in play, how it is cut must still change nothing.
		whole, err := readTable(tableOf("counts", content), 0)
		pieces, errPieces := readTable(tableOf("counts", content), 1+int(blockSize))
		if fmt.Sprint(err) != fmt.Sprint(errPieces) || err == nil && !maps.Equal(whole, pieces) {
			t.Fatalf("%q gives %v, %v whole and %v, %v in pieces", content, whole, err, pieces, errPieces)
		}
	})
}

func TestWeb1TAsShipped(t *testing.T) {
	dir := t.TempDir()
	for _, name := range strings.Fields("index.html docs/readme.txt data/1gms/total data/1gms/vocab.gz data/1gms/vocab_cs.gz " +
		"data/2gms/2gm.idx data/2gms/2gm-0000.gz data/2gms/2gm-0001.gz data/3gms/3gm-0000.gz") {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		paths string
		order int
		want  string
	}{
		{".", 0, "vocab.gz 2gm-0000.gz 2gm-0001.gz 3gm-0000.gz"},
		{"data", 1, "vocab.gz"},
		{"data/1gms/total data/1gms/vocab_cs.gz data/1gms/vocab.gz index.html", 0, "vocab_cs.gz index.html"},
		{"docs", 0, ""},
	} {
		var paths, names []string
		for _, path := range strings.Fields(c.paths) {
			paths = append(paths, filepath.Join(dir, path))
		}
		sources, err := Files(paths, nil)
		if err != nil {
			t.Fatal(err)
		}
		for i := range sources {
			sources[i].Format = "web1t"
		}
		sources, err = TableFiles(sources, c.order)
		for _, s := range sources {
			names = append(names, filepath.Base(s.Name))
		}
		if got := strings.Join(names, " "); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s gives %q, %v; want %q", c.paths, got, err, c.want)
		}
	}
}

func TestParseYears(t *testing.T) {
	for s, want := range map[string]Years{"1950-2000": {1950, 2000}, "1950 – 2000": {1950, 2000}, "1984": {1984, 1984}, "2000-1950": {}, "1950-": {}, "0": {}} {
		if got, err := ParseYears(s); got != want || (err != nil) != (want == Years{}) {
			t.Errorf("%q gives %v, %v", s, got, err)
		}
	}
}

func TestCoNLLUFormKeepsItsSpace(t *testing.T) {
	var content string
	for i, form := range []string{"New York", "has", "10\u00a0000", "Cafe\u0301 bars"} {
		content += fmt.Sprintf("%d\t%s%s\n", i+1, form, strings.Repeat("\t_", 8))
	}
	var got []string
	_, err := Read(context.Background(), Rules{Lowercase: true}, []Source{tableOf("conllu", content+"\n"+content)}, Options{}, func(b *Block) error {
		for _, id := range b.Tokens {
			got = append(got, string(b.Words.Word(id)))
		}
		return nil
	})
	if want := slices.Repeat([]string{"<s>", "new york", "has", "10\u00a0000", "caf\u00e9 bars", "</s>"}, 2); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
