package models_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/hmm"
	"github.com/gramdb/gramdb/models/internal/memm"
	"github.com/gramdb/gramdb/models/internal/tagging"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A school is a store in which to train models.
type school struct {
	testing.TB
	db *store.DB
}

type settings = map[string]any

func newSchool(t testing.TB, opts store.Options) school { return school{t, trial.Open(t, opts)} }

func (s school) ok(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s school) snapshot() *store.Snapshot { return trial.Snapshot(s, s.db) }

func (s school) train(name, kind string, options settings, on ...text.Source) *models.Model {
	_, err := models.Train(s.Context(), s.db, models.Training{Name: name, Kind: kind, Options: options, On: on})
	s.ok(err)
	m, err := models.Build(s.snapshot(), models.Named(name))
	s.ok(err)
	return m
}

func (s school) artefact(name string) store.Artefact {
	a, err := s.snapshot().Artefact(name)
	s.ok(err)
	return a
}

func (s school) tag(m *models.Model, opts models.TagOptions, source text.Source) (all []models.Tagged) {
	s.ok(m.Tag(s.Context(), opts, []text.Source{source}, func(batch []models.Tagged, _ bool) error {
		all = append(all, batch...)
		return nil
	}))
	return all
}

// spanText is random sentences of pieces, in which each tag has its own word and feature.
func spanText(seed uint64, sentences int, pieces ...string) text.Source {
	r := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for range sentences {
		for range 1 + r.IntN(4) {
			for tag := range strings.FieldsSeq(pieces[r.IntN(len(pieces))]) {
				fmt.Fprintf(&b, "%s%d %s %c\n", strings.ToLower(tag), r.IntN(3), tag, tag[0])
			}
		}
		b.WriteString("\n")
	}
	return text.String(b.String())
}

var iob2 = []string{"O", "B-N", "B-N I-N", "B-V I-V I-V"}

func TestTaggersGiveOnlyValidSpans(t *testing.T) {
	s, r := newSchool(t, store.Options{}), rand.New(rand.NewPCG(1, 2))
	for scheme, pieces := range map[tagging.Scheme][]string{
		tagging.IOB1: {"O", "I-N", "I-N B-N", "I-V I-V"}, tagging.IOB2: iob2, tagging.BIOES: {"O", "S-N", "B-N E-N", "B-V I-V E-V"},
	} {
		// The words come in an order that their own tags cannot.
		var jumble strings.Builder
		for tags := strings.Fields(strings.Join(pieces, " ")); jumble.Len() < 2000; {
			jumble.WriteString(strings.ToLower(tags[r.IntN(len(tags))]) + "0" + []string{" ", " ", "\n"}[r.IntN(3)])
		}
		for i, kind := range slices.Repeat([]string{"hmm", "memm"}, 3) {
			m := s.train("m", kind, settings{"order": 1 + i/2}, spanText(1, 60, pieces...))
			for _, greedy := range []bool{false, true} {
				e, err := m.Evaluate(t.Context(), models.TagOptions{Greedy: greedy}, spanText(2, 20, pieces...))
				// A greedy memm cannot take back its guess of whether a span goes on.
				if err != nil || e.F1() < 0.8 || e.F1() < 1 && !(greedy && kind == "memm") {
					t.Errorf("%s%v, scheme %d, greedy %t: %+v, %v", kind, m.Spec().Options, scheme, greedy, e, err)
				}
				for _, sentence := range s.tag(m, models.TagOptions{Greedy: greedy, Probs: true}, text.String(jumble.String())) {
					last := ""
					for _, tag := range append(sentence.Tags, "") {
						if !scheme.Allows(last, tag) || !(slices.Min(sentence.Probs) >= 0) {
							t.Fatalf("%s, scheme %d: %+v", kind, scheme, sentence)
						}
						last = tag
					}
				}
			}
		}
	}
}

