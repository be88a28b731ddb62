//go:build unix

package disk

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFileSizeLimit(t *testing.T) {
	// The limit would also hit the files that go test writes, so use a child.
	const inChild = "GRAMDB_TEST_FILE_SIZE_LIMIT"
	if os.Getenv(inChild) == "" {
		t.Setenv(inChild, "1")
		if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	var was unix.Rlimit
	ok(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &was))
	defer unix.Setrlimit(unix.RLIMIT_FSIZE, &was)
	s, rng := newStore(t, 1<<20), seeded(1)

	ok(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: was.Max}))
	_, err := model{}.update(s, rng, 5, 0, 100)
	wantError(t, err, ErrNoSpace, "ulimit -f")
	wantNothingAt(t, s.dir)

	// A workable limit only makes for more files, unless a page outgrows it.
	ok(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: minFileSizeLimit, Max: was.Max}))
	m := must(model{}.update(s, rng, 1000, 0, 16000))
	_, err = m.update(s, rng, 5, 0, 3*minFileSizeLimit)
	wantError(t, err, ErrNoSpace, "ulimit -f")
	wantUsable(t, s, m)
}
