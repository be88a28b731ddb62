package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A writeLock is the right to change a store. Goroutines queue for it on a
// channel, and processes poll a file lock, which dies with its holder.
type writeLock struct {
	store      *Store
	file       *flock.Flock
	madeFolder bool
}

func (s *Store) lock(ctx context.Context) (*writeLock, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	waiting := sync.OnceFunc(func() { s.notice("waiting for another writer of %s to finish", s.dir) })
	select {
	case s.turn <- struct{}{}:
	default:
		waiting()
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	l := &writeLock{store: s}
	for pause := time.Millisecond; ; pause = min(2*pause, 16*time.Millisecond) {
		err := s.do("lock", l.try)
		if l.file != nil {
			return l, nil
		}
		if err == nil {
			waiting()
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		l.release(true)
		return nil, err
	}
}

// try sets l.file if the lock is free. A first writer that gives up deletes the
// lock file and the folder, so holding a lock on a deleted file counts for nothing.
func (l *writeLock) try() error {
	s := l.store
	if s.opts.Create {
		if err := os.Mkdir(s.dir, 0o777); err == nil {
			l.madeFolder = true
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	file := flock.New(s.path(lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	locked, err := file.TryLock()
	if errors.Is(err, fs.ErrNotExist) && s.opts.Create {
		if _, notLink := os.Readlink(s.dir); notLink != nil {
			return nil // the folder has just been deleted
		}
	}
	if !locked {
		return err
	}
	held, err := file.Stat()
	if err == nil {
		var named fs.FileInfo
		if named, err = os.Stat(file.Path()); err == nil && os.SameFile(held, named) {
			l.file = file
			return nil
		}
	}
	file.Unlock()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// release gives up the lock and, if there is no store, every trace of it.
func (l *writeLock) release(noStore bool) {
	if l.file != nil {
		if noStore {
			removeAndUnlock(l.file)
		} else {
			l.file.Unlock()
		}
	}
	if noStore && l.madeFolder {
		os.Remove(l.store.dir) // fails, rightly, if another writer has moved in
	}
	<-l.store.turn
}
