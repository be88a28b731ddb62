package server

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// A running server has a record: a file with its URL, which it keeps locked. The
// lock dies with the process, so a record that is not locked counts for nothing.
const recordPrefix = "GRAMDB.server-"

// recordFolders are the store's own and, for a store that cannot be written to,
// one among the user's caches.
func recordFolders(dir string) []string {
	cache, err := os.UserCacheDir()
	absolute, absErr := filepath.Abs(dir)
	resolved, linkErr := filepath.EvalSymlinks(absolute)
	if errors.Join(err, absErr, linkErr) != nil {
		return []string{dir}
	}
	return []string{dir, filepath.Join(cache, "gramdb", fmt.Sprintf("%.16x", sha256.Sum256([]byte(resolved))))}
}

// Announce lets [Running] find a server until it withdraws or dies.
func Announce(dir, url string) (withdraw func() error, err error) {
	eachRecord(dir, func(path, _ string, alive bool) {
		if !alive {
			os.Remove(path) // if it stays, it is still ignored
		}
	})
	for _, folder := range recordFolders(dir) {
		if withdraw, err = announceIn(folder, url); err == nil {
			break
		}
	}
	return withdraw, err
}

func announceIn(folder, url string) (withdraw func() error, _ error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, recordPrefix+rand.Text()[:8])
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		os.Remove(path)
		return nil, err
	}
	withdraw = func() error {
		defer os.Remove(path)
		return lock.Unlock()
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_, err = file.WriteAt([]byte(url+"\n"), lockedBytes)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return nil, errors.Join(err, withdraw())
	}
	return withdraw, nil
}

// lockedBytes are at the start of a record, where Windows lets nobody else read or write.
const lockedBytes = 1

// Running returns the URLs of the servers of a store.
func Running(dir string) (urls []string) {
	eachRecord(dir, func(_, url string, alive bool) {
		if alive {
			urls = append(urls, url)
		}
	})
	return urls
}

// eachRecord passes over those that are unreadable or still being written.
func eachRecord(dir string, visit func(path, url string, alive bool)) {
	for _, folder := range recordFolders(dir) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), recordPrefix) || !entry.Type().IsRegular() {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			if address, ok := readRecord(path); ok {
				lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
				free, err := lock.TryRLock()
				if lock.Unlock(); err == nil {
					visit(path, address, !free)
				}
			}
		}
	}
}

func readRecord(path string) (address string, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, lockedBytes, 256))
	address, ok = strings.CutSuffix(string(content), "\n")
	_, err = url.Parse(address) // which refuses control characters
	return address, ok && err == nil
}
