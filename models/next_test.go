package models_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
)

func TestNextAndEntropyEqualExhaustiveSearch(t *testing.T) {
	eachWorld(t, []int{1, 2, 3, 5}, func(t *testing.T, w *world) {
		specs := w.specs()
		for i, s := range append(specs, specs[len(specs)-1]) {
			m, r := w.build(s), w.reference(s)
			if i == len(specs) {
				m = must(models.Mix([]float64{1}, models.Plain(m)))
			}
			for _, history := range w.histories() {
				context, prefix := strings.Join(history, " "), []string{"", "", "a", "ab", "<", "q"}[w.IntN(6)]
				want := map[string]models.Answer{}
				var sum, bits float64
				for _, word := range r.vocabulary {
					if a := must(m.Prob(ctx, word, context)); a.Prob > 0 {
						if sum, bits = sum+a.Prob, bits+a.Prob*a.Bits(); word != unk && strings.HasPrefix(word, prefix) {
							want[word] = a
						}
					}
				}
				got := candidates(m, context, prefix)
				wrong := func(c models.Candidate) bool {
					return !near(c.Prob, want[c.Word].Prob) || c.Order != want[c.Word].Order
				}
				if len(got) != len(want) || slices.ContainsFunc(got, wrong) || !ranked(got) {
					t.Fatalf("%v after %q, prefix %q:\n got %v\nwant %v", s, context, prefix, got, want)
				}
				if got, _, err := m.Entropy(ctx, context); err != nil || !(math.Abs(got-bits/sum-math.Log2(sum)) < 1e-12) {
					t.Fatalf("%v after %q: entropy %v, %v; want %v", s, context, got, err, bits)
				}
			}
		}
	})
}

// ranked reports whether candidates are best first, in byte order where they tie, and distinct.
func ranked(all []models.Candidate) bool {
	for i := 1; i < len(all); i++ {
		if cmp.Or(cmp.Compare(all[i].Prob, all[i-1].Prob), cmp.Compare(all[i-1].Word, all[i].Word)) >= 0 {
			return false
		}
	}
	return true
}

// A large vocabulary has long runs of ties, tables that are remembered, and more
// words than a ranking looks at.
func TestNextAmongManyWords(t *testing.T) {
	t.Parallel()
	w, words := newWorld(t, 3), make([]string, 2600)
	for i := range words {
		words[i] = fmt.Sprint("w", i)
	}
	w.add("a", append(w.text(1500, strings.Repeat("w0 w1 ", 300)+strings.Join(words[:600], " ")), words...)...)
	w.add("a", "gone").remove("a", len(w.lines["a"])-1, len(w.lines["a"]))
	w.add("b", w.text(400, strings.Repeat("w0 ", 100)+strings.Join(words[:200], " w")+" x y")...)
	kn := spec("kn", "a")
	for _, s := range []models.Spec{kn, spec("katz", "a"), spec("addk", "a"), spec("stupid", "a"), mix(0.5, kn, spec("cache", "a")),
		mix(0.5, spec("wb", "a"), spec("katz", "b")), mix(0.9, spec("kn", "b"), mix(0.5, spec("uniform", "a"), spec("mle", "b")))} {
		m := w.build(s)
		for _, context := range []string{"", "w0", "<s> w1", "never"} {
			all, sum, bits := candidates(m, context, ""), 0.0, 0.0
			for _, c := range append(all, models.Candidate{Word: unk}) {
				a := must(m.Prob(ctx, c.Word, context))
				if sum, bits = sum+a.Prob, bits+a.Prob*a.Bits(); c.Word != unk && !near(c.Prob, a.Prob) {
					t.Fatalf("%v after %q: %v differs from Prob", s, context, c)
				}
			}
			if len(all) != m.Vocabulary().Size()-1 || !ranked(all) || m.Normalised() && !near(sum, 1) {
				t.Errorf("%v after %q: %d words, ranked %v, sum %v", s, context, len(all), ranked(all), sum)
			}
			if got, _, err := m.Entropy(ctx, context); err != nil || !near(got, bits/sum+math.Log2(sum)) {
				t.Errorf("%v after %q: entropy %v, %v; want %v", s, context, got, err, bits/sum+math.Log2(sum))
			}
			for _, prefix := range []string{"w", "w2", "w25", "ww"} {
				want := slices.DeleteFunc(slices.Clone(all), func(c models.Candidate) bool { return !strings.HasPrefix(c.Word, prefix) })
				if got := candidates(m, context, prefix); !slices.Equal(got, want) {
					t.Errorf("%v after %q: the %d words with prefix %q are not those %d of all", s, context, len(got), prefix, len(want))
				}
			}
		}
	}
}

