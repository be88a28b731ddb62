package text

import (
	"strings"
	"testing"
)

func TestNormalizePart(t *testing.T) {
	lower := Rules{Lowercase: true}
	for _, c := range []struct {
		rules        Rules
		part         string
		starts, ends bool
		want         string
	}{
		{lower, "ΚΟΣ", true, false, "κοσ"},
		{lower, "Σ", false, true, "ς"},
		{lower, "Σ", false, false, "σ"},
		{lower, "", false, false, ""},
		{lower, "CAFE\u0301", true, false, "café"},
		{Rules{}, "\u0301s", false, true, "\u0301s"},
		{Rules{Tokens: Chars}, " ", true, false, "▁"},
	} {
		if got := c.rules.NormalizePart(c.part, c.starts, c.ends); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestByteOrderMarksOfJoinedFilesAreNotText(t *testing.T) {
	var got []string
	_, err := Read(t.Context(), Rules{}, []Source{String("a\n\uFEFFa b")}, Options{}, func(b *Block) error {
		for _, id := range b.Tokens {
			got = append(got, string(b.Words.Word(id)))
		}
		return nil
	})
	if want := "<s> a </s> <s> a b </s>"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %v", got, err)
	}
}
