package disk

import (
	"os"
	"strings"
	"testing"
)

// This leans on how Badger slices its mappings, which a new version could change.
func TestReadAheadIsOffUntilManyPagesAreRead(t *testing.T) {
	s := newStore(t, 0)
	tx := must(s.Begin(background))
	for range 2 * pointReads {
		must(tx.Put(make([]byte, 1000)))
	}
	ok(t, tx.Step(background, []byte("root")))
	ok(t, tx.Commit(background))
	v := must(s.View())
	defer v.Close()
	// scattered counts the log's mappings that the kernel flags for random reads, and the others.
	scattered := func() (yes, no int) {
		inLog := false
		for line := range strings.Lines(string(must(os.ReadFile("/proc/self/smaps")))) {
			if strings.Contains(line, v.parts[0].name) && strings.HasSuffix(line, ".vlog\n") {
				inLog = true
			} else if inLog && strings.HasPrefix(line, "VmFlags:") {
				if inLog = false; strings.Contains(line, " rr") {
					yes++
				} else {
					no++
				}
			}
		}
		return yes, no
	}
	must(v.Page(pointReads))
	if yes, no := scattered(); yes == 0 || no > 0 {
		t.Fatalf("after one read, %d mappings are scattered and %d are not", yes, no)
	}
	for id := range uint64(2 * pointReads) {
		must(v.Page(id + 1))
	}
	if yes, no := scattered(); yes > 0 || no == 0 {
		t.Fatalf("after many reads, %d mappings are scattered and %d are not", yes, no)
	}
}
