// Package fit minimises smooth functions of many variables by L-BFGS (Nocedal,
// 1980), for the log-linear models, which have no closed form.
package fit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
)

// An Objective returns its value at x, and overwrites gradient.
type Objective func(x, gradient []float64) float64

// Options say when to stop.
type Options struct {
	Iterations int // the most; 0 means 200
	// Tolerance ends the search when a step gains less than this share of the
	// value; 0 means 1e-7.
	Tolerance float64
	Progress  func(done float64) // if set, hears the share of Iterations taken
}

const (
	history = 6
	// Vectors is how many slices as long as x Minimize holds, with x.
	Vectors = 2*history + 5
)

// A pair is a step and the change of gradient over it.
type pair struct {
	s, y      []float64
	sy, alpha float64
}

// Minimize moves x to a minimum of f, and returns the value there. It is
// deterministic if f is. It looks at ctx after each call of f, so a cancelled f may
// return anything.
func Minimize(ctx context.Context, f Objective, x []float64, opts Options) (float64, error) {
	n, iterations := len(x), cmp.Or(opts.Iterations, 200)
	gradient, direction := make([]float64, n), make([]float64, n)
	nextX, nextGradient := make([]float64, n), make([]float64, n)
	value := f(x, gradient)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return value, cmp.Or(ctx.Err(), errors.New("the function to minimise is not finite where the search begins"))
	}
	var pairs []pair
	for i := range iterations {
		slope := descend(direction, gradient, pairs)
		if !(slope < 0) {
			break
		}
		next := value
		for step, enough := 1.0, false; !enough; step /= 2 {
			if step < 1e-12 {
				return value, nil // rounding hides any further gain
			}
			copy(nextX, x)
			addScaled(nextX, step, direction)
			if next = f(nextX, nextGradient); ctx.Err() != nil {
				return value, ctx.Err()
			}
			enough = next <= value+1e-4*step*slope
		}
		var p pair
		if len(pairs) == history {
			p, pairs = pairs[0], slices.Delete(pairs, 0, 1)
		} else {
			p.s, p.y = make([]float64, n), make([]float64, n)
		}
		for j := range x {
			p.s[j], p.y[j] = nextX[j]-x[j], nextGradient[j]-gradient[j]
		}
		if p.sy = dot(p.s, p.y); p.sy > 0 {
			pairs = append(pairs, p)
		} else {
			pairs = nil // they describe a curvature that does not hold here
		}
		copy(x, nextX)
		gain := value - next
		value, gradient, nextGradient = next, nextGradient, gradient
		if opts.Progress != nil {
			opts.Progress(float64(i+1) / float64(iterations))
		}
		if gain <= cmp.Or(opts.Tolerance, 1e-7)*math.Abs(value) {
			break
		}
	}
	return value, ctx.Err()
}

// descend sets d by the two-loop recursion, and returns the slope along it.
func descend(d, gradient []float64, pairs []pair) float64 {
	copy(d, gradient)
	for i := len(pairs) - 1; i >= 0; i-- {
		p := &pairs[i]
		p.alpha = dot(p.s, d) / p.sy
		addScaled(d, -p.alpha, p.y)
	}
	var scale float64
	if len(pairs) == 0 {
		scale = 1 / math.Sqrt(dot(d, d))
	} else {
		last := pairs[len(pairs)-1]
		scale = last.sy / dot(last.y, last.y)
	}
	for j := range d {
		d[j] *= -scale
	}
	for _, p := range pairs {
		addScaled(d, -p.alpha-dot(p.y, d)/p.sy, p.s)
	}
	return dot(d, gradient)
}

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func addScaled(to []float64, scale float64, v []float64) {
	v = v[:len(to)]
	for i := range to {
		to[i] += scale * v[i]
	}
}

// Softmax shares total among out as the exponentials of sums, and returns the
// logarithm of their sum. The two may be one slice.
func Softmax(out, sums []float64, total float64) float64 {
	most, z := slices.Max(sums), 0.0
	for i, sum := range sums {
		out[i] = math.Exp(sum - most)
		z += out[i]
	}
	scale := total / z
	for i := range out {
		out[i] *= scale
	}
	return most + math.Log(z)
}
