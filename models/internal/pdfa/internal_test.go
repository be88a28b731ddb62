package pdfa

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/trial"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

func jobOn(lines string) *family.Job {
	return &family.Job{Sources: []text.Source{text.String(lines)}, Threads: 1, Memory: 1 << 26, Progress: func(string, float64) {}}
}

var spaces = text.Rules{Tokens: text.Spaces}

func TestObjective(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		var lines []string
		for range 30 {
			lines = append(lines, strings.Trim(fmt.Sprint(append(r.Perm(5)[:r.IntN(6)], r.IntN(5), r.IntN(5))), "[]"))
		}
		words := family.NewWords(spaces)
		s, err := readSample(t.Context(), jobOn(strings.Join(lines, "\n")), words)
		if err != nil {
			t.Fatal(err)
		}
		x := make([]float64, s.size*s.size)
		for i := range x {
			x[i] = r.NormFloat64()
		}
		if gap := trial.GradientError(s.objective(t.Context(), 0.3), x); gap > 1e-6 {
			t.Errorf("the gradient is %v from finite differences", gap)
		}
		// What is fitted must be the likelihood of the model that is then used.
		reader, want := newPiecewise(words, nil, x).NewReader(), 0.0
		for _, line := range lines {
			reader.Reset(true)
			for token := range strings.FieldsSeq(line + " </s>") {
				word := words.Find([]byte(token))
				want -= math.Log(reader.Prob(word)) / s.total
				reader.Read(t.Context(), word)
			}
		}
		if got := s.objective(t.Context(), 0)(x, make([]float64, len(x))); math.Abs(got-want) > 1e-10 {
			t.Errorf("the loss is %v, want %v", got, want)
		}
	}
}

func TestTooManySymbols(t *testing.T) {
	_, err := trainPiecewise(t.Context(), jobOn(fmt.Sprint(rand.Perm(maxSymbols+1))))
	if err == nil || !strings.Contains(err.Error(), "at most 1000") {
		t.Error(err)
	}
}

// FuzzATT demands that whatever is read is normalised, and that its export reads
// back as an acceptor with the same probabilities.
func FuzzATT(f *testing.F) {
	for _, seed := range []string{"0 1 a\n1 0 b 0.5\n1", "s\ts\t0\t0\t1\r\ns 2\r\n", "0 0 <unk>\n0 1 \\\n0\n1 Infinity", "0 1 <eps>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, att string) {
		a, err := readATT(t.Context(), jobOn(""), text.String(att), spaces)
		if err != nil {
			return
		}
		a.estimate()
		var out bytes.Buffer
		if err := a.Export(t.Context(), &out, "att"); err != nil {
			t.Fatal(err)
		}
		b, err := readATT(t.Context(), jobOn(""), text.String(out.String()), spaces)
		if err != nil {
			t.Fatalf("%q: %v", out.String(), err)
		}
		b.estimate()
		readers := []family.Reader{a.NewReader(), b.NewReader()}
		readers[0].Reset(true)
		readers[1].Reset(true)
		for range 5 {
			sum, last := 0.0, trie.End
			same := func(word trie.Word) trie.Word { return b.Words.Find([]byte(a.Words.Spelling(word))) }
			for word := trie.End; word < a.Words.Limit(); word++ {
				if p := readers[0].Prob(word); p > 0 {
					if sum, last = sum+p, word; p != readers[1].Prob(same(word)) {
						t.Fatalf("%q differs on %q", out.String(), a.Words.Spelling(word))
					}
				}
			}
			if math.Abs(sum-1) > 1e-9 {
				t.Fatalf("the sum is %v", sum)
			} else if last == trie.End {
				break
			}
			readers[0].Read(t.Context(), last)
			readers[1].Read(t.Context(), same(last))
		}
	})
}
