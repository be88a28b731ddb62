package search

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// The references here work on raw sentences, and share no code with the package.

type sentences []string

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openStore(t testing.TB, opts store.Options) *store.DB {
	opts.Create = true
	db := must(store.Open(filepath.Join(t.TempDir(), "db"), opts))
	t.Cleanup(func() { db.Close() })
	return db
}

func (s sentences) source() text.Source { return text.String(strings.Join(s, "\n")) }

func (s sentences) addTo(t testing.TB, db *store.DB, name string, settings store.Settings) *store.Corpus {
	must(db.Add(t.Context(), store.Update{Corpus: name, Settings: settings}, s.source()))
	return corpusOf(t, db, name)
}

func corpusOf(t testing.TB, db *store.DB, name string) *store.Corpus {
	snapshot := must(db.Snapshot())
	t.Cleanup(snapshot.Close)
	return must(snapshot.Corpus(name))
}

// randomWord is short and often a prefix of another, which tests byte order.
func randomWord(r *rand.Rand, vocabulary int) string {
	n := int(math.Pow(float64(vocabulary), r.Float64()))
	if n == 7 {
		return "<unk>"
	}
	return strings.NewReplacer("0", "a", "1", "b", "2", "!").Replace(strconv.FormatInt(int64(n), 3))[1:] + "c"[:1-min(1, n/3)]
}

func randomSentences(r *rand.Rand, n, vocabulary int) (s sentences) {
	for range n {
		words := make([]string, 1+r.IntN(9))
		for i := range words {
			words[i] = randomWord(r, vocabulary)
		}
		s = append(s, strings.Join(words, " "))
	}
	return s
}

// randomPattern returns a pattern, and a regular expression for each of its words.
func randomPattern(r *rand.Rand, n, vocabulary int) (string, []*regexp.Regexp) {
	var fields []string
	var words []*regexp.Regexp
	for range n {
		a, b := randomWord(r, vocabulary), randomWord(r, vocabulary)
		const star, any = `[abc!]*`, `[abc!]+|<unk>`
		choices := [][2]string{
			{"*", any}, {"*", any}, {"*", any}, {"*", any}, {"*", any}, {"*", any}, {a, a}, {a, a}, {a, a},
			{"[" + a + "|" + b + "]", a + "|" + b}, {"a*", "a" + star}, {"*b", star + "b"}, {"*!*a", star + "!" + star + "a"},
			{"[a|b*]a", "(a|b" + star + ")a"}, {"[<s>|" + a + "|</s>]", "<s>|</s>|" + a}, {"[*|<s>|</s>]", ".*"},
		}
		if len(fields) == 0 {
			choices = append(choices, [2]string{"<s>", "<s>"})
		}
		if len(fields) == n-1 {
			choices = append(choices, [2]string{"</s>", "</s>"})
		}
		pick := choices[r.IntN(len(choices))]
		fields, words = append(fields, pick[0]), append(words, regexp.MustCompile("^("+pick[1]+")$"))
	}
	return strings.Join(fields, " "), words
}

func (s sentences) ngrams(n int, boundaries bool) map[string]uint64 {
	counts := map[string]uint64{}
	for _, line := range s {
		if boundaries {
			line = "<s> " + line + " </s>"
		}
		for words := strings.Fields(line); len(words) >= n; words = words[1:] {
			counts[strings.Join(words[:n], " ")]++
		}
	}
	return counts
}

func (s sentences) size() float64 { return float64(len(strings.Fields(strings.Join(s, " ")))) }

func matching(ngrams map[string]uint64, pattern []*regexp.Regexp) (rows []Row) {
	for ngram, count := range ngrams {
		if slices.EqualFunc(pattern, strings.Fields(ngram), (*regexp.Regexp).MatchString) {
			rows = append(rows, Row{Text: ngram, Count: count})
		}
	}
	return rows
}

// xlogx gives the references another way to a log-likelihood: through entropies.
func xlogx(values ...float64) (sum float64) {
	for _, v := range values {
		if v > 0 {
			sum += v * math.Log(v)
		}
	}
	return sum
}

