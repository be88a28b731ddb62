package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
)

// gcPercent lets the heap reach five times its live data, up to --memory. Bulk
// work holds a few large buffers, and so hardly ever collects; small work, however
// long it runs, stays near the runtime's floor of 16 MB.
const gcPercent = 400

// start applies the global flags to the process.
func (a *app) start(cmd *cobra.Command) error {
	// Cobra would check this later, when a failure no longer counts as usage.
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if cmd.Flags().Changed("threads") {
		if a.threads < 1 {
			return usagef("--threads must be 1 or more, not %d", a.threads)
		}
		runtime.GOMAXPROCS(min(a.threads, runtime.GOMAXPROCS(0)))
	}
	a.started = true
	debug.SetMemoryLimit(min(int64(a.memory), debug.SetMemoryLimit(-1)))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if a.cpuProfile == "" {
		return nil
	}
	profile, err := os.Create(a.cpuProfile)
	if err != nil {
		return err
	}
	a.cleanup = append(a.cleanup, func() error {
		pprof.StopCPUProfile()
		return profile.Close()
	})
	return pprof.StartCPUProfile(profile)
}

func (a *app) options() store.Options {
	return store.Options{Memory: int64(a.memory), Threads: a.threads, Notice: a.status.notice, Progress: a.status.progress}
}

// open opens a store until the command ends. With create, the store need not
// exist, and comes to be at the first commit.
func (a *app) open(path string, create bool) (*store.DB, error) {
	if err := checkNotAddress(path); err != nil {
		return nil, err
	}
	opts := a.options()
	opts.Create = create
	db, err := store.Open(path, opts)
	// A commit is on disk before it returns, and a store that is only open holds
	// nothing that exit does not free. Closing would wait for Badger to sync files
	// that never changed. Only Windows needs it, to delete its private copies.
	if err == nil && runtime.GOOS == "windows" {
		a.cleanup = append(a.cleanup, db.Close)
	}
	return db, err
}

// snapshot returns the newest state of an existing store, valid until the command ends.
func (a *app) snapshot(path string) (*store.Snapshot, error) {
	db, err := a.open(path, false)
	if err != nil {
		return nil, err
	}
	snapshot, err := db.Snapshot()
	if err == nil {
		a.cleanup = append(a.cleanup, func() error { snapshot.Close(); return nil })
	}
	return snapshot, err
}

// patience is how long a cancelled command has to tidy up. It needs that long only
// when it is stuck in a call that cannot be cancelled, such as a write to a full pipe.
const patience = 3 * time.Second

// stopOnSignal returns a context that Ctrl-C or SIGTERM cancels. A second signal
// ends the process at once, which a store survives as it does any crash.
func stopOnSignal(status *status) context.Context {
	signal.Ignore(syscall.SIGPIPE) // so that the write fails, and the command tidies up
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		select {
		case <-signals:
		case <-time.After(patience):
		}
		status.notice("interrupted")
		os.Exit(exitFailed)
	}()
	return ctx
}
