package arpa

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/gramdb/gramdb/models/internal/backoff"
)

func TestNumbersAreExact(t *testing.T) {
	r, dictionary := rand.New(rand.NewPCG(1, 2)), backoff.NewDictionary()
	for i := range 300_000 {
		x := []float32{-12 * r.Float32(), r.Float32() / 50, -float32(r.IntN(40)) / 8, -float32(math.Exp(r.NormFloat64()))}[i%4]
		if written := appendLog(nil, x); mustParse(string(written)) != x {
			t.Fatalf("%v is written as %s", x, written)
		}
		if got := logTables().log10(backoff.Power(x)); got != x && x > -300 && math.Abs(float64(x)) > 1e-8 {
			t.Fatalf("%v became %v as a probability", x, got)
		}
		if code := dictionary.Code(x, 1+i/100_000, 4); dictionary.Header(false).Backoff(uint64(code)) != x {
			t.Fatalf("the backoff %v has the wrong code, %d", x, code)
		}
		halfway := (float64(x) + float64(math.Nextafter32(x, 0))) / 2
		checkParse(t, strconv.FormatFloat(halfway, 'f', i%17, 64))
	}
	if code := dictionary.Code(-0.125, 3, 4); code >= 128 {
		t.Errorf("a frequent backoff has the code %d", code)
	}
}

func mustParse(s string) float32 {
	x, _ := strconv.ParseFloat(s, 32)
	return float32(x)
}

func checkParse(t *testing.T, s string) {
	want, err := strconv.ParseFloat(s, 32)
	got, ok := parseLog(withRoom(nil, []byte(s)))
	if !math.IsInf(want, -1) && (ok != (err == nil && want < math.Inf(1)) || ok && got != float32(want)) {
		t.Fatalf("%q is read as %v, %v; want %v, %v", s, got, ok, want, err)
	}
}

func FuzzParseLog(f *testing.F) {
	for _, s := range []string{"-1.2345678", "-", "0", "-0.", "1.5e3", "-1.2:", "-0.1/345678901", "x.1", "1.\xff\x00", "nan"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if s != "" {
			checkParse(t, s)
		}
	})
}
