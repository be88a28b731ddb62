package pdfa_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

type options = map[string]any

// A world is a store that fails its test at any error.
type world struct {
	*testing.T
	db *store.DB
}

func newWorld(t *testing.T, opts store.Options) world { return world{t, trial.Open(t, opts)} }

func (w world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w world) snapshot() *store.Snapshot { return trial.Snapshot(w, w.db) }

func (w world) build(spec models.Spec) *models.Model {
	m, err := models.Build(w.snapshot(), spec)
	w.must(err)
	return m
}

func (w world) train(name, kind string, opts options, lines string) error {
	_, err := models.Train(w.Context(), w.db, models.Training{Name: name, Kind: kind, Options: opts, On: []text.Source{text.String(lines)}})
	return err
}

// with adds an acceptor's file to options.
func (w world) with(att string, opts options) options {
	if opts == nil {
		opts = options{}
	}
	path := filepath.Join(w.TempDir(), "a.att")
	w.must(os.WriteFile(path, []byte(att), 0o666))
	opts["file"] = path
	return opts
}

func (w world) pdfa(name, att string, opts options, lines string) *models.Model {
	w.Helper()
	w.must(w.train(name, "pdfa", w.with(att, opts), lines))
	return w.build(models.Named(name))
}

func (w world) corpus(lines string) {
	_, err := w.db.Add(w.Context(), store.Update{}, text.String(lines))
	w.must(err)
}

func (w world) prob(m *models.Model, word, context string) float64 {
	w.Helper()
	a, err := m.Prob(w.Context(), word, context)
	w.must(err)
	return a.Prob
}

func (w world) log10(m *models.Model, s string) float64 {
	total, err := m.Score(w.Context(), s)
	w.must(err)
	return total.Log10
}

func (w world) export(m *models.Model, format string) string {
	var out strings.Builder
	w.must(m.Export(w.Context(), &out, format))
	return out.String()
}

// sumsToOne also checks that NEXT agrees with PROB.
func (w world) sumsToOne(m *models.Model, context string) {
	w.Helper()
	sum := w.prob(m, "<unk>", context)
	for c, err := range m.Next(w.Context(), context, "") {
		w.must(err)
		if sum += c.Prob; !near(c.Prob, w.prob(m, c.Word, context)) {
			w.Errorf("%v: NEXT and PROB differ on %q after %q", m.Spec(), c.Word, context)
		}
	}
	if !near(sum, 1) {
		w.Errorf("%v sums to %v after %q", m.Spec(), sum, context)
	}
}

func near(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-10 }

var alphabet = []string{"a", "b", "c"}

func randomString(r *rand.Rand) string {
	words := make([]string, 1+r.IntN(6))
	for i := range words {
		words[i] = alphabet[min(r.IntN(3), r.IntN(4))]
	}
	return strings.Join(words, " ")
}

func lines(n int, line func() string) string {
	var all strings.Builder
	for range n {
		all.WriteString(line() + "\n")
	}
	return all.String()
}

// ngramAcceptor has a state for each context, in which ^ is the start.
func ngramAcceptor(order int) (att string) {
	states := []string{strings.Repeat("^", order-1)}
	for i := 0; i < len(states); i++ {
		for _, word := range alphabet {
			next := (states[i] + word)[1:]
			if att += fmt.Sprintf("q%s q%s %s\n", states[i], next, word); !slices.Contains(states, next) {
				states = append(states, next)
			}
		}
		att += "q" + states[i] + "\n"
	}
	return att
}

func TestNGramAcceptorsEqualMLE(t *testing.T) {
	w, r := newWorld(t, store.Options{}), rand.New(rand.NewPCG(1, 2))
	sample := lines(300, func() string { return randomString(r) })
	w.corpus(sample)
	for order := 1; order <= 4; order++ { // at 1, there is one state
		m, mle := w.pdfa("m", ngramAcceptor(order), nil, sample), w.build(models.Spec{Kind: "mle", Options: options{"order": order}})
		for line := range strings.Lines(sample) {
			if got, want := w.log10(m, line), w.log10(mle, line); !near(got, want) {
				t.Fatalf("order %d, %q: %v, want %v", order, line, got, want)
			}
		}
		for _, context := range []string{"", "a", "c b", "<s> b", "zebra", "zebra a"} {
			for _, word := range []string{"a", "c", "</s>", "zebra"} {
				if got, want := w.prob(m, word, context), w.prob(mle, word, context); !near(got, want) {
					t.Errorf("order %d, %q after %q: %v, want %v", order, word, context, got, want)
				}
			}
		}
	}
}

