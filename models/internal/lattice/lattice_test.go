package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A grid is weights by layer, source and target.
type grid [][][]float64

func (g grid) Len() int            { return len(g) - 1 }
func (g grid) Width(layer int) int { return len(g[layer][0]) }

func (g grid) Arcs(layer, from int) (first int, weights []float64) {
	weights = g[layer][from]
	for first < len(weights) && weights[first] == 0 {
		first++
	}
	return first, weights[first:]
}

func randomGrid(r *rand.Rand) grid {
	g, before := make(grid, 1+r.IntN(6)), 1
	for i := range g {
		width := 1 + r.IntN(4)
		if i == g.Len() {
			width = 1
		}
		for range before {
			row := make([]float64, width)
			for j := range row {
				row[j] = max(0, r.Float64()-0.3)
			}
			g[i] = append(g[i], row)
		}
		before = width
	}
	return g
}

// each visits the paths with weight, between two 0s, with heavier arcs first.
func (g grid) each(path []int, weight float64, visit func(path []int, weight float64)) {
	if len(path) > len(g) {
		visit(path, weight)
		return
	}
	row := slices.Clone(g[len(path)-1][path[len(path)-1]])
	for slices.Max(row) > 0 {
		to := slices.Index(row, slices.Max(row))
		g.each(append(slices.Clip(path), to), weight*row[to], visit)
		row[to] = 0
	}
}

func TestEqualsEnumeration(t *testing.T) {
	r, solved := rand.New(rand.NewPCG(1, 2)), 0
	var s Solver
	for range 500 {
		g := randomGrid(r)
		var best, greedy []int
		var most, total float64
		arcs, states := map[[3]int]float64{}, map[[2]int]float64{}
		g.each([]int{0}, 1, func(path []int, weight float64) {
			if total += weight; weight > most {
				best, most = path[1:len(g)], weight
			}
			if greedy == nil {
				greedy = path[1:len(g)]
			}
			for i := range g {
				arcs[[3]int{i, path[i], path[i+1]}] += weight
				states[[2]int{i, path[i+1]}] += weight
			}
		})
		path := make([]int, g.Len())
		if ok := s.Viterbi(g, path); ok != (total > 0) || ok && !slices.Equal(path, best) {
			t.Fatalf("Viterbi gave %v, %t; want %v", path, ok, best)
		}
		if ok := s.Greedy(g, path); ok != (total > 0) || ok && !slices.Equal(path, greedy) {
			t.Fatalf("Greedy gave %v, %t; want %v", path, ok, greedy)
		}
		near := func(what string, got, want float64) {
			if !(math.Abs(got-want) <= 1e-12*want) {
				t.Fatalf("%s is %g, want %g", what, got, want)
			}
		}
		if near("the total", math.Exp(s.Forward(g)), total); total == 0 {
			continue
		}
		solved++
		s.Backward(g, func(layer, from, first int, shares []float64) {
			for j, share := range shares {
				key := [3]int{layer, from, first + j}
				near("an arc", share, arcs[key]/total)
				delete(arcs, key)
			}
		})
		if len(arcs) > 0 {
			t.Fatalf("arcs were missed: %v", arcs)
		}
		for key, weight := range states {
			near("a state", s.Posterior(key[0], key[1]), weight/total)
		}
	}
	if solved < 100 || solved == 500 {
		t.Errorf("%d of 500 had a path", solved)
	}
}

func TestLongSentencesDoNotUnderflow(t *testing.T) {
	const n = 50_000
	row := []float64{1e-9, 3e-9}
	g := slices.Concat(grid{{row}}, slices.Repeat(grid{{row, row}}, n-1), grid{{{1}, {1}}})
	var s Solver
	if path := make([]int, n); !s.Viterbi(g, path) || slices.Contains(path, 0) {
		t.Error("Viterbi lost the best path")
	}
	if got, want := s.Forward(g), n*math.Log(4e-9); !(math.Abs(got/want-1) < 1e-9) {
		t.Errorf("got %g, want %g", got, want)
	}
	if s.Backward(g, nil); !(math.Abs(s.Posterior(0, 1)-0.75) < 1e-9) {
		t.Errorf("the first posterior is %g", s.Posterior(0, 1))
	}
}
