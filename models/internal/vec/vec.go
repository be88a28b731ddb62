// Package vec is the float32 arithmetic of the learned models. Each operation has
// a portable form and, on amd64 with AVX2 and FMA, a faster twin in assembly.
//
// The two round differently. But on one machine a row of a product depends only
// on its own operands, so work can be split by rows without changing a bit.
package vec

import "math"

// Lanes is the number of values in a vector register. Products are fast when the
// rows of their last operand are a multiple of it long.
const Lanes = 8

// A Matrix is a view of numbers, row after row.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return Over(make([]float32, rows*cols), rows, cols) }

// Over views the start of data as a matrix.
func Over(data []float32, rows, cols int) Matrix { return Matrix{data[:rows*cols], rows, cols, cols} }

// Row returns one row.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Slice returns the rows [from, to), of which there must be some.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{m.Data[from*m.Stride : (to-1)*m.Stride+m.Cols], to - from, m.Cols, m.Stride}
}

// Columns returns the columns [from, to).
func (m Matrix) Columns(from, to int) Matrix {
	return Matrix{m.Data[from:], m.Rows, to - from, m.Stride}
}

// Dots sets c to a·bᵀ.
func Dots(c, a, b Matrix) { dots(c, a, b) }

// AddProduct adds a·b to c.
func AddProduct(c, a, b Matrix) { addProduct(c, a.Data, a.Stride, 1, b) }

// AddOuter adds aᵀ·b to c.
func AddOuter(c, a, b Matrix) { addProduct(c, a.Data, 1, a.Stride, b) }

// Exp replaces each x by exp(x - shift), kept between about 1e-35 and 1e35.
func Exp(x []float32, shift float32) { plainExp(x[fastExp(x, shift):], shift) }

// Sigmoid replaces each x by 1 / (1 + exp(-x)).
func Sigmoid(x []float32) { plainSquash(x[fastSquash(x, 1):], 1) }

// Tanh replaces each x by its hyperbolic tangent.
func Tanh(x []float32) { plainSquash(x[fastSquash(x, 2):], 2) }

// A Step is one of RMSProp with weight decay. The assembly knows its layout.
type Step struct {
	Scale   float32 // of the gradient
	Forget  float32 // the share of a mean square that the new square replaces
	Rate    float32
	Keep    float32 // the share of a weight that decay leaves
	Epsilon float32
}

// Apply moves weights against a gradient, which it clears, and updates the
// gradient's mean squares.
func (s *Step) Apply(weights, gradient, squares []float32) {
	n := s.fast(weights, gradient[:len(weights)], squares[:len(weights)])
	s.plain(weights[n:], gradient[n:], squares[n:])
}

func (s *Step) plain(weights, gradient, squares []float32) {
	for i := range weights {
		g := gradient[i] * s.Scale
		squares[i] += s.Forget * (g*g - squares[i])
		weights[i] = s.Keep*weights[i] - s.Rate*g/(float32(math.Sqrt(float64(squares[i])))+s.Epsilon)
		gradient[i] = 0
	}
}

func plainDots(c, a, b Matrix) {
	for j := range b.Rows {
		y := b.Row(j)
		for i := range a.Rows {
			var sum float32
			for k, x := range a.Row(i)[:len(y)] {
				sum += x * y[k]
			}
			c.Row(i)[j] = sum
		}
	}
}

// plainAddProduct takes element (i, k) of its left operand from a[i*down+k*across].
func plainAddProduct(c Matrix, a []float32, down, across int, b Matrix) {
	for i := range c.Rows {
		sums := c.Row(i)
		for k := range b.Rows {
			x := a[i*down+k*across]
			for j, y := range b.Row(k)[:len(sums)] {
				sums[j] += x * y
			}
		}
	}
}

func exp(x float32) float32 { return float32(math.Exp(float64(min(max(x, -80), 80)))) }

func plainExp(x []float32, shift float32) {
	for i, v := range x {
		x[i] = exp(v - shift)
	}
}

// plainSquash is the sigmoid for a height of 1, and tanh for 2.
func plainSquash(x []float32, height float32) {
	for i, v := range x {
		x[i] = height/(1+exp(-height*v)) - (height - 1)
	}
}
