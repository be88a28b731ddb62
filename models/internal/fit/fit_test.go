package fit

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/gramdb/gramdb/models/internal/trial"
)

func rosenbrock(x, g []float64) float64 {
	a, b := 1-x[0], x[1]-x[0]*x[0]
	g[0], g[1] = -2*a-400*x[0]*b, 200*b
	return a*a + 100*b*b
}

func TestFindsTheMinimum(t *testing.T) {
	for _, x := range [][]float64{{-1.2, 1}, {3, -4}, {1, 1}} {
		if _, err := Minimize(t.Context(), rosenbrock, x, Options{}); err != nil || !(math.Hypot(x[0]-1, x[1]-1) < 1e-6) {
			t.Errorf("ended at %v: %v", x, err)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Minimize(ctx, rosenbrock, []float64{-1.2, 1}, Options{Progress: func(float64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGradientError(t *testing.T) {
	wrong := func(x, g []float64) float64 {
		defer func() { g[1]++ }()
		return rosenbrock(x, g)
	}
	at := []float64{0.3, 0.1}
	if right, off := trial.GradientError(rosenbrock, at), trial.GradientError(wrong, at); right > 1e-6 || off < 0.1 {
		t.Errorf("a right gradient is off by %g, and a wrong one by %g", right, off)
	}
}
