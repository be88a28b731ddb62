package main

import (
	"fmt"
	"math"
	"time"
)

// An answer is the rows of a trial, as encoding/json would decode them.
type answer struct {
	rows     []map[string]any
	operands int // how many the trial went through
	first    int // how many of the rows are the first operand's; known only through Go
}

func (a *answer) add(columns []string, values []any) {
	row := map[string]any{}
	for i, value := range values {
		switch v := value.(type) {
		case int64:
			value = float64(v)
		case float64:
			if math.IsInf(v, 0) || math.IsNaN(v) {
				value = nil
			}
		case time.Time:
			value = v.Format(time.RFC3339Nano)
		}
		row[columns[i]] = value
	}
	a.rows = append(a.rows, row)
}

// matches fails unless another interface gave the rows that Go gave. A command
// and its statement may each have columns of their own, which loosely allows.
func (a answer) matches(other answer, loosely bool) error {
	want := a.rows
	if other.operands < a.operands {
		want = want[:a.first]
	}
	if len(want) != len(other.rows) {
		return fmt.Errorf("it gave %d rows, but Go gave %d", len(other.rows), len(want))
	}
	for i, row := range other.rows {
		shared := 0
		for column, got := range row {
			value, ok := want[i][column]
			if !ok {
				continue
			}
			shared++
			x, xNumber := got.(float64)
			y, yNumber := value.(float64)
			// A sum's last digits depend on how many threads made it.
			if got != value && !(xNumber && yNumber && math.Abs(x-y) <= 1e-10*math.Abs(y)) {
				return fmt.Errorf("row %d has the %s %v, but Go gave %v", i+1, column, got, value)
			}
		}
		if shared == 0 || !loosely && shared < max(len(row), len(want[i])) {
			return fmt.Errorf("row %d is %v, but Go gave %v", i+1, row, want[i])
		}
	}
	return nil
}
