package disk

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/gramdb/gramdb/store/internal/varint"
)

// The manifest is the magic, a little-endian uint32 format version, a body, and
// a little-endian CRC-32C of all that. Every format keeps this envelope. The
// body is uvarints, and strings that follow their length:
//
//	generation, next id, root, number of segments, and for each:
//	  name, first id, end id, live pages and bytes, dead pages and bytes,
//	  credit, number of files, and for each:
//	    name, size, start and end of the guarded range, its CRC-32C
const (
	manifestMagic = "GRAMDB\r\n"
	formatVersion = 1
)

// A manifest describes one state of a store.
type manifest struct {
	generation uint64 // commits so far
	next       uint64 // the lowest id never handed out
	root       []byte
	parts      []part // in order of id
}

// A part is a segment as one state sees it: later commits free more of it.
type part struct {
	*segment
	live, dead tally
	credit     int64 // see chooseTail
}

// A tally counts pages and the bytes in them.
type tally struct{ pages, bytes int64 }

func (t *tally) add(page []byte)    { t.pages++; t.bytes += int64(len(page)) }
func (t *tally) remove(page []byte) { t.pages--; t.bytes -= int64(len(page)) }

// pageOverhead bounds what a page's key, checksums and index entry take.
const pageOverhead = 80

// footprint estimates the room that the pages take on disk.
func (t tally) footprint() int64 { return t.bytes + t.pages*pageOverhead }

// checksum extends a CRC-32C. The table is built on first use, not at start-up.
func checksum(crc uint32, data []byte) uint32 {
	return crc32.Update(crc, crc32.MakeTable(crc32.Castagnoli), data)
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendString(b []byte, s string) []byte {
	return append(appendNumbers(b, uint64(len(s))), s...)
}

func (m *manifest) encode() []byte {
	b := binary.LittleEndian.AppendUint32([]byte(manifestMagic), formatVersion)
	b = appendString(appendNumbers(b, m.generation, m.next), string(m.root))
	b = appendNumbers(b, uint64(len(m.parts)))
	for _, p := range m.parts {
		b = appendNumbers(appendString(b, p.name), p.first, p.end,
			uint64(p.live.pages), uint64(p.live.bytes), uint64(p.dead.pages), uint64(p.dead.bytes),
			uint64(p.credit), uint64(len(p.files)))
		for _, f := range p.files {
			b = appendNumbers(appendString(b, f.name), uint64(f.size), uint64(f.from), uint64(f.to), uint64(f.crc))
		}
	}
	return binary.LittleEndian.AppendUint32(b, checksum(0, b))
}

// decodeManifest parses the file at path. The segments are not yet open.
func decodeManifest(path string, raw []byte) (manifest, error) {
	const header = len(manifestMagic) + 4
	end := len(raw) - 4
	if end < header || !bytes.HasPrefix(raw, []byte(manifestMagic)) ||
		checksum(0, raw[:end]) != binary.LittleEndian.Uint32(raw[end:]) {
		return manifest{}, corrupt(path, "its checksum does not match")
	}
	if version := binary.LittleEndian.Uint32(raw[len(manifestMagic):]); version > formatVersion {
		return manifest{}, newerFormat(path, version)
	}
	d := varint.Decoder{Rest: raw[header:end]}
	m := manifest{generation: d.Number(), next: d.Number(), root: d.Bytes()}
	for n := d.Number(); n > 0 && !d.Bad; n-- {
		p := part{
			segment: &segment{name: string(d.Bytes()), first: d.Number(), end: d.Number()},
			live:    tally{d.Size(), d.Size()},
			dead:    tally{d.Size(), d.Size()},
			credit:  d.Size(),
		}
		for n := d.Number(); n > 0 && !d.Bad; n-- {
			p.files = append(p.files, file{string(d.Bytes()), d.Size(), d.Size(), d.Size(), uint32(d.Number())})
		}
		m.parts = append(m.parts, p)
	}
	if d.Bad || len(d.Rest) > 0 {
		return manifest{}, corrupt(path, "it cannot be parsed")
	}
	return m, nil
}
