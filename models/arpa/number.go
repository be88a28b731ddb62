package arpa

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"sync"

	"github.com/gramdb/gramdb/models/internal/backoff"
)

// An ARPA file is half numbers, nearly all of one plain shape. These functions
// take that shape directly, and leave any other to strconv.

var le = binary.LittleEndian

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

const zeros = 0x3030303030303030

// parseLog returns the float32 nearest to a logarithm that has room after it.
func parseLog(field []byte) (_ float32, ok bool) {
	digits, sign := field, float32(1)
	if len(digits) > 1 && digits[0] == '-' {
		digits, sign = digits[1:], -1
	}
	whole := uint64(digits[0] - '0')
	if len(digits) == 1 && whole <= 9 {
		return sign * float32(whole), true
	}
	if decimals := len(digits) - 2; decimals > 0 && decimals <= 14 && digits[1] == '.' {
		highest, rest := whole, digits[2:]
		for ; len(rest) > 8; rest = rest[1:] {
			whole, highest = 10*whole+uint64(rest[0]-'0'), max(highest, uint64(rest[0]-'0'))
		}
		// The last digits are joined in pairs, fours and eights, all at once.
		v := (le.Uint64(rest[:8]) ^ zeros) << ((64 - 8*uint(len(rest))) & 63)
		plain := highest <= 9 && (v|(v+0x0606060606060606))&0xF0F0F0F0F0F0F0F0 == 0
		v = (10*v + v>>8) & 0x00FF00FF00FF00FF
		v = (100*v + v>>16) & 0x0000FFFF0000FFFF
		v = (10000*v + v>>32) & 0xFFFFFFFF
		x := (float64(int64(whole))*powersOfTen[len(rest)] + float64(int64(v))) / powersOfTen[decimals]
		// Rounding twice can only go wrong from halfway between two float32s.
		if plain && math.Float64bits(x)&(1<<29-1) != 1<<28 {
			return sign * float32(x), true
		}
	}
	x, err := strconv.ParseFloat(string(field), 32)
	if math.IsInf(x, -1) {
		return backoff.Zero, true
	}
	return float32(x), err == nil && x <= math.MaxFloat32
}

// appendLog writes the fewest digits, from 6 decimals on, that read back as x.
func appendLog(dst []byte, x float32) []byte {
	size := math.Abs(float64(x))
	if size == 0 {
		return append(dst, '0')
	}
	// Safely within half of the gap to either neighbour; at a power of 2 they differ.
	slack := 0.499 * (size - float64(math.Float32frombits(math.Float32bits(float32(size))-1)))
	for decimals := 6; decimals <= 9 && size < 9.9; decimals++ {
		scaled := size * powersOfTen[decimals]
		nearest := int64(scaled + 0.5)
		if math.Abs(float64(nearest)-scaled) >= slack*powersOfTen[decimals] {
			continue
		}
		if x < 0 {
			dst = append(dst, '-')
		}
		ninths := uint64(nearest) * uint64(powersOfTen[9-decimals])
		first, rest := ninths/1e8, eightDigits(ninths%1e8)
		dst = append(dst, byte('0'+first/10), '.', byte('0'+first%10))
		return le.AppendUint64(dst, rest|zeros)[:len(dst)+(bits.Len64(rest)+7)/8]
	}
	return strconv.AppendFloat(dst, float64(x), 'f', -1, 32)
}

// eightDigits puts a digit of n in each byte, the first lowest. It halves all the
// groups of digits at once, dividing by multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x0000007F0000007F
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000F000F000F000F
	return high | (twos-10*high)<<8
}

// A logTable gives logarithms well beyond a float32's precision, and faster than
// the library: that of the nearest of 256 steps, plus a short series for the rest.
type logTable [256]struct{ inverse, log float64 }

var logTables = sync.OnceValue(func() *logTable {
	t := new(logTable)
	for i := range t {
		step := 1 + (float64(i)+0.5)/float64(len(t))
		t[i].inverse, t[i].log = 1/step, math.Log(step)
	}
	return t
})

func (t *logTable) log10(p float64) float32 {
	switch {
	case !(p > 1e-300):
		return backoff.Zero
	case math.Abs(p-1) < 0.01: // the terms would cancel
		return float32(math.Log10(p))
	}
	bits := math.Float64bits(p)
	step := &t[bits>>44&255]
	r := math.Float64frombits(bits&(1<<52-1)|1023<<52)*step.inverse - 1
	log := float64(int64(bits>>52)-1023)*math.Ln2 + step.log + r + r*r*(r*(1.0/3-r/4)-0.5)
	return float32(log * (1 / math.Ln10))
}
