package store

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gramdb/gramdb/store/internal/budget"
	"github.com/gramdb/gramdb/store/internal/disk"
)

// Errors to tell apart with errors.Is. The messages that wrap them say more.
var (
	// ErrNoStore is returned for a path where nothing has been committed.
	ErrNoStore = disk.ErrNoStore
	// ErrNotStore is returned for a file, or a folder that holds something else.
	ErrNotStore = disk.ErrNotStore
	// ErrNewerFormat is returned for a store or backup from a later release.
	ErrNewerFormat = disk.ErrNewerFormat
	// ErrCorrupt is returned when a file is missing, cut short or altered.
	ErrCorrupt = disk.ErrCorrupt
	// ErrNoSpace is returned when the disk or the file-size limit is too small.
	ErrNoSpace = disk.ErrNoSpace
	// ErrUnsynced is the one error from a commit after which the change is
	// visible, and so must not be made again.
	ErrUnsynced = disk.ErrUnsynced
	// ErrClosed is returned by a DB, Snapshot or Tx that has ended.
	ErrClosed = disk.ErrClosed

	// ErrNoText is returned when a new corpus is given nothing to count.
	ErrNoText = errors.New("no text")
	// ErrNotAdded is returned for a removal of more than the corpus holds.
	ErrNotAdded = errors.New("cannot remove what was not added")
	// ErrMemory is returned when something that cannot spill, such as a
	// vocabulary, does not fit Options.Memory.
	ErrMemory = budget.ErrMemory
)

// A NotFoundError reports a name that the store does not have.
type NotFoundError struct {
	What  string   // "corpus" or "model"
	Name  string   // empty if there is no default
	Known []string // the names that it has
}

func (e *NotFoundError) Error() string {
	known := "the store has none"
	if len(e.Known) > 0 {
		known = "the store has " + strings.Join(e.Known, ", ")
	}
	if e.Name == "" {
		return fmt.Sprintf("name a %s: %s", e.What, known)
	}
	return fmt.Sprintf("no %s named %q; %s", e.What, e.Name, known)
}
