// Package backoff is what packages models and arpa share: how an imported model
// is kept in a table, and the form in which a model is read out.
//
// In the table, each n-gram's value is the code of its log10 probability. A
// context's log10 backoff, unless it is 0, is the value of its follower Begin:
// a place in the model's dictionary, or else dictionarySize plus a code.
package backoff

import (
	"encoding/binary"
	"math"
)

// Kind is that of an imported model, as an artefact and in a Spec.
const Kind = "arpa"

// Zero is the logarithm that stands for a probability or a weight of 0.
const Zero = -99

// The sign and exponent of a float32 count down from those of -8 to -4. So what
// lies between -8 and -1/32 takes 26 bits, and up to -2^-29 four varint bytes.
const (
	mantissaBits = 23
	firstRange   = 1<<8 | 129
)

func flip(bits uint32) uint32 {
	return (firstRange-bits>>mantissaBits)<<mantissaBits | bits&(1<<mantissaBits-1)
}

// Code returns a positive number that holds x exactly.
func Code(x float32) int64 { return int64(flip(math.Float32bits(x))) + 1 }

// Value is the reverse of Code.
func Value(code uint64) float32 { return math.Float32frombits(flip(uint32(code - 1))) }

// Power returns the number that has a logarithm.
func Power(log10 float32) float64 {
	if log10 == Zero {
		return 0
	}
	return math.Exp(float64(log10) * math.Ln10)
}

// Places in the dictionary take one varint byte below shortCodes, and else two.
const (
	shortCodes     = 1 << 7
	dictionarySize = 1 << 14
)

// A Header is an imported model's artefact data: a byte that is 1 if n-grams
// above order 1 have <unk>, and then the dictionary as float32s.
type Header []byte

// HasUnknown reports whether the model was trained with <unk> as a word.
func (h Header) HasUnknown() bool { return len(h) > 0 && h[0] == 1 }

// Backoff returns the logarithm for a value of the follower Begin, which may be 0.
func (h Header) Backoff(code uint64) float32 {
	switch {
	case code >= dictionarySize:
		return Value(code - dictionarySize)
	case 5+4*code > uint64(len(h)):
		return 0
	}
	return math.Float32frombits(binary.LittleEndian.Uint32(h[1+4*code:]))
}

// A Dictionary gives short codes to common backoffs as they stream by. A value
// gets two bytes once it recurs and one once it is frequent, while places last.
// Each order has values of its own, and so its own share of the places.
type Dictionary struct {
	header      Header
	short, long int // the last places given
	sightings   [1 << 16]sighting
}

type sighting struct {
	bits        uint32
	times, code uint16
}

const (
	recurring = 4
	frequent  = 512
)

// NewDictionary returns an empty Dictionary.
func NewDictionary() *Dictionary {
	return &Dictionary{header: make(Header, 1+4*shortCodes), long: shortCodes - 1}
}

// Code returns the value to store for the backoff of an n-gram of one order, in
// a model of a higher one.
func (d *Dictionary) Code(x float32, order, top int) int64 {
	bits := math.Float32bits(x)
	s := &d.sightings[bits*0x9E3779B1>>16]
	if s.bits != bits {
		if s.times > 1 { // a common value outlasts the rare ones that collide with it
			s.times--
			return dictionarySize + Code(x)
		}
		*s = sighting{bits: bits}
	}
	s.times = min(s.times+1, frequent)
	switch {
	case s.times == frequent && (s.code == 0 || s.code >= shortCodes) && d.short < (shortCodes-1)*order/(top-1):
		d.short++
		s.code = uint16(d.short)
		binary.LittleEndian.PutUint32(d.header[1+4*d.short:], bits)
	case s.code == 0 && s.times >= recurring && d.long < (dictionarySize-1)*order/(top-1):
		d.long++
		s.code, d.header = uint16(d.long), binary.LittleEndian.AppendUint32(d.header, bits)
	case s.code == 0:
		return dictionarySize + Code(x)
	}
	return int64(s.code)
}

// Header returns the artefact's data.
func (d *Dictionary) Header(hasUnknown bool) Header {
	if hasUnknown {
		d.header[0] = 1
	}
	return d.header
}
