package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// The states of the system's page cache in which a measurement can begin.
const warm, cold = "warm", "cold"

var caches = []string{warm, cold}

// eachFile opens a file, or each file under a folder.
func eachFile(root string, use func(*os.File) error) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		return use(f)
	})
}

// preload reads a file or a folder into the page cache.
func preload(path string) error {
	return eachFile(path, func(f *os.File) error {
		_, err := io.Copy(io.Discard, f)
		return err
	})
}

// evict takes a file or a folder, and nothing else, out of the page cache. It
// fails if a page stays, as one does that is mapped or on a RAM disk.
func evict(path string) error {
	return eachFile(path, func(f *os.File) error {
		// The system skips pages that it is still reading ahead.
		for pause := time.Millisecond; ; pause *= 2 {
			if err := dropPages(f); err != nil {
				return err
			}
			left, err := cachedPages(f)
			if err != nil || left == 0 {
				return err
			} else if pause > time.Second/2 {
				return fmt.Errorf("%d pages of %s stay in the page cache", left, f.Name())
			}
			time.Sleep(pause)
		}
	})
}

// coldJob runs a command after evicting its model.
func (b *bench) coldJob(c command, model string) job {
	return func() (sample, error) {
		if err := evict(b.path(model)); err != nil {
			return sample{}, err
		}
		return b.run(c)
	}
}