func TestTaggersTakeLongSentences(t *testing.T) {
	s := newSchool(t, store.Options{})
	for _, kind := range []string{"hmm", "memm"} {
		m := s.train("m", kind, settings{"features": []int{3}}, spanText(1, 60, iob2...))
		got := s.tag(m, models.TagOptions{Probs: true}, text.String(strings.Repeat("b-n0/B i-n1/I new/O ", 3000)))[0]
		if !slices.Equal(got.Tags, slices.Repeat([]string{"B-N", "I-N", "O"}, 3000)) || !(slices.Min(got.Probs) > 0.5) {
			t.Errorf("%s: got %v, with probabilities from %g", kind, got.Tags[:6], slices.Min(got.Probs))
		}
	}
}

func TestTaggerUpdatesEqualFreshTraining(t *testing.T) {
	s, options := newSchool(t, store.Options{}), settings{"features": []int{3}}
	a, b := spanText(1, 30, iob2...), spanText(2, 30, "O", "B-N", "B-X I-X")
	equalsFresh := func(on ...text.Source) {
		if s.train("fresh", "hmm", options, on...); !bytes.Equal(s.artefact("m").Data, s.artefact("fresh").Data) {
			t.Fatal("the updated model differs from a fresh one")
		}
	}
	s.train("m", "hmm", options, a)
	s.ok(s.change(models.Add, "m", b))
	equalsFresh(b, a)
	s.ok(s.change(models.Remove, "m", a))
	equalsFresh(b)
	if err := s.change(models.Remove, "m", a); err == nil || !strings.Contains(err.Error(), "no more of") {
		t.Errorf("removing twice gave %v", err)
	}
	equalsFresh(b)
	s.train("fitted", "memm", nil, a)
	if err := s.change(models.Add, "fitted", a); err == nil || !strings.Contains(err.Error(), "not by counting") {
		t.Errorf("adding to a memm gave %v", err)
	}
}

// trainings has one of each way to train a tagger.
func trainings() []models.Training {
	on := []text.Source{spanText(1, 3, iob2...)}
	return []models.Training{
		{Name: "m", Kind: "hmm", On: on, Options: settings{"features": 3}},
		{Name: "m", Kind: "hmm", On: on, Options: settings{"states": 2}, TunedOn: on},
		{Name: "m", Kind: "memm", On: on, Options: settings{"order": 3}},
	}
}

func TestTrainingIsCancelledAndHoldsNoLock(t *testing.T) {
	for _, training := range trainings() {
		ctx, cancel := context.WithCancel(t.Context())
		var s school
		s = newSchool(t, store.Options{Progress: func(stage string, _ float64) {
			if ctx.Err() == nil && (stage == "training" || training.Options["features"] != nil) {
				cancel()
				s.ok(s.db.Update(t.Context(), func(tx *store.Tx) error { return tx.Create(t.Context(), "c", store.Settings{}) }))
			}
		}})
		_, err := models.Train(ctx, s.db, training)
		if kept, _ := models.Has(s.snapshot(), "m"); kept || !errors.Is(err, context.Canceled) {
			t.Errorf("%s: kept %t, %v", training.Kind, kept, err)
		}
		cancel()
	}
}

func TestTrainingIgnoresThreads(t *testing.T) {
	one, many := newSchool(t, store.Options{Threads: 1}), newSchool(t, store.Options{Threads: 3})
	for _, training := range trainings() {
		for _, s := range []school{one, many} {
			s.train("m", training.Kind, training.Options, spanText(1, 100, iob2...))
		}
		if !bytes.Equal(one.artefact("m").Data, many.artefact("m").Data) {
			t.Errorf("%s(%v) depends on the threads", training.Kind, training.Options)
		}
	}
}

