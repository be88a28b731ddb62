package disk

import (
	"crypto/rand"
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/windows"
)

// maxLogSize is modest because a new log takes twice this on disk at once.
const maxLogSize = 32 << 20

// openCopies is set because Badger has no read-only mode here, and its
// read-write mode changes files. Each segment is opened in a temporary copy.
var openCopies = true

// pin has nothing to guard, since Badger never opens the store's own folders.
func pin(string, bool) (unpin func() error, err error) {
	return func() error { return nil }, nil
}

// removeAndUnlock unlocks first: a file that anyone has open cannot be deleted.
func removeAndUnlock(lock *flock.Flock) {
	lock.Unlock()
	os.Remove(lock.Path())
}

// syncDir does nothing, as Windows cannot sync a folder.
func syncDir(string) error { return nil }

// retryShared repeats f while a reader and a rename of the manifest collide.
func retryShared(f func() error) error {
	for tries := 0; ; tries++ {
		err := f()
		if tries == 200 || !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func freeSpace(dir string) (int64, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return int64(free), err
}

func fileSizeLimit() int64 { return math.MaxInt64 }

func anonymousFile(dir string) (*os.File, error) {
	path := filepath.Join(dir, spillPrefix+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
