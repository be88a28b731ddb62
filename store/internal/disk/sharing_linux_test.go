package disk_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gramdb/gramdb/store/internal/disk"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writePage commits a page, and replaces every segment that was there.
func writePage(t *testing.T, dir string) {
	s, err := disk.Open(dir, disk.Options{Create: true})
	check(t, err)
	defer s.Close()
	tx, err := s.Begin(t.Context())
	check(t, err)
	_, err = tx.Put([]byte("page"))
	check(t, err)
	check(t, tx.Step(t.Context(), []byte("root")))
	check(t, tx.Commit(t.Context()))
	check(t, s.Compact(t.Context()))
}

func TestAnIdleReaderLetsGoOfDeletedSegments(t *testing.T) {
	dir := t.TempDir()
	mapsDeleted := func() bool {
		maps, err := os.ReadFile("/proc/self/maps")
		check(t, err)
		for line := range strings.Lines(string(maps)) {
			if strings.Contains(line, dir) && strings.Contains(line, "(deleted)") {
				return true
			}
		}
		return false
	}

	writePage(t, dir)
	idle, err := disk.Open(dir, disk.Options{})
	check(t, err)
	defer idle.Close()
	v, err := idle.View()
	check(t, err)
	if writePage(t, dir); !mapsDeleted() {
		t.Fatal("an open view should keep its segment")
	}
	v.Close()
	for deadline := time.Now().Add(time.Minute); mapsDeleted(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the deleted segment is still mapped")
		}
	}
}

func TestFilesAreAsReadableAsTheirFolder(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	dir := t.TempDir()
	writePage(t, dir)
	check(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && path != dir && info.Mode().Perm()&0o044 != 0o044 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}