// parity counts a's, which no n-gram can.
const parity = "0 1 a\n0 2 b\n1 2 a\n1 1 b\n2 1 a\n2 2 b\n2\n"

func TestEstimatesConverge(t *testing.T) {
	w, r := newWorld(t, store.Options{}), rand.New(rand.NewPCG(3, 4))
	truth := map[string]float64{"0a": 0.7, "0b": 0.3, "1a": 0.4, "1b": 0.6, "2a": 0.2, "2b": 0.3, "2</s>": 0.5}
	draw := func() (s string) {
		for state := "0"; ; {
			switch x := r.Float64(); {
			case x < truth[state+"a"]:
				s, state = s+"a", map[string]string{"0": "1", "1": "2", "2": "1"}[state]
			case x < truth[state+"a"]+truth[state+"b"]:
				s, state = s+"b", map[string]string{"0": "2", "1": "1", "2": "2"}[state]
			default:
				return s
			}
		}
	}
	before := 1.0
	for _, n := range []int{10, 1000, 100_000} {
		_, rows := w.pdfa("m", parity, options{"tokens": "chars"}, lines(n, draw)).Parameters()
		worst := 0.0
		for row := range rows {
			worst = max(worst, math.Abs(row[4].(float64)-truth[fmt.Sprint(row[0], row[1])]))
		}
		// That is three standard errors, for a state with n visits.
		if worst >= before || worst > 1.5/math.Sqrt(float64(n)) {
			t.Errorf("%d strings leave an error of %v, after %v", n, worst, before)
		}
		before = worst
	}
}

func TestDistributionsSumToOne(t *testing.T) {
	w := newWorld(t, store.Options{})
	w.corpus("a b d\n")
	// State 3 is a dead end, and training never visits state 4.
	const att = parity + "2 3 c\n3 3 a\n1 4 <unk>\n4 2 a\n4\n"
	w.must(w.train("p", "piecewise", nil, "a b\nb c a\n"))
	for _, k := range []float64{0, 0.5} {
		m := w.pdfa("m", att, options{"k": k}, "a a\nb\n")
		if want := (1 + k) / (1 + 3*k); !near(w.prob(m, "a", "<s> a"), want) || w.prob(m, "c", "<s> b") != 0 {
			t.Errorf("k=%v: got %v, want %v; the dead end has %v", k, w.prob(m, "a", "<s> a"), want, w.prob(m, "c", "<s> b"))
		}
		mix := w.build(models.Spec{Kind: "mix", Parts: []models.Spec{models.Named("m"), models.Named("p"), {Kind: "kn"}}})
		for _, context := range []string{"", "<s>", "<s> a b", "b", "a a b", "<s> b c", "<s> b c a", "<s> a zebra", "<s> d", "b </s>"} {
			for _, m := range []*models.Model{m, mix, w.build(models.Named("p"))} {
				w.sumsToOne(m, context)
			}
		}
	}
}

