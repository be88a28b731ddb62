// Package wholefile writes files that appear only once they are whole and durable.
package wholefile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/sync/errgroup"
)

// ErrBzip2 refuses the one suffix that can be read but not written.
var ErrBzip2 = errors.New("cannot write .bz2 files; name a .gz, .zst or .xz file, or pipe the output to bzip2")

// Write makes a file that is whole and durable, or else leaves path as it was.
func Write(path string, replace bool, write func(io.Writer) error) error {
	if err := checkVacant(path, replace); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	draft, err := os.OpenFile(filepath.Join(dir, ".gramdb-draft-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	err = fill(draft, write)
	if closeErr := draft.Close(); err == nil {
		err = closeErr
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == draft.Name() {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err)
	} else if err != nil {
		return err
	}
	// A link cannot replace a file that appeared meanwhile, but not every disk has links.
	if replace || os.Link(draft.Name(), path) != nil {
		if err := checkVacant(path, replace); err != nil {
			return err
		}
		if err := os.Rename(draft.Name(), path); err != nil {
			return err
		}
	}
	if folder, err := os.Open(dir); err == nil {
		folder.Sync() // where the system allows it
		folder.Close()
	}
	return nil
}

func checkVacant(path string, replace bool) error {
	switch info, err := os.Lstat(path); {
	case err != nil:
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a folder, link or device; name a file, or - for standard output", path)
	case !replace:
		return fmt.Errorf("%s already exists; choose another name, or replace it with --force", path)
	}
	return nil
}

// fill sends a large file to the disk as it grows. Otherwise the disk would idle
// until the final sync, and then take as long again.
func fill(file *os.File, write func(io.Writer) error) error {
	done := make(chan struct{})
	var syncing errgroup.Group
	syncing.Go(func() (err error) {
		for err == nil {
			select {
			case <-done:
				return nil
			case <-time.After(200 * time.Millisecond):
				err = file.Sync()
			}
		}
		return err
	})
	err := write(file)
	close(done)
	if err = cmp.Or(err, syncing.Wait()); err != nil {
		return err
	}
	return file.Sync()
}

// Compressed makes write compress what it writes, if a file's suffix says so.
func Compressed(path string, write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) (err error) {
		var packer io.WriteCloser
		switch strings.ToLower(filepath.Ext(path)) {
		case ".gz":
			packer = gzip.NewWriter(w)
		case ".zst":
			packer, err = zstd.NewWriter(w, zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20))
		case ".xz":
			packer, err = xz.NewWriter(w)
		case ".bz2":
			return ErrBzip2
		default:
			return write(w)
		}
		if err != nil {
			return err
		}
		err = write(packer)
		if closeErr := packer.Close(); err == nil {
			err = closeErr
		}
		return err
	}
}
