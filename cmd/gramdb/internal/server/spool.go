package server

import (
	"bytes"
	"io"
	"os"

	"github.com/gramdb/gramdb/store"
)

// A spool holds bytes on their way from or to a client: a few in memory, and more
// in a file that has no name.
type spool struct {
	db     *store.DB
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.file == nil && len(s.memory)+len(p) <= smallBuffer {
		s.memory, s.size = append(s.memory, p...), s.size+int64(len(p))
		return len(p), nil
	}
	if s.file == nil {
		if s.file, err = s.db.Scratch(); err != nil {
			return 0, err
		}
		if _, err = s.file.Write(s.memory); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(p)
	s.size += int64(n)
	return n, err
}

// ReadAt lets a section be taken before the spool has moved to its file.
func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if s.file != nil {
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory).ReadAt(p, offset)
}

// from returns what has been written since the spool had a size.
func (s *spool) from(start int64) io.Reader { return io.NewSectionReader(s, start, s.size-start) }

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
