//go:build !purego

package vec

import "golang.org/x/sys/cpu"

// vectorised returns how many of n values the assembly can take.
func vectorised(n int) int {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return n &^ (Lanes - 1)
	}
	return 0
}

// inBounds panics, as the portable code would, unless m holds such a matrix.
func inBounds(m Matrix, rows, cols int) { _ = m.Data[(rows-1)*m.Stride+cols-1] }

func dots(c, a, b Matrix) {
	if vectorised(b.Cols) != b.Cols {
		plainDots(c, a, b)
		return
	}
	inBounds(a, a.Rows, b.Cols)
	inBounds(b, b.Rows, b.Cols)
	inBounds(c, a.Rows, b.Rows)
	j := 0
	for ; j+4 <= b.Rows; j += 4 {
		i, y := 0, &b.Data[j*b.Stride]
		for ; i+3 <= a.Rows; i += 3 {
			dots3x4(&c.Data[i*c.Stride+j], &a.Data[i*a.Stride], y, b.Cols, c.Stride, a.Stride, b.Stride)
		}
		for ; i < a.Rows; i++ {
			dots1x4(&c.Data[i*c.Stride+j], &a.Data[i*a.Stride], y, b.Cols, b.Stride)
		}
	}
	for ; j < b.Rows; j++ {
		for i := range a.Rows {
			var same [4]float32
			dots1x4(&same[0], &a.Data[i*a.Stride], &b.Data[j*b.Stride], b.Cols, 0)
			c.Data[i*c.Stride+j] = same[0]
		}
	}
}

// panel is how many rows of b are taken at once, so that 24 columns of them stay in L1.
const panel = 96

func addProduct(c Matrix, a []float32, down, across int, b Matrix) {
	if vectorised(c.Cols) != c.Cols {
		plainAddProduct(c, a, down, across, b)
		return
	}
	_ = a[(c.Rows-1)*down+(b.Rows-1)*across]
	inBounds(b, b.Rows, c.Cols)
	inBounds(c, c.Rows, c.Cols)
	for k := 0; k < b.Rows; k += panel {
		for j, width := 0, 24; j < c.Cols; j += width {
			kernel := add4x24
			if j+24 > c.Cols {
				kernel, width = add4x8, 8
			}
			for i := 0; i < c.Rows; i += 4 {
				kernel(&c.Data[i*c.Stride+j], &a[i*down+k*across], &b.Data[k*b.Stride+j], c.Rows-i, min(panel, b.Rows-k), c.Stride, down, across, b.Stride)
			}
		}
	}
}

// These return how many values they did.

func fastExp(x []float32, shift float32) (n int) {
	if n = vectorised(len(x)); n > 0 {
		expAVX(&x[0], n, shift)
	}
	return n
}

func fastSquash(x []float32, height float32) (n int) {
	if n = vectorised(len(x)); n > 0 {
		squashAVX(&x[0], n, height)
	}
	return n
}

func (s *Step) fast(weights, gradient, squares []float32) (n int) {
	if n = vectorised(len(weights)); n > 0 {
		stepAVX(s, &weights[0], &gradient[0], &squares[0], n)
	}
	return n
}

//go:noescape
func dots3x4(c, a, b *float32, n, cStride, aStride, bStride int)

//go:noescape
func dots1x4(c, a, b *float32, n, bStride int)

//go:noescape
func add4x24(c, a, b *float32, rows, n, cStride, down, across, bStride int)

//go:noescape
func add4x8(c, a, b *float32, rows, n, cStride, down, across, bStride int)

//go:noescape
func expAVX(x *float32, n int, shift float32)

//go:noescape
func squashAVX(x *float32, n int, height float32)

//go:noescape
func stepAVX(s *Step, weights, gradient, squares *float32, n int)
