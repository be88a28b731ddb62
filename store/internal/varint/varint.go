// Package varint reads uvarints and sized strings from bytes that are not trusted.
package varint

import "encoding/binary"

// A Decoder takes values off Rest. Once it has run out, it is Bad and gives zeros.
type Decoder struct {
	Rest []byte
	Bad  bool
}

// Number reads a uvarint.
func (d *Decoder) Number() uint64 {
	value, n := binary.Uvarint(d.Rest)
	if n <= 0 {
		d.Rest, d.Bad = nil, true
		return 0
	}
	d.Rest = d.Rest[n:]
	return value
}

// Size reads a uvarint as a number that is never negative.
func (d *Decoder) Size() int64 { return int64(d.Number() &^ (1 << 63)) }

// Bytes reads a length and that many bytes, which it does not copy. None is nil.
func (d *Decoder) Bytes() (b []byte) {
	if n := d.Number(); n > uint64(len(d.Rest)) {
		d.Rest, d.Bad = nil, true
	} else if n > 0 {
		b, d.Rest = d.Rest[:n:n], d.Rest[n:]
	}
	return b
}
