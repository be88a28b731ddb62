// Package lattice finds paths through layers of states: the best one by Viterbi,
// a greedy one, and the weight of all by forward-backward. Each layer is rescaled,
// so no length of sentence underflows.
package lattice

import (
	"math"
	"slices"
)

// A Trellis has a layer of states for each token. A path runs from state 0 of
// layer -1 to state 0 of layer Len, and weighs the product of its arcs.
type Trellis interface {
	Len() int
	// Width is the number of states in a layer from 0 to Len-1.
	Width(layer int) int
	// Arcs returns the weights from a state of the layer before to consecutive
	// states of this one, beginning with first. They are valid until the next call.
	Arcs(layer, from int) (first int, weights []float64)
}

// A Solver holds the memory for one search at a time. The zero value is exact.
type Solver struct {
	// Beam drops the states that weigh less than this share of their layer's best.
	Beam float64

	starts      []int // of each layer from -1 in the slices below, and then their end
	alpha, beta []float64
	back        []int32
	scales      []float64
	shares      []float64
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (s *Solver) lay(t Trellis) (states int) {
	s.starts, states = append(s.starts[:0], 0, 1), 1
	for i := range t.Len() {
		states += t.Width(i)
		s.starts = append(s.starts, states)
	}
	states++
	s.starts, s.alpha = append(s.starts, states), zeroed(s.alpha, states)
	s.alpha[0] = 1
	return states
}

func (s *Solver) layer(values []float64, i int) []float64 { return values[s.starts[i+1]:s.starts[i+2]] }

// rescale divides a layer by its largest weight, which it returns, and applies the beam.
func (s *Solver) rescale(layer []float64) (best float64) {
	for _, w := range layer {
		if w > best {
			best = w
		}
	}
	for i, w := range layer {
		if w > s.Beam*best {
			layer[i] = w / best
		} else {
			layer[i] = 0
		}
	}
	return best
}

// Viterbi fills path with each layer's state on the heaviest path, and reports
// whether any path has weight.
func (s *Solver) Viterbi(t Trellis, path []int) bool {
	n := t.Len()
	s.back = zeroed(s.back, s.lay(t))
	for i := 0; i <= n; i++ {
		layer, back := s.layer(s.alpha, i), s.back[s.starts[i+1]:]
		for from, before := range s.layer(s.alpha, i-1) {
			if before == 0 {
				continue
			}
			first, weights := t.Arcs(i, from)
			for j, w := range weights {
				if w *= before; w > layer[first+j] {
					layer[first+j], back[first+j] = w, int32(from)
				}
			}
		}
		if s.rescale(layer) == 0 {
			return false
		}
	}
	for i, state := n, 0; i > 0; i-- {
		state = int(s.back[s.starts[i+1]+state])
		path[i-1] = state
	}
	return true
}

// Greedy is like Viterbi, but takes the heaviest arc from each state in turn. It
// goes back only from a state that cannot reach the end.
func (s *Solver) Greedy(t Trellis, path []int) bool {
	s.lay(t)
	dead := s.alpha
	for i := 0; i >= 0; {
		from := 0
		if i > 0 {
			from = path[i-1]
		}
		first, weights := t.Arcs(i, from)
		best, to := 0.0, -1
		for j, w := range weights {
			if w > best && s.layer(dead, i)[first+j] == 0 {
				best, to = w, first+j
			}
		}
		switch {
		case to < 0:
			i--
			s.layer(dead, i)[from] = 1
		case i == t.Len():
			return true
		default:
			path[i] = to
			i++
		}
	}
	return false
}

// Forward returns the natural logarithm of the weight of all paths.
func (s *Solver) Forward(t Trellis) (logWeight float64) {
	s.lay(t)
	s.scales = s.scales[:0]
	for i := 0; i <= t.Len(); i++ {
		layer := s.layer(s.alpha, i)
		for from, before := range s.layer(s.alpha, i-1) {
			if before == 0 {
				continue
			}
			first, weights := t.Arcs(i, from)
			for j, w := range weights {
				layer[first+j] += before * w
			}
		}
		scale := s.rescale(layer)
		if scale == 0 {
			return math.Inf(-1)
		}
		s.scales, logWeight = append(s.scales, scale), logWeight+math.Log(scale)
	}
	return logWeight
}

// Backward follows a Forward that found weight, and prepares Posterior. If visit
// is set, it gets the share of all weight that passes through each arc.
func (s *Solver) Backward(t Trellis, visit func(layer, from, first int, shares []float64)) {
	s.beta = zeroed(s.beta, len(s.alpha))
	s.beta[len(s.beta)-1] = 1
	for i := t.Len(); i >= 0; i-- {
		after, layer := s.layer(s.beta, i), s.layer(s.beta, i-1)
		for from, before := range s.layer(s.alpha, i-1) {
			if before == 0 {
				continue
			}
			first, weights := t.Arcs(i, from)
			sum := 0.0
			for j, w := range weights {
				sum += w * after[first+j]
			}
			if layer[from] = sum / s.scales[i]; visit == nil {
				continue
			}
			s.shares, before = s.shares[:0], before/s.scales[i]
			for j, w := range weights {
				s.shares = append(s.shares, before*w*after[first+j])
			}
			visit(i, from, first, s.shares)
		}
	}
}

// Posterior returns the share of all weight that passes through a state.
func (s *Solver) Posterior(layer, state int) float64 {
	at := s.starts[layer+1] + state
	return s.alpha[at] * s.beta[at]
}
