package models_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// listening returns a school, and a function that takes the notices so far.
func listening(t *testing.T) (school, func() string) {
	var heard []string
	return newSchool(t, store.Options{Notice: func(s string) { heard = append(heard, s) }}), func() string {
		defer func() { heard = nil }()
		return strings.Join(heard, "\n")
	}
}

func called(name, content string) text.Source { return text.Stream(name, strings.NewReader(content)) }

func (s school) refused(err error, message string) {
	if s.Helper(); err == nil || !strings.Contains(err.Error(), message) {
		s.Errorf("got %v, want an error with %q", err, message)
	}
}

func (s school) tryTraining(kind string, options settings, on ...text.Source) error {
	_, err := models.Train(s.Context(), s.db, models.Training{Name: "tried", Kind: kind, Options: options, On: on})
	return err
}

func (s school) change(apply func(context.Context, *store.Tx, string, ...text.Source) (store.Change, error), name string, source text.Source) error {
	return s.db.Update(s.Context(), func(tx *store.Tx) error {
		_, err := apply(s.Context(), tx, name, source)
		return err
	})
}

func (s school) evaluate(m *models.Model, source text.Source) (float64, error) {
	e, err := m.Evaluate(s.Context(), models.TagOptions{}, source)
	return e.F1(), err
}

func TestSlipsLeaveTheScheme(t *testing.T) {
	s, heard := listening(t)
	for _, kind := range []string{"hmm", "memm"} {
		if s.train("m", kind, nil, spanText(1, 60, iob2...)); heard() != "" {
			t.Errorf("%s gave a notice of clean text", kind)
		}
		for _, slip := range []string{"x O\ny S-N", "x B-N\ny E-N", "x O\ny I-N"} {
			m := s.train("m", kind, nil, spanText(1, 60, iob2...), called("slip", slip))
			f1, err := s.evaluate(m, spanText(2, 20, iob2...))
			if notice := heard(); err != nil || f1 != 1 || !strings.Contains(notice, "IOB2; tags that break that scheme: 1, first in slip, line 2") {
				t.Errorf("%s with %q: F1 %g, %v, notice %q", kind, slip, f1, err, notice)
			}
		}
	}
}

func TestOddTagsAmongSpansAreRefused(t *testing.T) {
	s, heard := listening(t)
	m := s.train("m", "hmm", nil, spanText(1, 20, iob2...))
	for _, odd := range []string{"0", "o", "B_N"} {
		content, want := "a O\n\nb O\nc "+odd, `odd, line 4: "`+odd+`" is not a span tag`
		for _, kind := range []string{"hmm", "memm"} {
			s.refused(s.tryTraining(kind, nil, spanText(1, 20, iob2...), called("odd", content)), want)
		}
		s.refused(s.change(models.Add, "m", called("odd", content)), want)
		_, err := s.evaluate(m, called("odd", content))
		s.refused(err, want)
	}
	s.refused(s.tryTraining("hmm", nil, spanText(1, 20, "0 0 0 0", "B-N I-N")), `"0" is not a span tag`)
	s.ok(s.tryTraining("hmm", nil, spanText(1, 20, "S", "M", "L", "XL")))

	if s.ok(s.change(models.Add, "m", text.String("a B-X\nb O"))); heard() != `tags that are new to the model: 1, such as ["B-X"]` {
		t.Error("a new tag was not noticed")
	}
	if err := s.change(models.Remove, "m", text.String("never O")); !errors.Is(err, store.ErrNotAdded) {
		t.Errorf("got %v", err)
	}

	m = s.train("m", "hmm", nil, spanText(1, 20, "O", "S-N", "B-N M-N E-N"))
	if e, err := m.Evaluate(t.Context(), models.TagOptions{}, text.String("b-n0 B-N\nm-n0 M-N\ne-n0 E-N")); err != nil || e.Expected != 1 || e.Matched != 1 {
		t.Errorf("with M-: got %+v, %v", e, err)
	}
}