func TestDamagedTaggersAreErrors(t *testing.T) {
	s, r := newSchool(t, store.Options{}), rand.New(rand.NewPCG(1, 2))
	for _, training := range trainings() {
		_, err := models.Train(t.Context(), s.db, training)
		s.ok(err)
		a := s.artefact("m")
		whole := a.Data
		for _, a.Data = range [][]byte{nil, whole[:len(whole)/2], append([]byte{2}, whole[1:]...)} {
			s.ok(s.db.Update(t.Context(), func(tx *store.Tx) error { return tx.PutArtefact(t.Context(), a) }))
			if _, err := models.Build(s.snapshot(), models.Named("m")); !errors.Is(err, family.ErrDamaged) {
				t.Errorf("%s: got %v", a.Kind, err)
			}
		}
		// Behind the checksum, what still decodes must be usable.
		decode, refused := map[string]family.Family{"hmm": hmm.Family(), "memm": memm.Family()}[a.Kind].Decode, 0
		for range 300 {
			data := slices.Clone(whole[:len(whole)-4])
			data[r.IntN(len(data))] = byte(r.IntN(256))
			d := family.NewDecoder(data)
			d.Uint()
			d.Text()
			m, err := decode(d)
			if cmp.Or(err, d.End()) != nil {
				refused++
				continue
			}
			m.(tagging.Tagger).Trellis()
			_, rows := m.Parameters()
			for range rows {
			}
		}
		if refused == 0 {
			t.Errorf("%s: no damage was noticed", a.Kind)
		}
	}
}

func TestBaumWelchLearnsALanguage(t *testing.T) {
	s := newSchool(t, store.Options{})
	corpus := text.String(strings.Repeat("the cat sleeps\na dog sleeps\nthe dog barks\na cat barks\n", 50))
	m := s.train("h", "hmm", settings{"states": 4}, corpus)
	total, err := m.Perplexity(t.Context(), corpus)
	// Three even choices a sentence are the best that three classes of words can do.
	if s.ok(err); total.Log10 < 200*math.Log10(1.0/8)*1.02 {
		t.Errorf("the text has log10 %g", total.Log10)
	}
	for _, history := range []string{"", "<s>", "<s> the", "zebra sleeps"} {
		unknown, err := m.Prob(t.Context(), "zebra", history)
		s.ok(err)
		sum := unknown.Prob
		for _, c := range candidates(m, history, "") {
			alone, err := m.Prob(t.Context(), c.Word, history)
			if sum += c.Prob; err != nil || alone.Prob != c.Prob {
				t.Errorf("after %q: Next gives %+v, and Prob %+v, %v", history, c, alone, err)
			}
		}
		if !(math.Abs(sum-1) < 1e-12 && unknown.Prob > 0) {
			t.Errorf("after %q: the sum is %v, with %v for <unk>", history, sum, unknown.Prob)
		}
	}
}

func conll2000(t testing.TB, part string) text.Source {
	if os.Getenv("GRAMDB_LARGE") == "" {
		t.Skip("needs GRAMDB_LARGE")
	}
	source := shared(t, "conll2000", part+".txt")
	source.Format = "conll"
	return source
}

func TestCoNLL2000(t *testing.T) {
	for kind, c := range map[string]struct {
		options settings
		least   float64
	}{"hmm": {nil, 0.971}, "memm": {settings{"features": 2, "tag": 3}, 0.935}} {
		t.Run(kind, func(t *testing.T) {
			m := newSchool(t, store.Options{}).train("m", kind, c.options, conll2000(t, "train"))
			e, err := m.Evaluate(t.Context(), models.TagOptions{}, conll2000(t, "test"))
			if t.Logf("accuracy %.4f, F1 %.4f", e.Accuracy(), e.F1()); err != nil || e.Tokens != 47377 || e.F1() < c.least {
				t.Errorf("got %+v, %v", e, err)
			}
		})
	}
}

func BenchmarkTag(b *testing.B) {
	s, tokens := newSchool(b, store.Options{Threads: 1}), 0
	m := s.train("m", "hmm", nil, conll2000(b, "train"))
	for b.Loop() {
		for _, sentence := range s.tag(m, models.TagOptions{}, conll2000(b, "test")) {
			tokens += len(sentence.Tags)
		}
	}
	b.ReportMetric(float64(tokens)/b.Elapsed().Seconds(), "tokens/s")
}
