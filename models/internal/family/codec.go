package family

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
)

// An Encoder appends values to Data, for a Decoder to read in the same order.
type Encoder struct{ Data []byte }

// Uint writes a number. Decoder.Uint, Below and Len read it.
func (e *Encoder) Uint(v uint64) { e.Data = binary.AppendUvarint(e.Data, v) }

// Int writes an index or a length, which is not negative.
func (e *Encoder) Int(v int) { e.Uint(uint64(v)) }

// Bool writes true or false.
func (e *Encoder) Bool(v bool) {
	if e.Data = append(e.Data, 0); v {
		e.Data[len(e.Data)-1] = 1
	}
}

// Text writes a string.
func (e *Encoder) Text(s string) {
	e.Int(len(s))
	e.Data = append(e.Data, s...)
}

// Float writes a number exactly.
func (e *Encoder) Float(v float64) {
	e.Data = binary.LittleEndian.AppendUint64(e.Data, math.Float64bits(v))
}

// Floats writes numbers, without saying how many.
func (e *Encoder) Floats(values []float64) {
	for _, v := range values {
		e.Float(v)
	}
}

// Float32s writes numbers, without saying how many.
func (e *Encoder) Float32s(values []float32) {
	for _, v := range values {
		e.Data = binary.LittleEndian.AppendUint32(e.Data, math.Float32bits(v))
	}
}

// Sealed returns Data and its CRC-32, for Unseal.
func (e *Encoder) Sealed() []byte {
	return binary.LittleEndian.AppendUint32(e.Data, crc32.ChecksumIEEE(e.Data))
}

// ErrDamaged is the error of a Decoder whose data is not what was encoded.
var ErrDamaged = errors.New("its data is damaged")

// A Decoder reads what an Encoder wrote. After a fault it gives zero values and
// empty lists, and it never allocates much more than the size of its data.
type Decoder struct {
	data   []byte
	failed bool
}

// NewDecoder reads data.
func NewDecoder(data []byte) *Decoder { return &Decoder{data: data} }

// Unseal reads what Sealed returned. A wrong checksum is a fault.
func Unseal(sealed []byte) *Decoder {
	end := max(0, len(sealed)-crc32.Size)
	d := NewDecoder(sealed[:end])
	d.Require(end > 0 && binary.LittleEndian.Uint32(sealed[end:]) == crc32.ChecksumIEEE(d.data))
	return d
}

// Require is a fault unless ok. It reports whether all is well so far.
func (d *Decoder) Require(ok bool) bool {
	if !ok {
		d.data, d.failed = nil, true
	}
	return !d.failed
}

// Err returns ErrDamaged after a fault.
func (d *Decoder) Err() error {
	if d.failed {
		return ErrDamaged
	}
	return nil
}

// End is Err, and also a fault if data is left.
func (d *Decoder) End() error {
	d.Require(len(d.data) == 0)
	return d.Err()
}

func (d *Decoder) take(n, size int) (taken []byte) {
	if d.Require(n >= 0 && n <= len(d.data)/size) {
		taken, d.data = d.data[:n*size], d.data[n*size:]
	}
	return taken
}

// Uint reads a number.
func (d *Decoder) Uint() uint64 {
	v, n := binary.Uvarint(d.data)
	if !d.Require(n > 0) {
		return 0
	}
	d.data = d.data[n:]
	return v
}

// Below reads a number that must be below limit.
func (d *Decoder) Below(limit int) int {
	if v := d.Uint(); d.Require(limit > 0 && v < uint64(limit)) {
		return int(v)
	}
	return 0
}

// Len reads the length of a list whose items follow, and take a byte or more each.
func (d *Decoder) Len() int { return d.Below(len(d.data)) }

// Bool reads true or false.
func (d *Decoder) Bool() bool { return d.Below(2) == 1 }

// Text reads a string.
func (d *Decoder) Text() string { return string(d.take(d.Len(), 1)) }

// Float reads a number, which must not be NaN.
func (d *Decoder) Float() float64 {
	if b := d.take(1, 8); b != nil {
		if v := math.Float64frombits(binary.LittleEndian.Uint64(b)); d.Require(!math.IsNaN(v)) {
			return v
		}
	}
	return 0
}

// Floats reads n numbers.
func (d *Decoder) Floats(n int) []float64 {
	if !d.Require(n >= 0 && n <= len(d.data)/8) {
		return nil
	}
	values := make([]float64, n)
	for i := range values {
		values[i] = d.Float()
	}
	return values
}

// Float32s reads n numbers, which must not be NaN.
func (d *Decoder) Float32s(n int) []float32 {
	b := d.take(n, 4)
	values := make([]float32, len(b)/4)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:]))
		d.Require(!math.IsNaN(float64(values[i])))
	}
	return values
}
