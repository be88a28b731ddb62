package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var (
	spaces = text.Rules{Tokens: text.Spaces}
	exact  = text.Rules{Tokens: text.Exact}
	words  = text.Rules{Tokens: text.Words, Lowercase: true}
	chars  = text.Rules{Tokens: text.Chars}
)

// show writes terms with / between alternatives and … for a star.
func show(terms []term) (shown []string) {
	for _, t := range terms {
		var globs []string
		for _, g := range t {
			globs = append(globs, strings.Join(g, "…"))
		}
		shown = append(shown, strings.Join(globs, "/"))
	}
	return shown
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		rules         text.Rules
		pattern, want string
	}{
		{spaces, " as\t*\u00a0as ", "as … as"},
		{spaces, `walk* *ing \* a\[\\`, `walk… …ing * a[\`},
		{spaces, "[a | b*] walk[|s|ed] e\u0301*", "a/b… walk/walks/walked é…"},
		{exact, "a\u00a0b e\u0301", "a\u00a0b e\u0301"},
		{words, "<s>Hello, W* [A|</s>]", "<s> hello , w… a/</s>"},
		{chars, "<s> t*[a| ] e</s>", "<s> t … a/▁ ▁ e </s>"},
		{chars, "** ", "… … ▁"},
	} {
		terms, err := parse(c.pattern, c.rules)
		if got := strings.Join(show(terms), " "); got != c.want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", c.pattern, got, err, c.want)
		}
	}
	for pattern, want := range map[string]string{
		" ": "empty", "a [b": "never closed", "a [ b c": "never closed", "a|b": "outside brackets", "a]": "outside brackets",
		`a\`: "ends in", "[a b|c]": "one word", "[a|[b]]": "nest", "[a|]": "one token", "[a,|b]": "one token", "\xff*": "UTF-8",
		strings.Repeat("[a|b]", 40): "alternatives", strings.Repeat("a", maxPattern+1): "KiB",
	} {
		if _, err := parse(pattern, words); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", pattern, err, want)
		}
	}
}

func TestFindCharacters(t *testing.T) {
	c := sentences{"to be", "tea"}.addTo(t, openStore(t, store.Options{}), "", store.Settings{Rules: chars})
	for pattern, want := range map[string]string{"t**": "tea|to ", "* b": "o b", "<s>*": "<s>t", "*</s>": "a</s>|e</s>"} {
		var got []string
		for _, row := range must(gather(Find(t.Context(), c, pattern, Options{}))) {
			got = append(got, row.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", pattern, got, want)
		}
	}
}

// A pattern parses or is refused, and text with its special characters escaped
// is the tokens of that text.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"as * as", `[a|b*]c \*`, "<s> é*[", "a\u00a0B, </s>", "[|]|"} {
		f.Add(seed)
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`)
	f.Fuzz(func(t *testing.T, s string) {
		for _, rules := range []text.Rules{spaces, exact, words, chars} {
			terms, err := parse(s, rules)
			if err == nil && (len(terms) == 0 || slices.ContainsFunc(show(terms), func(s string) bool { return s == "" })) {
				t.Fatalf("%v: %q has an empty term: %q", rules, s, terms)
			}
			tokens, err := rules.Split(s)
			if err != nil || len(tokens) == 0 || len(s) > maxPattern/2 {
				continue
			}
			if terms, err = parse(escape.Replace(s), rules); err != nil || !slices.Equal(show(terms), tokens) {
				t.Fatalf("%v: %q gives %q, %v; want %q", rules, s, terms, err, tokens)
			}
		}
	})
}
