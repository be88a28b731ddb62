package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A command is one program to run in the bench's folder.
type command struct {
	args          []string
	stdin, stdout string // files; by default the null device
	watch         bool   // sample its anonymous memory and scratch files
}

// to sends the output to a file.
func (c command) to(file string) command {
	c.stdout = file
	return c
}

func (b *bench) job(c command) job { return func() (sample, error) { return b.run(c) } }

func (b *bench) run(c command) (s sample, _ error) {
	cmd := exec.CommandContext(b.ctx, c.args[0], c.args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = b.dir, &stderr
	if c.stdin != "" {
		f, err := os.Open(b.path(c.stdin))
		if err != nil {
			return s, err
		}
		defer f.Close()
		cmd.Stdin = f
	}
	if c.stdout != "" {
		f, err := os.Create(b.path(c.stdout))
		if err != nil {
			return s, err
		}
		defer f.Close()
		cmd.Stdout = f
	}
	shrink()
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return s, err
	}
	stop := func() (int64, int64) { return 0, 0 }
	if c.watch {
		stop = watch(cmd.Process.Pid)
	}
	err := cmd.Wait()
	s.wall = time.Since(start).Seconds()
	s.anonymous, s.scratch = stop()
	if err != nil {
		last := stderr.Bytes()[max(0, stderr.Len()-600):]
		return s, fmt.Errorf("%s: %w\n%s", strings.Join(c.args, " "), err, bytes.TrimSpace(last))
	}
	s.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	s.peak, s.atMost = peakMemory(cmd.ProcessState)
	return s, nil
}

// output runs a command that prints little, and returns what it printed.
func (b *bench) output(c command) (string, sample, error) {
	c.stdout = "output.txt"
	s, err := b.run(c)
	if err != nil {
		return "", s, err
	}
	out, err := os.ReadFile(b.path(c.stdout))
	return string(out), s, err
}

// watch samples a process until stop is called, which returns the peaks.
func watch(pid int) (stop func() (anonymous, scratch int64)) {
	var anonymous, scratch int64
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-tick:
				a, s := holdings(pid)
				anonymous, scratch = max(anonymous, a), max(scratch, s)
			case done <- struct{}{}:
				return
			}
		}
	}()
	return func() (int64, int64) {
		<-done
		return anonymous, scratch
	}
}

// diskUse returns the bytes allocated to a file, or to a folder and all in it.
func (b *bench) diskUse(name string) (total int64, _ error) {
	err := filepath.WalkDir(b.path(name), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += allocated(info)
		}
		return err
	})
	return total, err
}
