//go:build !amd64 || purego

package vec

func dots(c, a, b Matrix) { plainDots(c, a, b) }

func addProduct(c Matrix, a []float32, down, across int, b Matrix) {
	plainAddProduct(c, a, down, across, b)
}

func fastExp([]float32, float32) int     { return 0 }
func fastSquash([]float32, float32) int  { return 0 }
func (*Step) fast(_, _, _ []float32) int { return 0 }
