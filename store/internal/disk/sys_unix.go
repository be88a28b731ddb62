//go:build unix

package disk

import (
	"errors"
	"math"
	"math/bits"
	"os"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// maxLogSize is large because each file slows opening. Logs are sparse until written.
const maxLogSize = 64 << 20 << (bits.UintSize / 64 * 4)

// openCopies is set where Badger has no read-only mode.
var openCopies = false

// pin keeps a segment from being renamed while Badger opens it, which exits the
// process if the folder vanishes at the wrong moment. Readers share the pin and
// a sweep takes it alone. It never waits.
func pin(path string, alone bool) (unpin func() error, err error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	try := lock.TryRLock
	if alone {
		try = lock.TryLock
	}
	locked, err := try()
	switch {
	case locked:
	case err == nil:
		return nil, errPinned
	case errors.Is(err, os.ErrNotExist):
		return nil, err
	}
	// Any other error is from a file system that cannot lock folders.
	return lock.Unlock, nil
}

func removeAndUnlock(lock *flock.Flock) {
	os.Remove(lock.Path())
	lock.Unlock()
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// retryShared calls f: open files never stand in the way of a rename here.
func retryShared(f func() error) error { return f() }

func freeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	if stat.Blocks == 0 { // the file system does not say
		return math.MaxInt64, nil
	}
	return int64(stat.Bavail) * int64(stat.Bsize), nil
}

func fileSizeLimit() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(uint64(limit.Cur), math.MaxInt64))
}

func anonymousFile(dir string) (*os.File, error) {
	if f, err := namelessFile(dir); err == nil {
		return f, nil
	}
	f, err := os.CreateTemp(dir, spillPrefix)
	if err == nil {
		os.Remove(f.Name()) // or else a sweep does
	}
	return f, err
}
