package disk

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Errors that callers can tell apart with errors.Is.
var (
	// ErrNoStore is returned for a path where nothing has been committed.
	ErrNoStore = errors.New("no such store")
	// ErrNotStore is returned for a file, or a folder that holds something else.
	ErrNotStore = errors.New("not a gramdb store")
	// ErrNewerFormat is returned for a store or backup from a later release.
	ErrNewerFormat = errors.New("written by a newer gramdb")
	// ErrCorrupt is returned when a file is missing, cut short or altered.
	ErrCorrupt = errors.New("damaged data")
	// ErrNoSpace is returned when the disk or the file-size limit is too small.
	ErrNoSpace = errors.New("not enough room")
	// ErrNotEmpty is returned by Restore for a store that holds data.
	ErrNotEmpty = errors.New("the store is not empty")
	// ErrUnsynced is the one error from a commit after which the change is visible.
	ErrUnsynced = errors.New("the change was made but may not survive a power cut")
	// ErrClosed is returned by a Store, View or Tx that has ended.
	ErrClosed = errors.New("already closed")
)

func corrupt(path, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s; restore the store from a backup, or build it again",
		path, ErrCorrupt, fmt.Sprintf(format, args...))
}

func newerFormat(path string, version uint32) error {
	return fmt.Errorf("%s: %w: it has format %d and this release reads format %d; upgrade gramdb",
		path, ErrNewerFormat, version, formatVersion)
}

// shielded calls f and turns a panic into an error. That includes the memory
// fault that a mapped file raises when it is cut short or its disk fills.
func shielded(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errors.New("a mapped file was cut short, or its disk is full or failing")
		default:
			err = fmt.Errorf("%v", cause)
		}
	}()
	return f()
}
