package text

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gramdb/gramdb/trie"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		rules      Rules
		text, want string
	}{
		{Rules{}, " <s> Cafe\u0301\u00a0x,y\v</s>", "<s>|Café|x,y|</s>"},
		{Rules{Tokens: Exact}, "e\u0301\u00a0x\vy", "e\u0301\u00a0x|y"},
		{Rules{Lowercase: true}, "ΟΔΟΣ The", "οδος|the"},
		{Rules{Prose: true}, "<s>Don't pay 3.50, <unk>!", "<s>|Don't|pay|3.50|,|<unk>|!"},
		{Rules{Prose: true}, "“Didn’t ‘they’?”", `"|Didn't|'|they|'|?|"`},
		{Rules{}, "“didn’t”", "“didn’t”"},
		{Rules{Tokens: Chars}, "<s> e\u0301  🇫🇷 </s>", "<s>|é|▁|🇫🇷|</s>"},
		{Rules{Tokens: Chars}, " a ", "▁|a|▁"},
		{Rules{Tokens: Chars}, " ", "▁"},
	} {
		if got, err := c.rules.Split(c.text); err != nil || strings.Join(got, "|") != c.want {
			t.Errorf("%q under %+v: got %q, %v; want %s", c.text, c.rules, got, err, c.want)
		}
	}
	for _, bad := range []string{"\xff", "a\x00", strings.Repeat("x", maxToken+1)} {
		if _, err := (Rules{}).Split(bad); err == nil {
			t.Errorf("%.10q was accepted", bad)
		}
	}
}

func TestRules(t *testing.T) {
	if _, err := (Rules{Tokens: "bytes"}).Resolve(); err == nil {
		t.Error("an unknown tokeniser was accepted")
	}
	for other, want := range map[Rules]bool{{Tokens: Spaces}: true, {Tokens: Exact}: true, {Tokens: Words}: false, {Lowercase: true}: false, {Tokens: Spaces, Prose: true}: false} {
		if (Rules{}).Compatible(other) != want || other.Compatible(Rules{}) != want {
			t.Errorf("the default and %+v: want compatible %v", other, want)
		}
	}
	if got := (Rules{Tokens: Chars}).Join([]string{"a", "▁", "b", "c"}); got != "a bc" {
		t.Errorf("Join gave %q", got)
	}
}

func TestLexicon(t *testing.T) {
	l := NewLexicon()
	rapid.Check(t, func(t *rapid.T) {
		l.Reset()
		words := []string{"", "<s>", "</s>", "<unk>"}
		for _, word := range rapid.SliceOfN(rapid.StringMatching("(samehead)?[ab\x00]{0,12}"), 0, 300).Draw(t, "words") {
			want := slices.Index(words, word)
			if got := l.Find([]byte(word)); int(got) != max(want, 0) {
				t.Fatalf("Find(%q) = %d, want %d", word, got, max(want, 0))
			}
			if want < 0 {
				want, words = len(words), append(words, word)
			}
			if got := l.Intern([]byte(word)); int(got) != want || l.Len() != len(words) {
				t.Fatalf("Intern(%q) = %d of %d, want %d of %d", word, got, l.Len(), want, len(words))
			}
		}
		for id, word := range words {
			if got := l.Word(trie.Word(id)); string(got) != word {
				t.Fatalf("Word(%d) = %q, want %q", id, got, word)
			}
		}
	})
}

func TestManualExamples(t *testing.T) {
	manual, err := os.ReadFile("../../docs/text.md")
	if err != nil {
		t.Fatal(err)
	}
	input := regexp.MustCompile("`([^`]+)` becomes \\|").FindSubmatch(manual)[1]
	for _, tokenizer := range tokenizers {
		want := regexp.MustCompile("(?m)^\\| `" + string(tokenizer) + "` \\|.*\\| `(.+)` \\|").FindSubmatch(manual)[1]
		if got, err := (Rules{Tokens: tokenizer}).Split(string(input)); err != nil || strings.Join(got, " ") != string(want) {
			t.Errorf("%s: got %q, %v; the manual says %s", tokenizer, got, err, want)
		}
	}
}
