package models_test

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// splits returns every way to put spaces into s.
func splits(s string) []string {
	all := []string{s}
	for i := 1; i < len(s); i++ {
		for _, rest := range splits(s[i:]) {
			all = append(all, s[:i]+" "+rest)
		}
	}
	return all
}

func TestSegmentEqualsExhaustiveSearch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 4)
	lines := w.text(60, "ab a ba b aab bab")
	must(w.db.Add(ctx, store.Update{Corpus: "chars", Settings: store.Settings{Order: 6, Rules: text.Rules{Tokens: text.Chars}}}, source(lines)))
	w.add("a", lines...)
	for _, s := range []models.Spec{spec("kn", "a"), spec("katz", "a"), spec("kn", "chars"), spec("addk", "chars"), bySentence(mix(0.5, spec("kn", "a"), spec("wb", "a")))} {
		m := w.build(s)
		for _, line := range w.text(6, "a b") {
			joined, best := strings.ReplaceAll(line, " ", ""), math.Inf(-1)
			for _, split := range splits(joined) {
				if total := must(m.Score(ctx, split)); total.OOV == 0 {
					best = max(best, total.Log10)
				}
			}
			got := must(m.Segment(ctx, joined))
			if !near(got.Log10, best) || !near(must(m.Score(ctx, got.Text)).Log10, best) || strings.ReplaceAll(got.Text, " ", "") != joined {
				t.Errorf("%v splits %q as %+v, but the best scores %v", s, joined, got, best)
			}
		}
	}
}

func TestSegmentUnknownWords(t *testing.T) {
	w := newWorld(t, 2).add("a", slices.Repeat([]string{"the dog walks", "the e x"}, 30)...)
	for _, kind := range []string{"kn", "mle"} {
		for in, want := range map[string]string{
			"thezyzzyvawalks": "the zyzzyva walks", "<s> the dogwalks </s>": "the dog walks", "the <unk> walks": "the <unk> walks",
			"thedo g": "the do g", "thex\u0301": "the x\u0301", " ": "", strings.Repeat("thedogwalks", 6000): strings.Repeat(" the dog walks", 6000)[1:],
		} {
			got := must(w.build(spec(kind, "a")).Segment(ctx, in)).Text
			if got != want && kind == "kn" || strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(want, " ", "") {
				t.Errorf("%s splits %.40q as %.40q, want %.40q", kind, in, got, want)
			}
		}
	}
}

func linesOf(s text.Source) []string {
	r := must(s.Open())
	defer r.Close()
	return strings.Split(strings.TrimSpace(string(must(io.ReadAll(r)))), "\n")
}

// spans returns where each word begins and ends once the spaces are gone.
func spans(line string) map[[2]int]bool {
	all, at := map[[2]int]bool{}, 0
	for word := range strings.FieldsSeq(line) {
		all[[2]int{at, at + len(word)}], at = true, at+len(word)
	}
	return all
}

func TestSegmentPennTreebank(t *testing.T) {
	t.Parallel()
	m := trained(t, shared(t, "ptb", "train")).build(spec("kn", ""))
	var right, all float64
	for _, line := range linesOf(shared(t, "ptb", "test")) {
		if strings.Contains(line, unk) {
			continue
		}
		got, want := spans(must(m.Segment(ctx, strings.ReplaceAll(line, " ", ""))).Text), spans(line)
		all += float64(len(got) + len(want))
		for span := range got {
			if want[span] {
				right++
			}
		}
	}
	if t.Logf("F1 %.5f", 2*right/all); !(2*right/all >= 0.998) {
		t.Error("want 0.998 or better")
	}
}
