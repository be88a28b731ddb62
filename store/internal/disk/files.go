package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A file is one of a segment's files, as it was when written.
//
// The guarded range is what Badger reads while it opens, partly in goroutines
// where a panic cannot be recovered, so it is verified first. It is all of a
// small file, the end of a table (its index and last block) and the header of a
// value log. The rest is checksummed as it is read, block by block and page by
// page, so that opening does not cost the size of the store.
type file struct {
	name     string
	size     int64
	from, to int64
	crc      uint32
}

const logHeaderSize = 20

// sealFile syncs a finished file and describes it. Tables keep their index and
// last block within tableTail bytes of their end.
func sealFile(path string, tableTail int64) (file, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return file{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return file{}, err
	}
	sealed := file{name: info.Name(), size: info.Size(), to: info.Size()}
	switch filepath.Ext(path) {
	case ".vlog":
		sealed.to = logHeaderSize
	case ".sst":
		sealed.from = max(0, sealed.size-tableTail)
	}
	if sealed.crc, err = sealed.sum(f); err != nil {
		return file{}, err
	}
	return sealed, f.Sync()
}

func (f file) sum(r io.ReaderAt) (crc uint32, err error) {
	buf := make([]byte, max(0, min(f.to-f.from, 32<<10)))
	for at := f.from; at < f.to && err == nil; at += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), f.to-at)]
		_, err = r.ReadAt(buf, at)
		crc = checksum(crc, buf)
	}
	return crc, err
}

// verify compares the file's size and guarded range with what was written.
func (f file) verify(dir string) error {
	path := filepath.Join(dir, f.name)
	r, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return corrupt(path, "the file is missing")
	} else if err != nil {
		return err
	}
	defer r.Close()
	info, err := r.Stat()
	if err != nil {
		return err
	}
	if info.Size() != f.size {
		return corrupt(path, "it has %d bytes instead of %d", info.Size(), f.size)
	}
	crc, err := f.sum(r)
	if err == nil && crc != f.crc {
		return corrupt(path, "its checksum does not match")
	}
	return err
}

// syncFile makes a file's contents durable.
func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
