package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// noise returns a matrix with a margin, in which a stray write would show.
func noise(r *rand.Rand, rows, cols int) Matrix {
	m := New(rows+1, cols+3)
	for i := range m.Data {
		m.Data[i] = float32(r.NormFloat64())
	}
	m.Rows, m.Cols = rows, cols
	return m
}

func clone(m Matrix) Matrix {
	m.Data = slices.Clone(m.Data)
	return m
}

func agree(t *testing.T, what string, got, want []float32, relative, absolute float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= absolute+relative*math.Abs(float64(want[i]))) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestProductsMatchTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		m, n, wide := 1+r.IntN(14), 1+r.IntN(220), Lanes*(1+r.IntN(8))+r.IntN(8)/7
		a, at, b, c := noise(r, m, n), noise(r, n, m), noise(r, n, wide), noise(r, m, wide)
		for name, op := range map[string]struct {
			start       Matrix
			fast, plain func(Matrix)
			lastRow     func(Matrix)
		}{
			"Dots": {a, func(out Matrix) { Dots(out, c, b) }, func(out Matrix) { plainDots(out, c, b) },
				func(out Matrix) { Dots(out, c.Slice(m-1, m), b) }},
			"AddProduct": {c, func(out Matrix) { AddProduct(out, a, b) }, func(out Matrix) { plainAddProduct(out, a.Data, a.Stride, 1, b) },
				func(out Matrix) { AddProduct(out, a.Slice(m-1, m), b) }},
			"AddOuter": {c, func(out Matrix) { AddOuter(out, at, b) }, func(out Matrix) { plainAddProduct(out, at.Data, 1, at.Stride, b) },
				func(out Matrix) { AddOuter(out, at.Columns(m-1, m), b) }},
		} {
			got, want, alone := clone(op.start), clone(op.start), clone(op.start).Slice(m-1, m)
			op.fast(got)
			op.plain(want)
			op.lastRow(alone)
			agree(t, name, got.Data, want.Data, 0, 1e-4)
			agree(t, name+" of one row", alone.Row(0), got.Row(m-1), 0, 0)
		}
	}
}

func TestFunctionsMatchPackageMath(t *testing.T) {
	var x []float32
	for v := float32(-120); v < 120; v += 0.173 {
		x = append(x, v)
	}
	check := func(name string, f func([]float32), exact func(float64) float64, absolute float64) {
		got, want := slices.Clone(x), slices.Clone(x)
		for i, v := range x {
			want[i] = float32(exact(float64(v)))
		}
		f(got)
		agree(t, name, got, want, 1e-5, absolute)
	}
	check("Exp", func(x []float32) { Exp(x, 2) }, func(v float64) float64 { return math.Exp(min(max(v-2, -80), 80)) }, 0)
	check("Sigmoid", Sigmoid, func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }, 1e-30)
	check("Tanh", Tanh, math.Tanh, 1e-6)
	check("portable Tanh", func(x []float32) { plainSquash(x, 2) }, math.Tanh, 1e-6)
}

func TestStepMatchesItsTwin(t *testing.T) {
	got := noise(rand.New(rand.NewPCG(1, 2)), 3, 43)
	Exp(got.Row(2), 0)
	want, s := clone(got), Step{Scale: 0.7, Forget: 0.1, Rate: 0.3, Keep: 0.9, Epsilon: 0.01}
	s.Apply(got.Row(0), got.Row(1), got.Row(2))
	s.plain(want.Row(0), want.Row(1), want.Row(2))
	agree(t, "Step", got.Data, want.Data, 1e-5, 1e-6)
}

func BenchmarkProducts(b *testing.B) {
	run := func(name string, rows int, product func(in, gates, weights Matrix)) {
		b.Run(name, func(b *testing.B) {
			in, gates, weights := New(rows, 408), New(rows, 800), New(800, 408)
			clear(weights.Data) // so that its pages are real
			for b.Loop() {
				product(in, gates, weights)
			}
			b.ReportMetric(2e-9*408*800*float64(rows*b.N)/b.Elapsed().Seconds(), "GFLOPS")
		})
	}
	run("Dots", 12, func(in, gates, weights Matrix) { Dots(gates, in, weights) })
	run("AddProduct", 12, func(in, gates, weights Matrix) { AddProduct(in, gates, weights) })
	run("AddOuter", 576, func(in, gates, weights Matrix) { AddOuter(weights, gates, in) })
}