func TestTaggersAcrossFormats(t *testing.T) {
	s, heard := listening(t)
	const columns, universal = "the DET x\ncat NOUN y\n\n", "1\tthe\t_\tDET\t_\t_\t2\tdet\t_\t_\n2\tcat\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"
	tag := func(m *models.Model, source text.Source) error {
		return m.Tag(t.Context(), models.TagOptions{}, []text.Source{source}, func([]models.Tagged, bool) error { return nil })
	}
	ofColumns, ofUniversal := s.train("c", "hmm", nil, called("a.conll", columns)), s.train("u", "memm", nil, called("a.conllu", universal))
	for _, m := range []*models.Model{ofColumns, ofUniversal, s.train("h", "hmm", settings{"states": 2}, called("a.conllu", universal))} {
		if got := s.tag(m, models.TagOptions{}, called("b.conllu", universal)); len(got) != 1 || !slices.Equal(got[0].Words, []string{"the", "cat"}) {
			t.Errorf("%v: got %v", m.Spec(), got)
		}
	}
	if f1, err := s.evaluate(ofUniversal, called("standard input", "# text\n"+universal)); err != nil || f1 != 1 {
		t.Errorf("without a suffix: F1 %g, %v", f1, err)
	}
	s.refused(tag(ofUniversal, called("b.conll", columns)), "b.conll is read as conll")
	s.refused(tag(s.train("f", "hmm", settings{"features": 3}, called("a", columns)), called("b.conllu", universal)), "b.conllu is CoNLL-U")
	s.refused(s.change(models.Add, "c", called("b.conllu", universal)), "b.conllu is CoNLL-U")
	s.refused(s.tryTraining("hmm", nil, called("a.conllu", universal), called("b.conll", columns)), "b.conll is read as conll")
	s.refused(s.tryTraining("hmm", settings{"states": 2}, called("a.conll", columns)), "a token on each line")

	for content, want := range map[string]bool{strings.Repeat("a A\nb B\nc C\n\n", 3): true, strings.Repeat("a cat\nthe cat sat\nso\n\n", 3): false} {
		if s.ok(tag(ofColumns, called("b.txt", content))); strings.Contains(heard(), "b.txt looks like columns") != want {
			t.Errorf("%q: want a notice: %t", content, want)
		}
	}
}

func TestMEMMEndsASpanThatAlwaysWentOn(t *testing.T) {
	s := newSchool(t, store.Options{})
	m := s.train("m", "memm", nil, text.String("New B-LOC\nYork I-LOC"))
	for _, greedy := range []bool{false, true} {
		if got := s.tag(m, models.TagOptions{Greedy: greedy, Probs: true}, text.String("York"))[0]; got.Tags[0] != "B-LOC" || !(got.Probs[0] > 0.999) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestRemovalCannotStrandCounts(t *testing.T) {
	s, path := newSchool(t, store.Options{}), filepath.Join(t.TempDir(), "a.att")
	s.ok(os.WriteFile(path, []byte("0 1 a\n0 2 c\n1 1 b\n1\n2\n"), 0o600))
	m := s.train("m", "pdfa", settings{"file": path}, text.String("a b\nc"))
	if err := s.change(models.Remove, "m", text.String("a")); !errors.Is(err, store.ErrNotAdded) {
		t.Errorf("got %v", err)
	}
	s.ok(s.change(models.Remove, "m", text.String("a b")))
	_, err := m.Generate(t.Context(), models.GenerateOptions{From: "c b"})
	s.refused(err, "probability 0")
}

func TestLeavesAreSingleTokens(t *testing.T) {
	s := newSchool(t, store.Options{})
	for _, tokens := range []string{"chars", "words"} {
		s.refused(s.tryTraining("pcfg", settings{"tokens": tokens}, called("trees", "(S (A a)\n(B b-c))")), `trees, line 2: the word "b-c" is 3 tokens`)
		m := s.train("g", "pcfg", settings{"tokens": tokens, "unknown": 0}, text.String("(S (A a) (B -LRB-))"))
		if _, log10, err := m.Parse(t.Context(), "a("); err != nil || log10 != 0 {
			t.Errorf("%s: got %g, %v", tokens, log10, err)
		}
		_, err := m.Generate(t.Context(), models.GenerateOptions{From: "a a"})
		s.refused(err, "probability 0")
	}
}

func TestOwnFormatsRefuseAWeight(t *testing.T) {
	s, _ := listening(t)
	trees, columns := called("trees", "(S (N time))"), called("columns", "time NOUN")
	trees.Weight, columns.Weight = "count", "count"
	s.refused(s.tryTraining("pcfg", nil, trees), "leave out format, field, weight")
	s.refused(s.tryTraining("hmm", nil, columns), "takes no field or weight")
}
