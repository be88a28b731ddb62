package text

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gramdb/gramdb/trie"
)

// A result is all that Read delivered, with continued records joined.
type result struct {
	Tokens  []string
	Records []string // line, weight, tokens and fields
	Raw     string
	Skipped int
}

func readAll(rules Rules, opts Options, sources ...Source) (result, error) {
	var res result
	var begun *Record
	start := 0
	summaries, err := Read(context.Background(), rules, sources, opts, func(b *Block) error {
		base := len(res.Tokens)
		used := map[trie.Word]bool{}
		for _, id := range b.Tokens {
			word := string(b.Words.Word(id))
			if b.Words.Find([]byte(word)) != id {
				return fmt.Errorf("%q is not found as %d", word, id)
			}
			res.Tokens, used[id] = append(res.Tokens, word), true
		}
		for id := trie.FirstWord; int(id) < b.Words.Len(); id++ {
			if !used[id] {
				return fmt.Errorf("%q is in Words but not in Tokens", b.Words.Word(id))
			}
		}
		res.Raw += string(b.Header)
		for _, r := range b.Records {
			res.Raw += string(r.Raw)
			if begun != nil && begun.Line != r.Line {
				return fmt.Errorf("line %d continues as %d", begun.Line, r.Line)
			}
			if begun = nil; r.Continues {
				begun = &r
				continue
			}
			row := fmt.Sprintf("%d x%d %s", r.Line, r.Weight, res.Tokens[start:base+r.End])
			for _, f := range r.Fields {
				row += fmt.Sprintf(" %s=%s", f.Name, f.Value)
			}
			res.Records, start = append(res.Records, row), base+r.End
		}
		return nil
	})
	for _, s := range summaries {
		res.Skipped += s.SkippedLines
	}
	return res, err
}

var lineEnding = regexp.MustCompile("\r\n|\r|\n")

// reference reads plain text the slow way. It returns the first bad line, if
// bad lines are not skipped.
func reference(rules Rules, source Source, records bool) (res result, badLine int) {
	rules, _ = rules.Resolve()
	add := func(paragraph string) {
		parts := []string{paragraph}
		if rules.Prose {
			parts = nil
			for it := sentences.FromString(paragraph); it.Next(); {
				parts = append(parts, it.Value())
			}
		}
		for _, part := range parts {
			var sentence []string
			space := false
			end := func() {
				if len(sentence) > 0 {
					res.Tokens = append(append(append(res.Tokens, "<s>"), sentence...), "</s>")
				}
				sentence = nil
			}
			rules.split(part, source.LiteralMarkers, func(token string) {
				if token == "<s>" || token == "</s>" {
					end()
				} else if token != "" {
					if space && len(sentence) > 0 {
						sentence = append(sentence, "▁")
					}
					sentence = append(sentence, token)
				}
				space = token == ""
			})
			end()
		}
	}
	lines := lineEnding.Split(strings.TrimPrefix(source.text, "\uFEFF"), -1)
	if n := len(lines); n > 0 && lines[n-1] == "" {
		lines = lines[:n-1]
	}
	paragraph := ""
	for i, line := range lines {
		switch start := len(res.Tokens); {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			if !source.SkipBadLines {
				return res, i + 1
			}
			res.Skipped++
		case records:
			add(line)
			res.Records = append(res.Records, fmt.Sprintf("%d x1 %s", i+1, res.Tokens[start:]))
		case rules.Prose && strings.TrimSpace(line) != "":
			paragraph += line + " "
		default:
			add(paragraph + line)
			paragraph = ""
		}
	}
	add(paragraph)
	return res, 0
}

var tokenizers = []Tokenizer{Spaces, Words, Chars, Exact}

