package disk

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/gramdb/gramdb/store/internal/varint"
)

// A backup is the magic and then records. A record is a little-endian header (a
// uint64 id, a uint32 length and a CRC-32C), and that many bytes. The CRC covers
// the id, the length and the bytes, and continues the previous record's, so none
// can be lost or moved.
//
// The first record has the format version as its id, and holds uvarints for the
// generation and next id, and then the root after its length. The live pages
// follow in order of id, and an empty record with id 0 ends the stream.
const (
	backupMagic = "GRAMBAK\n"
	headerSize  = 16
)

// Backup writes the View's live pages and root to w.
func (v *View) Backup(ctx context.Context, w io.Writer) error {
	if err := v.Err(); err != nil {
		return err
	}
	dead, err := v.freedSince(0)
	if err != nil {
		return err
	}
	// A bufio.Writer repeats its first error, so checking the last call suffices.
	out := bufio.NewWriterSize(w, 256<<10)
	crc := uint32(0)
	write := func(id uint64, data []byte) error {
		header := binary.LittleEndian.AppendUint64(out.AvailableBuffer(), id)
		header = binary.LittleEndian.AppendUint32(header, uint32(len(data)))
		crc = checksum(checksum(crc, header), data)
		out.Write(binary.LittleEndian.AppendUint32(header, crc))
		_, err := out.Write(data)
		return err
	}
	out.WriteString(backupMagic)
	write(formatVersion, appendString(appendNumbers(nil, v.generation, v.next), string(v.root)))
	if err := eachLive(ctx, v.parts, dead, write); err != nil {
		return err
	}
	memory, _ := v.liveMemory()
	for _, p := range memory {
		write(p.id, p.data)
	}
	write(0, nil)
	return out.Flush()
}

// Restore fills an empty store from a backup. It commits only if the whole
// backup is intact and verify, if it is not nil, accepts the result.
func (s *Store) Restore(ctx context.Context, r io.Reader, verify func(*View) error) error {
	in := backupReader{r: bufio.NewReaderSize(r, 256<<10)}
	m, err := in.start()
	if err != nil {
		return err
	}
	tx, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if len(tx.st.root) > 0 || tx.st.next > 1 {
		return fmt.Errorf("%s: %w; restore into a new folder", s.dir, ErrNotEmpty)
	}
	if err := in.pages(ctx, m.next, tx.append); err != nil {
		return err
	}
	tx.next = m.next
	if err := tx.Step(ctx, m.root); err != nil {
		return err
	}
	if verify != nil {
		v := tx.View()
		defer v.Close()
		if err := verify(v); err != nil {
			return err
		}
	}
	tx.st.generation = max(tx.st.generation+1, m.generation) - 1 // Commit adds one
	return tx.Commit(ctx)
}

type backupReader struct {
	r    *bufio.Reader
	crc  uint32
	data bytes.Buffer
}

func badBackup(cause string) error {
	return fmt.Errorf("%w: the backup %s; use another copy", ErrCorrupt, cause)
}

// start reads up to the first page.
func (b *backupReader) start() (manifest, error) {
	magic, err := b.r.Peek(len(backupMagic))
	if err != nil && err != io.EOF {
		return manifest{}, err
	}
	if string(magic) != backupMagic {
		return manifest{}, errors.New("not a gramdb backup; give a file written by gramdb backup")
	}
	b.r.Discard(len(magic))
	version, data, err := b.record()
	if err != nil {
		return manifest{}, err
	}
	if version > formatVersion {
		return manifest{}, newerFormat("the backup", uint32(version))
	}
	d := varint.Decoder{Rest: bytes.Clone(data)}
	m := manifest{generation: d.Number(), next: d.Number(), root: d.Bytes()}
	if d.Bad || m.next == 0 || m.next >= 1<<63 {
		return manifest{}, badBackup("has a malformed header")
	}
	return m, nil
}

// pages visits the rest of the backup, whose ids are below next.
func (b *backupReader) pages(ctx context.Context, next uint64, visit func(id uint64, data []byte) error) error {
	for previous := uint64(0); ctx.Err() == nil; {
		id, data, err := b.record()
		switch {
		case err != nil:
			return err
		case id == 0:
			if _, err = b.r.ReadByte(); err == nil {
				return badBackup("has other data after its end")
			} else if err != io.EOF {
				return err
			}
			return nil
		case id <= previous || id >= next:
			return badBackup("has pages out of order")
		}
		if err := visit(id, data); err != nil {
			return err
		}
		previous = id
	}
	return ctx.Err()
}

// record reads one record, whose bytes are valid until the next.
func (b *backupReader) record() (id uint64, data []byte, err error) {
	var header [headerSize]byte
	if _, err = io.ReadFull(b.r, header[:]); err == nil {
		size := binary.LittleEndian.Uint32(header[8:])
		if size > MaxPageSize {
			return 0, nil, badBackup("has a page of impossible size")
		}
		b.data.Reset()
		_, err = io.CopyN(&b.data, b.r, int64(size))
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return 0, nil, badBackup("is cut short")
	} else if err != nil {
		return 0, nil, err
	}
	b.crc = checksum(checksum(b.crc, header[:12]), b.data.Bytes())
	if b.crc != binary.LittleEndian.Uint32(header[12:]) {
		return 0, nil, badBackup("fails its checksum")
	}
	return binary.LittleEndian.Uint64(header[:]), b.data.Bytes(), nil
}
