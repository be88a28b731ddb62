// Package budget decides whether a table with a row for each word fits in memory.
package budget

import (
	"errors"
	"fmt"
)

// ErrMemory is store.ErrMemory.
var ErrMemory = errors.New("the memory budget is too small")

// Fit returns nil if the bytes needed for so many words are within a share of
// memory, and otherwise an error that names a budget that would do.
func Fit(memory int64, share float64, words, need int64) error {
	if float64(need) <= share*float64(memory) {
		return nil
	}
	// The margin covers the error of an estimate.
	enough := int64(1.15*float64(need)/share)>>20 + 1
	return fmt.Errorf("%w for about %d distinct words; raise it from %dM to %dM (--memory %[4]dM)", ErrMemory, words, memory>>20, enough)
}
