package records

import (
	"context"
	"maps"
	"math"
	"slices"
)

// A Threshold is a limit on perplexity, and how many records [Filter] keeps with it.
type Threshold struct {
	MaxPerplexity float64
	Kept          int64
}

// percentiles are where Survey puts its thresholds.
var percentiles = [...]int64{1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100}

// Survey returns rising thresholds, at percentiles of the records that are within
// limits. Each has three digits, so the counts are exact in bounded memory.
func Survey(ctx context.Context, job Job, limits Limits) (thresholds []Threshold, tally Tally, _ error) {
	counts := map[float64]int64{}
	err := job.read(ctx, false, func(parts []part) error {
		for _, p := range parts {
			for r := range p.whole() {
				if tally.admit(r.total, limits, job.NoEnd) {
					counts[roundUp(r.total.Perplexity())]++
				}
			}
		}
		return nil
	})
	kept, due := int64(0), percentiles[:]
	for _, limit := range slices.Sorted(maps.Keys(counts)) {
		kept += counts[limit]
		if reached, _ := slices.BinarySearch(due, 100*kept/tally.Kept+1); reached > 0 {
			thresholds, due = append(thresholds, Threshold{limit, kept}), due[reached:]
		}
	}
	return thresholds, tally, err
}

// roundUp returns the least number of three significant digits that is not below x.
func roundUp(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return math.Inf(1)
	}
	exponent := int(math.Floor(math.Log10(x))) - 2
	// Powers of ten below 1 are not exact, so those are divided by.
	up, down := math.Pow10(max(0, exponent)), math.Pow10(max(0, -exponent))
	digits := math.Floor(x * down / up)
	for digits*up/down < x {
		digits++
	}
	return digits * up / down
}
