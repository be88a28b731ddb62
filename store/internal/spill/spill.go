// Package spill holds blocks of bytes for the length of one update: in memory
// up to a limit, and past it in a scratch file.
package spill

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

// A Space holds blocks. Any goroutine may use it.
type Space struct {
	create func() (*os.File, error)

	mu     sync.Mutex
	room   int64
	blocks [][]byte // the block at ^i
	file   *os.File
	size   int64
}

// New returns a Space that calls create once it needs more than memory bytes.
func New(memory int64, create func() (*os.File, error)) *Space {
	return &Space{create: create, room: memory}
}

// Append stores a copy of block and says where.
func (s *Space) Append(block []byte) (at int64, err error) {
	s.mu.Lock()
	if s.room >= int64(len(block)) {
		defer s.mu.Unlock()
		s.room -= int64(len(block))
		s.blocks = append(s.blocks, slices.Clone(block))
		return ^int64(len(s.blocks) - 1), nil
	}
	if s.file == nil {
		s.file, err = s.create()
	}
	at, file := s.size, s.file
	s.size += int64(len(block))
	s.mu.Unlock()
	if err != nil {
		return 0, err
	}
	if _, err := file.WriteAt(block, at); err != nil {
		return 0, fmt.Errorf("cannot write scratch data: %w; free some disk space, raise the file-size limit or allow more memory", err)
	}
	return at, nil
}

// ReadAt fills block with what was stored at that place.
func (s *Space) ReadAt(block []byte, at int64) error {
	s.mu.Lock()
	blocks, file := s.blocks, s.file
	s.mu.Unlock()
	if at < 0 {
		copy(block, blocks[^at])
	} else if _, err := file.ReadAt(block, at); err != nil {
		return fmt.Errorf("cannot read scratch data back: %w", err)
	}
	return nil
}

// Close drops the blocks. It may be called again.
func (s *Space) Close() {
	if s.file != nil {
		s.file.Close() // nothing of value can be lost
	}
	s.blocks, s.file = nil, nil
}