// checkAgainstReference takes the rules and options from the bits of mode.
func checkAgainstReference(t rapid.TB, text string, mode uint16, blockSize uint8) {
	bit := func(n int) bool { return mode>>n&1 == 1 }
	rules := Rules{Tokens: tokenizers[mode%4], Lowercase: bit(2), Prose: bit(3)}
	opts := Options{Records: bit(4), Threads: 1 + int(mode>>8%4), blockSize: int(blockSize)}
	source := String(text)
	source.SkipBadLines, source.LiteralMarkers = bit(5), bit(6)
	want, badLine := reference(rules, source, opts.Records)
	if bit(7) && !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff") {
		source.isString, source.stream = false, iotest.HalfReader(strings.NewReader(text))
	}
	got, err := readAll(rules, opts, source)
	if badLine > 0 {
		if e, ok := errors.AsType[*LineError](err); !ok || e.Line != badLine {
			t.Fatalf("%q under %+v: got %v, want an error on line %d", text, rules, err, badLine)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if opts.Records && got.Skipped == 0 && got.Raw != strings.TrimPrefix(text, "\uFEFF") {
		t.Fatalf("the records of %q are %q", text, got.Raw)
	}
	got.Raw = ""
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%q under %+v, %+v (-want +got):\n%s", text, rules, opts, diff)
	}
}

func TestBlocksAndThreadsChangeNothing(t *testing.T) {
	good := []string{
		"a", "The", "the", "eightlet", "eightlets", "a-word-of-twenty-one!", "é", "e\u0301", "ΟΔΟΣ", "слово", "漢", "字", "の", "。", "👩‍👩‍👧",
		" ", " ", " ", " ", "\t", "\v", "\u00a0", "\u3000", "\x01", "\n", "\n", "\r", "\r\n", ". ", ".", "!", "3", "'", `"`, "<s>", "</s>", "<unk>", "<S>", "<",
	}
	bad := append(slices.Clone(good), "\xe9", "\x00")
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([][]string{good, good, bad}).Draw(t, "pieces")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 150).Draw(t, "text"), "")
		blockSize := rapid.Uint8Range(0, 40).Draw(t, "block size")
		for mode := rapid.Uint16Range(0, 12).Draw(t, "first mode"); mode < 1024; mode += 13 {
			checkAgainstReference(t, text, mode, blockSize)
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add("The cat. <s> A\r\ndog\u00a0ran\n\n漢字。e\u0301 </s>", uint16(9), uint8(3))
	f.Fuzz(func(t *testing.T, text string, mode uint16, blockSize uint8) {
		if len(text) < maxLetterless {
			checkAgainstReference(t, text, mode, blockSize)
		}
	})
}

func TestRealText(t *testing.T) {
	book, err := os.ReadFile(realText(t))
	if err != nil {
		t.Skip(err)
	}
	for _, mode := range []uint16{0, 1<<3 | 1, 1<<2 | 1<<4} {
		checkAgainstReference(t, string(book[:100_000]), mode, 0)
		checkAgainstReference(t, string(book[:40_000]), mode, 200)
	}
}

func TestSentences(t *testing.T) {
	for _, c := range []struct {
		rules      Rules
		literal    bool
		text, want string
	}{
		{Rules{}, false, "\uFEFFa b\r\n\n \t\rc", "<s> a b </s> <s> c </s>"},
		{Rules{}, false, "<s> <s> a </s> </s>\n<s> </s>\nb </s> c <s> <unk>", "<s> a </s> <s> b </s> <s> c </s> <s> <unk> </s>"},
		{Rules{}, true, "<s> a </s> <unk>", `<s> \<s> a \</s> \<unk> </s>`},
		{Rules{Lowercase: true}, true, "<S>", `<s> \<s> </s>`},
		{Rules{Tokens: Words}, true, "<s>", "<s> < s > </s>"},
		{Rules{Tokens: Chars}, false, "<s> a  b<unk> </s> ", "<s> a ▁ b <unk> </s>"},
		{Rules{Prose: true}, false, "A." + strings.Repeat(" ", 1<<20) + "B", "<s> A . </s> <s> B </s>"},
		{Rules{Prose: true, Tokens: Spaces}, false, "A." + strings.Repeat(")", 5000) + " b. C", "<s> A." + strings.Repeat(")", 5000) + " b. </s> <s> C </s>"},
		{Rules{Prose: true}, false, "It ran. It\nfell\n\nDown, <unk>!", "<s> It ran . </s> <s> It fell </s> <s> Down , <unk> ! </s>"},
	} {
		source := String(c.text)
		source.LiteralMarkers = c.literal
		res, err := readAll(c.rules, Options{}, source)
		if got := strings.Join(res.Tokens, " "); err != nil || got != c.want {
			t.Errorf("%q under %+v: got %q, %v; want %q", c.text, c.rules, got, err, c.want)
		}
	}
}

