package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The names in a store's folder.
const (
	manifestName = "GRAMDB"
	lockName     = "GRAMDB.lock"
	draftName    = "GRAMDB.next"
	// The first manifest's draft exists from before the first segment until the
	// first commit. It tells a killed first write from a lost manifest.
	firstDraftName = "GRAMDB.first"
	segmentPrefix  = "segment-"
	retiredPrefix  = "retired-"
	spillPrefix    = ".gramdb-spill-"
	// A checkpoint belongs to a training, which may be what creates the store.
	checkpointPrefix = "checkpoint-"
)

// readManifest returns the manifest, or nil for a store still to be created.
func (s *Store) readManifest() (raw []byte, err error) {
	// A listing taken while the first writer finishes can mislead, so look again.
	for range 3 {
		err = retryShared(func() (err error) {
			raw, err = os.ReadFile(s.path(manifestName))
			return err
		})
		if err == nil {
			if bytes.HasPrefix(raw, []byte(manifestMagic)) {
				return raw, nil
			}
			if names, _ := s.list(); slices.Contains(names, lockName) || slices.ContainsFunc(names, isSegment) {
				return nil, corrupt(s.path(manifestName), "it does not start as a manifest does")
			}
			return nil, fmt.Errorf("%s: %w: its %s is some other kind of file", s.dir, ErrNotStore, manifestName)
		}
		if err = s.explainNoManifest(err); err == nil {
			break
		}
	}
	return nil, err
}

// explainNoManifest says why the manifest could not be read, or returns nil if
// a store may be created here.
func (s *Store) explainNoManifest(cause error) error {
	info, err := os.Stat(s.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if !s.opts.Create {
			return fmt.Errorf("%s: %w; check the path, or add text to create it", s.dir, ErrNoStore)
		}
		if _, err := os.Stat(filepath.Dir(s.dir)); err != nil {
			return fmt.Errorf("%s: %w, and no folder %s to create it in", s.dir, ErrNoStore, filepath.Dir(s.dir))
		}
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s: %w: it is a file, and a store is a folder", s.dir, ErrNotStore)
	}
	if info, err := os.Stat(s.path(manifestName)); err == nil && info.IsDir() {
		// As on a disk that ignores case, in the parent of a store named gramdb.
		return fmt.Errorf("%s: %w: its %s is a folder", s.dir, ErrNotStore, manifestName)
	}
	if !errors.Is(cause, fs.ErrNotExist) {
		return cause
	}
	names, err := s.list()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(names, isSegment) && !slices.Contains(names, firstDraftName) {
		return corrupt(s.path(manifestName), "the file is missing")
	}
	for _, name := range names {
		if !isSweepable(name) && !isCheckpoint(name) && !slices.Contains([]string{lockName, firstDraftName, ".DS_Store", "lost+found"}, name) {
			return fmt.Errorf("%s: %w: the folder holds %q and no %s file; name a store, or a new or empty folder",
				s.dir, ErrNotStore, name, manifestName)
		}
	}
	if !s.opts.Create {
		return fmt.Errorf("%s: %w: the folder is empty; add text to create one", s.dir, ErrNoStore)
	}
	return nil
}

func (s *Store) list() ([]string, error) {
	dir, err := os.Open(s.dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// hasRandomName reports whether name is prefix and 16 hexadecimal digits.
func hasRandomName(name, prefix string) bool {
	digits, found := strings.CutPrefix(name, prefix)
	return found && len(digits) == 16 && strings.Trim(digits, "0123456789abcdef") == ""
}

func isSegment(name string) bool { return hasRandomName(name, segmentPrefix) }

func isCheckpoint(name string) bool {
	return hasRandomName(strings.TrimSuffix(name, ".next"), checkpointPrefix)
}

// Checkpoint returns the path of the checkpoint with a number.
func (s *Store) Checkpoint(number uint64) string {
	return s.path(fmt.Sprintf("%s%016x", checkpointPrefix, number))
}

func isSweepable(name string) bool {
	return isSegment(name) || hasRandomName(name, retiredPrefix) ||
		name == draftName || strings.HasPrefix(name, spillPrefix)
}

// sweep deletes what writers left that none of the manifests names, and reports
// whether all of it went. The caller holds the write lock, and knows the
// manifest on disk to be durable unless unsure is set.
func (s *Store) sweep(unsure bool, keep ...*manifest) bool {
	names, err := s.list()
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isSweepable(name) || slices.ContainsFunc(keep, func(m *manifest) bool { return m.indexOf(name) >= 0 })
	})
	if len(names) > 0 && unsure && s.syncFolder() != nil {
		return false
	}
	for _, name := range names {
		err = errors.Join(err, s.do("sweep", func() error { return s.discard(name) }))
	}
	return err == nil
}

// discard renames a segment before deleting it, so that no reader sees half of
// one. Readers that have it open keep their mappings.
func (s *Store) discard(name string) error {
	path := s.path(name)
	if isSegment(name) {
		unpin, err := pin(path, true)
		for tries := 0; errors.Is(err, errPinned) && tries < 100; tries++ {
			time.Sleep(time.Millisecond)
			unpin, err = pin(path, true)
		}
		if err != nil {
			return err
		}
		retired := s.path(retiredPrefix + strings.TrimPrefix(name, segmentPrefix))
		err = os.Rename(path, retired)
		unpin()
		if err != nil {
			return err
		}
		path = retired
	}
	return os.RemoveAll(path)
}

var errPinned = errors.New("another process is opening or retiring the segment")

func (s *Store) syncFolder() error {
	return s.do("sync folder", func() error { return syncDir(s.dir) })
}

// markUnborn durably creates the first manifest's draft, and the folder itself.
func (s *Store) markUnborn() error {
	return s.do("create store", func() error {
		if err := os.WriteFile(s.path(firstDraftName), nil, 0o666); err != nil {
			return err
		}
		if err := syncDir(filepath.Dir(s.dir)); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		return syncDir(s.dir)
	})
}

// publish replaces the manifest. The rename is the commit point; it is durable
// once the folder has been synced again.
func (s *Store) publish(raw []byte, first bool) error {
	draft := s.path(draftName)
	if first {
		draft = s.path(firstDraftName)
	}
	if err := s.do("write manifest", func() error { return os.WriteFile(draft, raw, 0o666) }); err != nil {
		return err
	}
	if err := s.do("sync manifest", func() error { return syncFile(draft) }); err != nil {
		return err
	}
	if err := s.syncFolder(); err != nil { // the new segments' names
		return err
	}
	return s.do("rename manifest", func() error {
		err := retryShared(func() error { return os.Rename(draft, s.path(manifestName)) })
		if err != nil {
			// Over a network a rename can succeed and still report an error.
			if now, _ := s.readManifest(); bytes.Equal(now, raw) {
				return nil
			}
		}
		return err
	})
}
