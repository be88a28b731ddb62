package pcfg

// A matrix holds the probability of a step from each phrase to each symbol. Its
// closure holds that of chains of one or more steps, cycles included, and is
// found by eliminating one phrase at a time, as in Floyd and Warshall's method.
type matrix [][]float64

func newMatrix(phrases, symbols int) matrix {
	m := make(matrix, phrases)
	for i := range m {
		m[i] = make([]float64, symbols)
	}
	return m
}

// closeBySum adds up all chains. The sums are finite, because each label of
// a tree has words below it, and so a way out of any cycle.
func (m matrix) closeBySum() matrix {
	for k, through := range m {
		rounds := 1 / (1 - through[k])
		for j := range through {
			through[j] *= rounds
		}
		for i, row := range m {
			if to := row[k]; i != k && to > 0 {
				for j, from := range through {
					row[j] += to * from
				}
			}
		}
	}
	return m
}

// closeByMax keeps the best chain, which has no cycle.
func (m matrix) closeByMax() matrix {
	for k, through := range m {
		for _, row := range m {
			if to := row[k]; to > 0 {
				for j, from := range through {
					row[j] = max(row[j], to*from)
				}
			}
		}
	}
	return m
}

// rows lists the symbols that each phrase reaches.
func (m matrix) rows() [][]weighted {
	rows := make([][]weighted, len(m))
	for i, row := range m {
		for j, p := range row {
			if p > 0 {
				rows[i] = append(rows[i], weighted{symbol(j), p})
			}
		}
	}
	return rows
}

// columns lists the phrases that reach each symbol.
func (m matrix) columns(convert func(float64) float64) [][]weighted {
	columns := make([][]weighted, len(m[0]))
	for i, row := range m.rows() {
		for _, to := range row {
			columns[to.symbol] = append(columns[to.symbol], weighted{symbol(i), convert(to.weight)})
		}
	}
	return columns
}
