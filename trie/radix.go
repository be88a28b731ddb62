package trie

import (
	"math/bits"

	"github.com/gramdb/gramdb/trie/bulk"
)

// sortKeys sorts keys by their bits from low upwards. The bits below low must
// be ascending already, or their order must not matter.
func sortKeys(keys []uint64, spare *[]uint64, low uint) {
	if len(keys) <= 48 {
		for i := 1; i < len(keys); i++ {
			key, j := keys[i], i
			for ; j > 0 && keys[j-1] > key; j-- {
				keys[j] = keys[j-1]
			}
			keys[j] = key
		}
		return
	}
	var differ uint64
	for _, key := range keys {
		differ |= key ^ keys[0]
	}
	*spare = bulk.Resize(*spare, len(keys))
	from, to := keys, *spare
	// Wider digits mean fewer passes, but more counters to clear and sum.
	const widest = 11
	width := uint(min(widest, bits.Len(uint(len(keys)))))
	var counters [1 << widest]uint32
	for differ = differ >> low << low; differ != 0; {
		shift := uint(bits.TrailingZeros64(differ))
		left := uint(bits.Len64(differ)) - shift
		passes := (left + width - 1) / width
		digit := (left + passes - 1) / passes
		distribute(from, to, counters[:1<<digit], shift)
		from, to = to, from
		differ &^= (1<<digit - 1) << shift
	}
	if &from[0] != &keys[0] {
		copy(keys, from)
	}
}

// distribute is one stable pass of a radix sort.
func distribute(from, to []uint64, starts []uint32, shift uint) {
	clear(starts)
	mask := uint64(len(starts) - 1)
	shift &= 63
	for _, key := range from {
		starts[key>>shift&mask]++
	}
	sum := uint32(0)
	for i, n := range starts {
		starts[i], sum = sum, sum+n
	}
	for _, key := range from {
		start := &starts[key>>shift&mask]
		to[*start] = key
		*start++
	}
}
