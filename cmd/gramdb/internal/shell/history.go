package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/peterh/liner"
)

// A history is the file of past statements, a line each. Shells append to it as
// they go, so several can share it and a killed one loses nothing.
type history struct {
	path   string // empty once it has failed
	notice func(string)
}

func openHistory(notice func(string)) *history {
	h := &history{notice: notice}
	dir, err := stateDir()
	h.path = filepath.Join(dir, "gramdb", "history")
	h.giveUp(err)
	return h
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if runtime.GOOS == "windows" {
		return os.UserCacheDir() // %LocalAppData%
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// giveUp lets the shell go on without the file after an error.
func (h *history) giveUp(err error) {
	if err != nil {
		h.path = ""
		h.notice(fmt.Sprint("the history will not be saved: ", err))
	}
}

// load returns the newest entries, oldest first, and trims a file that has many more.
func (h *history) load() []string {
	if h.path == "" {
		return nil
	}
	data, err := os.ReadFile(h.path)
	if !errors.Is(err, fs.ErrNotExist) {
		h.giveUp(err)
	}
	all := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	entries := all[max(0, len(all)-liner.HistoryLimit):]
	if len(all) > 2*liner.HistoryLimit {
		h.giveUp(h.write(os.O_TRUNC, strings.Join(entries, "\n")))
	}
	return entries
}

func (h *history) save(entry string) {
	if h.path != "" {
		h.giveUp(h.write(os.O_APPEND, entry))
	}
}

func (h *history) write(mode int, lines string) error {
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	// An older file may be more open. A link to /dev/null turns the history off.
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
		err = file.Chmod(0o600)
	}
	if err == nil {
		_, err = file.WriteString(lines + "\n")
	}
	return errors.Join(err, file.Close())
}
