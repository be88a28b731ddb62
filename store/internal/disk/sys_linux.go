package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile creates a file that is never listed in dir.
func namelessFile(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
}
