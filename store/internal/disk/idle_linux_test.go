package disk_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gramdb/gramdb/store/internal/disk"
)

func TestAnIdleReaderLetsGoOfDeletedSegments(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func() {
		s, err := disk.Open(dir, disk.Options{Create: true})
		check(err)
		defer s.Close()
		tx, err := s.Begin(t.Context())
		check(err)
		_, err = tx.Put([]byte("page"))
		check(err)
		check(tx.Step(t.Context(), []byte("root")))
		check(tx.Commit(t.Context()))
		check(s.Compact(t.Context()))
	}
	mapsDeleted := func() bool {
		maps, err := os.ReadFile("/proc/self/maps")
		check(err)
		for line := range strings.Lines(string(maps)) {
			if strings.Contains(line, dir) && strings.Contains(line, "(deleted)") {
				return true
			}
		}
		return false
	}

	write()
	idle, err := disk.Open(dir, disk.Options{})
	check(err)
	defer idle.Close()
	v, err := idle.View()
	check(err)
	if write(); !mapsDeleted() {
		t.Fatal("an open view should keep its segment")
	}
	v.Close()
	for deadline := time.Now().Add(time.Minute); mapsDeleted(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the deleted segment is still mapped")
		}
	}
}
