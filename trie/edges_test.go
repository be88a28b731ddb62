//go:build unix

package trie

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/gramdb/gramdb/trie/paged"
	"golang.org/x/sys/unix"
)

// fencedPages hands out each page where the next byte cannot be read.
type fencedPages struct {
	paged.Reader
	t      *testing.T
	copies sync.Map
}

func (f *fencedPages) Page(id uint64) ([]byte, error) {
	if page, ok := f.copies.Load(id); ok {
		return page.([]byte), nil
	}
	page, err := f.Reader.Page(id)
	if err != nil {
		return nil, err
	}
	unit := os.Getpagesize()
	fence := (len(page) + unit - 1) / unit * unit
	memory, err := unix.Mmap(-1, 0, fence+unit, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	f.t.Cleanup(func() { unix.Munmap(memory) })
	fenced := append(memory[fence-len(page):][:0:len(page)], page...)
	f.copies.Store(id, fenced)
	return fenced, unix.Mprotect(memory[fence:], unix.PROT_NONE)
}

// Look-ups do not check their bounds, so this is what shows the padding is enough.
func TestLookUpsStayWithinTheirPages(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			tr := newTrial(t, seed)
			b := tr.batch()
			tr.must(tr.merge(b, 1))
			tr.verifyWalks(&fencedPages{Reader: tr.pages, t: t}, append(b.text, tr.text(20)...))
		})
	}
}
