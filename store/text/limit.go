package text

import "fmt"

// What must be held whole, a record or text with no place to cut, is limited to
// between these sizes. The lesser leaves room to find that a token is too long.
const leastRecordLimit, greatestRecordLimit = 1 << 20, 256 << 20

// RecordLimit returns the limit on a record's size, given the bytes to spare for one.
func RecordLimit(room int64) int { return int(min(max(room, leastRecordLimit), greatestRecordLimit)) }

// recordLimit allows for the copies and the tokens that are made of a record.
func (o Options) recordLimit() int {
	switch {
	case o.Memory <= 0:
		return greatestRecordLimit
	case o.Records:
		return RecordLimit(o.Memory / 4)
	}
	return RecordLimit(o.Memory / 2)
}

// A TooLongError is the cause in a LineError when a line or record must be held
// whole, and cannot be.
type TooLongError struct {
	Limit int // in bytes
}

func (e *TooLongError) Error() string {
	remedy := "split it, close any open quote, or raise --memory"
	if e.Limit >= greatestRecordLimit {
		remedy = "split it, or close any open quote"
	}
	return fmt.Sprintf("a line or record runs past %.3g MiB: %s", float64(e.Limit)/(1<<20), remedy)
}