func TestUpdatesEqualTraining(t *testing.T) {
	w, r := newWorld(t, store.Options{}), rand.New(rand.NewPCG(5, 6))
	draw := func() string { return randomString(r) }
	att, first, second := ngramAcceptor(3), lines(20, draw), lines(20, draw)
	opts := w.with(att, nil)
	update := func(remove bool, lines string) error {
		return w.db.Update(t.Context(), func(tx *store.Tx) (err error) {
			change := models.Add
			if remove {
				change = models.Remove
			}
			_, err = change(t.Context(), tx, "m", text.String(lines))
			return err
		})
	}
	equals := func(lines string) {
		t.Helper()
		w.must(w.train("fresh", "pdfa", opts, lines))
		got, _ := w.snapshot().Artefact("m")
		if want, err := w.snapshot().Artefact("fresh"); err != nil || !bytes.Equal(got.Data, want.Data) {
			t.Errorf("the model differs from a fresh one (%v)", err)
		}
	}
	w.must(w.train("m", "pdfa", opts, first))
	w.must(update(false, second))
	equals(second + first)
	w.must(update(true, first))
	equals(second)
	if err := update(true, second+"a\n"); !errors.Is(err, store.ErrNotAdded) || !strings.Contains(err.Error(), "line 21") {
		t.Errorf("removing too much: %v", err)
	}
	equals(second)
	w.must(update(true, second))
	equals("")
	w.sumsToOne(w.build(models.Named("m")), "a")
}

func TestBadInput(t *testing.T) {
	w := newWorld(t, store.Options{})
	for _, c := range []struct{ att, lines, want string }{
		{"0 1 a\n\n0 2 a\n1", "a", `line 3: the acceptor is not deterministic: state 0 has an arc for "a" already, on line 1`},
		{"0 1 \u00e9\n00 0 e\u0301\n1", "a", "line 2: the acceptor is not deterministic"},
		{"0 1 a\n1 0 <eps>\n1", "a", "line 2: <eps> is an epsilon arc"},
		{"0\t1\t@0@\t@0@\n1", "a", "line 1: @0@ is an epsilon arc"},
		{"0 1 a b\n1", "a", `line 1: "b" is not a cost`},
		{"0 1 a b 0.5\n1", "a", "line 1: this has 5 fields"},
		{"0,1,a\n1", "a", `line 1: "0,1,a" is not a state`},
		{"0 1 </s>\n1", "a", "line 1: </s> cannot be a label"},
		{"0\n--\n0", "a", "line 2: a second automaton"},
		{"0 1 a\n1 Infinity\n2", "a", "accepts nothing"},
		{"# only this\n", "a", "holds no acceptor"},
		{parity, "b\n\na b\n", "line 3: the acceptor rejects this string: it ends in state 1"},
		{parity, "b\nb c", `line 2: the acceptor rejects this string: state 2 has no arc for token 2, "c"`},
		{parity, "aab", `train with tokens="chars"`},
	} {
		if err := w.train("m", "pdfa", w.with(c.att, nil), c.lines); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q on %q: got %v, want %s", c.att, c.lines, err, c.want)
		}
	}
	if err := w.train("m", "pdfa", w.with("0 0 ab\n0", options{"tokens": "chars"}), "ab"); err == nil || !strings.Contains(err.Error(), "not one symbol") {
		t.Errorf("a label of two characters: %v", err)
	}
}

func TestExport(t *testing.T) {
	w := newWorld(t, store.Options{})
	cost := func(p float64) string { return strconv.FormatFloat(-math.Log(p), 'g', -1, 64) }
	want := "7\t3\t0\t0\n7\t7\t1\tInfinity\n3\t3\t0\t" + cost(0.75) + "\n3\t" + cost(0.25) + "\n"
	for _, att := range []string{
		"7 3 0\n7 7 1\n3 3 0\n3",
		"\ufeff# comment\r\n7\t3\t0\t0\t1.5\r\n\r\n 3 0.25 \r\n7 7 1 1\r\n3 3 0 -2e-1\r\n3\r\n",
	} {
		if got := w.export(w.pdfa("m", att, nil, "0 0 0 0"), "att"); got != want {
			t.Errorf("%q is exported as\n%swant\n%s", att, got, want)
		}
	}
	dot := w.export(w.pdfa("m", `s\N s\N "];x[\l&lt;`+"\ns\\N", nil, `"];x[\l&lt;`), "dot")
	for _, want := range []string{`0 [label="s\\N/0.5", shape=doublecircle];`, `0 -> 0 [label="\"];x[\\l&amp;lt;/0.5"];`} {
		if !strings.Contains(dot, want) {
			t.Errorf("%s lacks %s", dot, want)
		}
	}
}
