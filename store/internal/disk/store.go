package disk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Options configure a Store.
type Options struct {
	// Create treats a missing path or an empty folder as an empty store.
	// Nothing is left on disk until a commit succeeds.
	Create bool
	// Memory is the caller's whole budget in bytes, or 0 for no limit.
	// A transaction holds pages in an eighth of it, and at most 32 MiB.
	Memory int64
	// Notice, if set, is told when a writer waits or upkeep is put off.
	Notice func(string)
}

// A Store is a folder of pages, safe for concurrent use by goroutines and processes.
type Store struct {
	dir  string
	opts Options
	turn chan struct{} // holds a token while a Tx is open

	// Tests replace these.
	fault     func(op string) error
	freeSpace func(dir string) (int64, error)

	mu      sync.Mutex
	closed  bool
	raw     []byte // the manifest that current was read from
	current state
	watcher *time.Timer
}

// idleRefresh is how often a Store looks for a newer commit unasked. Without
// that, an idle process would keep segments mapped that writers have deleted,
// and their space would not come back.
const idleRefresh = time.Second

// Open opens the store at dir. It writes nothing.
func Open(dir string, opts Options) (*Store, error) {
	if dir == "" {
		return nil, fmt.Errorf("%w: the path is empty", ErrNoStore)
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: abs, opts: opts, turn: make(chan struct{}, 1), freeSpace: freeSpace}
	s.current.next = 1
	raw, err := s.readManifest()
	if raw != nil {
		_, err = decodeManifest(s.path(manifestName), raw)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher = time.AfterFunc(idleRefresh, s.refresh)
	return s, nil
}

func (s *Store) refresh() {
	s.mu.Lock()
	mapped := len(s.current.parts) > 0
	if !s.closed {
		s.watcher.Reset(idleRefresh)
	}
	s.mu.Unlock()
	if !mapped {
		return
	}
	if v, err := s.View(); err == nil { // the next reader will meet any error itself
		v.Close()
	}
}

// Close releases the Store. Open Views and an open Tx stay valid until they end.
func (s *Store) Close() error {
	s.mu.Lock()
	old := s.current
	s.closed, s.current = true, state{}
	s.watcher.Stop()
	s.mu.Unlock()
	old.release()
	return nil
}

// View returns the newest commit of any process. The caller closes it.
func (s *Store) View() (*View, error) {
	raw, err := s.readManifest()
	var old state
	defer old.release() // unmapping is slow, so not under the lock
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(raw, s.raw) {
		newest, raw, err := s.loadNewest()
		if err != nil {
			return nil, err
		}
		old, s.current, s.raw = s.current, newest, raw
	}
	return s.newView(&s.current), nil
}

// loadNewest reads the manifest and opens its segments. A writer may retire one
// in between, so a failure only counts if the manifest has not changed.
func (s *Store) loadNewest() (state, []byte, error) {
	var tried []byte
	var failure error
	for {
		raw, err := s.readManifest()
		if err != nil || raw == nil {
			return state{manifest: manifest{next: 1}}, nil, err
		}
		if failure != nil && bytes.Equal(raw, tried) {
			return state{}, nil, failure
		}
		st, err := s.load(raw)
		if err == nil {
			return st, raw, nil
		}
		tried, failure = raw, err
	}
}

// load opens a manifest's segments, sharing those that are open already.
func (s *Store) load(raw []byte) (state, error) {
	m, err := decodeManifest(s.path(manifestName), raw)
	if err != nil {
		return state{}, err
	}
	failures := make([]error, len(m.parts))
	var opening sync.WaitGroup
	for i, p := range m.parts {
		if j := s.current.indexOf(p.name); j >= 0 {
			m.parts[i].segment = s.current.parts[j].segment
			m.parts[i].retain()
		} else {
			opening.Go(func() { failures[i] = p.open(s.dir, false) })
		}
	}
	opening.Wait()
	if err := cmp.Or(failures...); err != nil {
		for i, p := range m.parts {
			if failures[i] == nil {
				p.release()
			}
		}
		return state{}, err
	}
	return state{manifest: m}, nil
}

func (m *manifest) indexOf(name string) int {
	return slices.IndexFunc(m.parts, func(p part) bool { return p.name == name })
}

// adopt makes a state that was just committed the current one, to save reopening it.
func (s *Store) adopt(st state, raw []byte) {
	st.retain()
	s.mu.Lock()
	if !s.closed {
		st, s.current, s.raw = s.current, st, raw
	}
	s.mu.Unlock()
	st.release()
}

// Scratch returns a spill file that vanishes when it is closed or the process
// dies. It is on the store's disk if that can be written to.
func (s *Store) Scratch() (*os.File, error) {
	f, err := anonymousFile(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		f, err = anonymousFile(filepath.Dir(s.dir))
	}
	if err != nil {
		f, err = anonymousFile(os.TempDir())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a spill file in %s or the temporary folder: %w", s.dir, err)
	}
	return f, nil
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) notice(format string, args ...any) {
	if s.opts.Notice != nil {
		s.opts.Notice(fmt.Sprintf(format, args...))
	}
}

// do makes one storage call. Every write goes through it, so that tests can
// fail each in turn.
func (s *Store) do(op string, call func() error) (err error) {
	if s.fault != nil {
		err = s.fault(op)
	}
	if err == nil {
		err = shielded(call)
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %s: %w", s.dir, op, err)
	}
	return nil
}

const (
	// spareRoom covers Badger's small files and the manifest.
	spareRoom = 2 << 20
	// minFileSizeLimit is the size at which Badger creates its smallest log.
	minFileSizeLimit = 2 << 20
)

// needSpace fails unless size more bytes fit. Badger writes through mappings,
// where a full disk is a fault and not an error.
func (s *Store) needSpace(size int64) error {
	free, err := s.freeSpace(s.dir)
	if err != nil {
		return fmt.Errorf("cannot tell the free space of %s: %w", s.dir, err)
	}
	if need := size + spareRoom; free < need {
		return fmt.Errorf("cannot write to %s: %w: its disk has %.1f MiB free and at least %.1f MiB is needed; free some space",
			s.dir, ErrNoSpace, float64(free)/(1<<20), float64(need)/(1<<20))
	}
	return nil
}

// needFileSize fails unless the process may write a file of size bytes.
func (s *Store) needFileSize(size int64) error {
	if limit := fileSizeLimit(); limit < size {
		return fmt.Errorf("cannot write to %s: %w: the file-size limit is %d KiB and must be at least %d KiB; raise it with ulimit -f",
			s.dir, ErrNoSpace, limit>>10, size>>10)
	}
	return nil
}