func (s sentences) collocates(node string, window int, by Measure) (rows []Row) {
	near, all, slots, n := map[string]uint64{}, s.ngrams(1, false), 0.0, s.size()
	for _, line := range s {
		words := strings.Fields(line)
		for i := range words {
			for j := max(0, i-window); words[i] == node && j <= min(len(words)-1, i+window); j++ {
				if j != i {
					near[words[j]]++
					slots++
				}
			}
		}
	}
	for word, count := range near {
		score := association(by, float64(count), float64(all[node]), float64(all[word]), slots, n)
		rows = append(rows, Row{Text: word, Count: count, Reference: all[word], Score: score})
	}
	return rows
}

func (s sentences) pairs(by Measure) (rows []Row) {
	all, n := s.ngrams(1, false), s.size()
	for pair, count := range s.ngrams(2, false) {
		first, second, _ := strings.Cut(pair, " ")
		score := association(by, float64(count), float64(all[first]), float64(all[second]), float64(all[first]), n)
		rows = append(rows, Row{Text: pair, Count: count, Score: score})
	}
	return rows
}

func association(by Measure, o, node, f, slots, n float64) float64 {
	b, c := slots-o, math.Max(0, f-o)
	d, e := math.Max(0, n-slots-c), slots*f/n
	return map[Measure]float64{
		LogDice: 15 + math.Log2(o) - math.Log2(f+node),
		PMI:     math.Log2(o) - math.Log2(e),
		TScore:  math.Sqrt(o) - e/math.Sqrt(o),
		LogLik:  math.Copysign(2*(xlogx(o, b, c, d, o+b+c+d)-xlogx(o+b, c+d, o+c, b+d)), o-e),
	}[by]
}

func (s sentences) keyness(reference sentences, order int) (rows []Row) {
	ours, theirs, n, m := s.ngrams(order, false), reference.ngrams(order, false), s.size(), reference.size()
	for ngram := range slices.Concat(s, reference).ngrams(order, false) {
		a, b := float64(ours[ngram]), float64(theirs[ngram])
		g := 2 * (xlogx(a, b) - xlogx(a+b) - a*math.Log(n/(n+m)) - b*math.Log(m/(n+m)))
		ratio := math.Log2(cmp.Or(a, 0.5)/n) - math.Log2(cmp.Or(b, 0.5)/m)
		rows = append(rows, Row{ngram, ours[ngram], theirs[ngram], math.Copysign(g, a/n-b/m), ratio})
	}
	return rows
}

func gather(seq iter.Seq2[Row, error]) (rows []Row, _ error) {
	for row, err := range seq {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// verify checks that a search finds exactly the wanted rows, and then that random
// options select from them what a plain sort and filter do.
func verify(t *testing.T, r *rand.Rand, name string, want []Row, byCount bool, search func(Options) iter.Seq2[Row, error]) {
	t.Helper()
	byText := func(a, b Row) int { return strings.Compare(a.Text, b.Text) }
	all := must(gather(search(Options{Unranked: true})))
	slices.SortFunc(all, byText)
	slices.SortFunc(want, byText)
	if !slices.EqualFunc(all, want, func(a, b Row) bool {
		return a.Text == b.Text && a.Count == b.Count && a.Reference == b.Reference && math.Abs(a.Score-b.Score) < 1e-7 && math.Abs(a.LogRatio-b.LogRatio) < 1e-9
	}) {
		t.Fatalf("%s:\n got %d rows: %.600s\nwant %d rows: %.600s", name, len(all), fmt.Sprint(all), len(want), fmt.Sprint(want))
	}
	slices.SortStableFunc(all, func(a, b Row) int {
		if byCount {
			return cmp.Compare(b.Count, a.Count)
		}
		return cmp.Compare(b.Score, a.Score)
	})
	opts := Options{Limit: []int{0, 1, 3, 40, math.MaxInt}[r.IntN(5)], MinCount: []uint64{0, 0, 2, 5}[r.IntN(4)]}
	odd := r.IntN(3) == 0
	if odd {
		opts.Keep = func(row Row) (bool, error) { return len(row.Text)%2 == 1, nil }
	}
	want = slices.DeleteFunc(all, func(row Row) bool { return row.Count < opts.MinCount || odd && len(row.Text)%2 == 0 })
	want = want[:min(len(want), cmp.Or(opts.Limit, len(want)))]
	if got := must(gather(search(opts))); !slices.Equal(got, want) {
		t.Fatalf("%s with %+v:\n got %.600s\nwant %.600s", name, opts, fmt.Sprint(got), fmt.Sprint(want))
	}
}
