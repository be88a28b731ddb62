package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// forge changes a bit in one record of a backup, and makes the checksums right again.
func forge(rng *rand.Rand, backup []byte) []byte {
	backup = bytes.Clone(backup)
	var records [][]byte
	for rest := backup[len("GRAMBAK\n"):]; len(rest) > 0; {
		size := 16 + binary.LittleEndian.Uint32(rest[8:])
		records, rest = append(records, rest[:size]), rest[size:]
	}
	data := records[rng.IntN(len(records)-1)][16:]
	data[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
	crc, table := uint32(0), crc32.MakeTable(crc32.Castagnoli)
	for _, r := range records {
		crc = crc32.Update(crc32.Update(crc, table, r[:12]), table, r[16:])
		binary.LittleEndian.PutUint32(r[12:], crc)
	}
	return backup
}

func TestRestoreRefusesMalformedPages(t *testing.T) {
	rng, db := rand.New(rand.NewPCG(1, 1)), newStore(t)
	db.Shrink(128, store.MinMemory)
	must(db.Add(t.Context(), store.Update{}, text.String(randomText(rng, 25, 300))))
	var backup bytes.Buffer
	ok(snapshot(t, db).Backup(t.Context(), &backup))
	refused := 0
	for range 200 {
		restored := newStore(t)
		err := restored.Restore(t.Context(), bytes.NewReader(forge(rng, backup.Bytes())))
		if err != nil {
			if refused++; !errors.Is(err, store.ErrCorrupt) || bytes.Contains([]byte(err.Error()), []byte("checksum")) {
				t.Fatal(err)
			}
		} else if c, err := snapshot(t, restored).Corpus(""); err == nil {
			dump(c)
		}
	}
	if refused < 150 {
		t.Fatalf("only %d were refused", refused)
	}
}