func TestGenerateFitsTheModel(t *testing.T) {
	t.Parallel()
	const draws = 2000
	w := newWorld(t, 3)
	w.add("a", w.text(40, "a b c <unk> d e f g h i j")...).add("b", w.text(9, "x a y b")...)
	kn := spec("kn", "a")
	for _, s := range []models.Spec{kn, spec("katz", "a"), spec("addk", "a"), spec("mle", "a"), spec("stupid", "a"),
		mix(0.6, kn, mix(0.5, spec("wb", "b"), spec("cache", "a"))), bySentence(mix(0.5, kn, spec("jm", "a")))} {
		m, r := w.build(s), w.reference(s)
		for _, opts := range []models.GenerateOptions{{Temperature: 1}, {Temperature: 0.5}, {Temperature: 3}, {Temperature: 0.02}, {Temperature: 2, Top: 3}} {
			opts.From, opts.Length, opts.Random = "b a", 1, w.Rand
			want, sum := map[string]float64{}, 0.0
			for _, c := range candidates(m, "<s> b a", "") {
				text := strings.TrimSuffix("b a "+c.Word, " </s>")
				want[text] = math.Pow(r.of([]string{bos, "b", "a"}, c.Word), 1/opts.Temperature)
				if sum += want[text]; len(want) == opts.Top {
					break
				}
			}
			got := map[string]float64{}
			for range draws {
				got[must(m.Generate(ctx, opts)).Text]++
			}
			left := float64(draws)
			for text, mass := range want {
				p := mass / sum
				if left -= got[text]; math.Abs(got[text]-draws*p) > 1+4*math.Sqrt(draws*p*(1-p)) {
					t.Errorf("%v with %+v: %q %v times, want about %.1f", s, opts, text, got[text], draws*p)
				}
			}
			if left != 0 {
				t.Errorf("%v with %+v drew %v, want only %v", s, opts, got, want)
			}
		}
		got := must(m.Generate(ctx, models.GenerateOptions{From: "<s> never", Random: w.Rand}))
		if want := must(m.Score(ctx, got.Text)).Log10; !near(got.Log10, want) {
			t.Errorf("%v generated %+v, but scores it %v", s, got, want)
		}
	}
}

func TestChoose(t *testing.T) {
	m := newWorld(t, 3).add("a", "the cat sat", "the cats sat", "a cat ran", "2 * 3").build(spec("kn", "a"))
	for pattern, want := range map[string]string{
		"the [dog|cat|cat] sat": "the cat sat/the dog sat",
		"[the|] cat[|s] sat":    "the cats sat/the cat sat/cats sat/cat sat",
		"[a cat|zz|yy] ran":     "a cat ran/yy ran/zz ran",
		"the c*t* sat":          "the cats sat/the cat sat",
		`2 \* 3`:                "2 * 3",
		"the q*":                "",
	} {
		choices, sum := must(m.Choose(ctx, pattern, false)), 0.0
		var texts []string
		for i, c := range choices {
			texts, sum = append(texts, c.Text), sum+c.Share
			if !near(c.Log10, must(m.Score(ctx, c.Text)).Log10) || !near(c.Share/choices[0].Share, math.Pow(10, c.Log10-choices[0].Log10)) || i > 0 && c.Log10 > choices[i-1].Log10 {
				t.Errorf("%q gives %+v", pattern, choices)
			}
		}
		wanted := strings.FieldsFunc(want, func(c rune) bool { return c == '/' })
		if !slices.Equal(slices.Sorted(slices.Values(texts)), slices.Sorted(slices.Values(wanted))) || want != "" && !near(sum, 1) {
			t.Errorf("%q gives %+v, want %s", pattern, choices, want)
		}
	}
	for _, pattern := range []string{"", "[|]", "a [b", "a]", "[a|[b]]", `a\`, "\xff", strings.Repeat("[a|b] ", 64), strings.Repeat("* ", 30)} {
		if got, err := m.Choose(ctx, pattern, false); err == nil {
			t.Errorf("%q gives %v, want an error", pattern, got)
		}
	}
}

func FuzzChoose(f *testing.F) {
	m := newWorld(f, 2).add("a", "a b").build(spec("kn", "a"))
	f.Add(`[a|b c|] \[ a*`)
	f.Add("a\u2028b\u0085[\ufeff|<s>]\r")
	f.Fuzz(func(t *testing.T, pattern string) {
		choices, _ := m.Choose(ctx, pattern[:min(len(pattern), 24)], false)
		for _, c := range choices {
			if !(c.Log10 <= 0 && c.Share <= 1) {
				t.Errorf("%q gives %+v", pattern, c)
			}
		}
	})
}