func TestLongLinesAreStreamed(t *testing.T) {
	for unit, rules := range map[string]Rules{"word ": {}, "<unk>\u3000": {}, "漢字": {Tokens: Words}, "ACGT": {Tokens: Chars}, "It ran.\n": {Prose: true}} {
		source, last := String(strings.Repeat(unit, 1<<18/len(unit))), int64(0)
		_, err := Read(t.Context(), rules, []Source{source}, Options{Memory: 1}, func(b *Block) error {
			if b.Read-last > minBlock {
				t.Errorf("%q repeated: a block of %d bytes", unit, b.Read-last)
			}
			last = b.Read
			return nil
		})
		if err != nil || last != source.Size() {
			t.Errorf("%q repeated: read %d bytes of %d: %v", unit, last, source.Size(), err)
		}
	}
}

func TestTokenLimit(t *testing.T) {
	if _, err := readAll(Rules{}, Options{}, String(strings.Repeat("x", maxToken))); err != nil {
		t.Error(err)
	}
	for _, token := range []string{strings.Repeat("x", maxToken+1), strings.Repeat("漢", maxBlock)} {
		source := String("a\n" + token + "\nb")
		if _, err := readAll(Rules{}, Options{}, source); !errors.Is(err, errLongToken) || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("got %v, want a long token on line 2", err)
		}
		source.SkipBadLines = true
		if res, err := readAll(Rules{}, Options{}, source); err != nil || res.Skipped != 1 || len(res.Tokens) != 6 {
			t.Errorf("skipping: got %d tokens, %d skipped, %v", len(res.Tokens), res.Skipped, err)
		}
	}
}

func TestPipeIsAnsweredLineByLine(t *testing.T) {
	for name, lines := range map[string][]string{
		"text":    {"a\n", "\n", "b c\r\n", strings.Repeat("long ", 2000) + "\n"},
		"cr":      {"a\r", "\nb\r"},
		"a.csv":   {"id,text\n1,a\n", "2,\"b\nc\"\n"},
		"a.jsonl": {`{"text":"a"}` + "\n", `{"text":"b"}` + "\n"},
	} {
		r, w := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		answers, finished := make(chan int, 10), make(chan error)
		go func() {
			records := 0
			_, err := Read(ctx, Rules{}, []Source{Stream(name, r)}, Options{Records: true}, func(b *Block) error {
				if records += len(b.Records); b.Idle && records > 0 {
					answers <- records
					records = 0
				}
				return nil
			})
			finished <- err
		}()
		for _, line := range lines {
			io.WriteString(w, line)
			select {
			case n := <-answers:
				if n != 1 {
					t.Errorf("%s: %d records for %.20q", name, n, line)
				}
			case <-time.After(30 * time.Second):
				t.Fatalf("%s: no answer to %.20q", name, line)
			}
		}
		cancel() // while the pipe blocks
		if err := <-finished; !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v after cancelling", name, err)
		}
		w.Close()
	}
}

func TestConsumerErrorStopsRead(t *testing.T) {
	stop, calls := errors.New("stop"), 0
	_, err := Read(t.Context(), Rules{}, []Source{String(strings.Repeat("a b\n", 1<<16))}, Options{blockSize: 64}, func(*Block) error {
		calls++
		return stop
	})
	if err != stop || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestSummaries(t *testing.T) {
	const text = "\uFEFFa b\n"
	sources := []Source{String(text), Stream("plain", strings.NewReader(text)), Stream("packed.gz", strings.NewReader(compress(t, ".gz", text)))}
	var order []int
	got, err := Read(t.Context(), Rules{}, sources, Options{Hash: true}, func(b *Block) error {
		if len(b.Tokens) > 0 {
			order = append(order, b.Source)
		}
		return nil
	})
	want := slices.Repeat([]Summary{{Bytes: int64(len(text)), Hash: sha256.Sum256([]byte(text))}}, 3)
	if err != nil || !cmp.Equal(got, want) || !slices.Equal(order, []int{0, 1, 2}) {
		t.Errorf("got %v in order %v, %v; want %v", got, order, err, want)
	}
}
