package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
)

// shrink lowers this program's peak memory to what it needs now, because Linux
// starts a child's peak from its parent's.
func shrink() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // peakMemory sees a failure
}

func peakMemory(p *os.ProcessState) (peak int64, atMost bool) {
	peak = int64(p.SysUsage().(*syscall.Rusage).Maxrss) << 10
	return peak, peak <= status("self", "VmHWM:")
}

// status returns a size that /proc has for a process, or 0 once that has ended.
func status(process, label string) int64 {
	lines, _ := os.ReadFile("/proc/" + process + "/status")
	kib, _ := numberAfter(string(lines), label)
	return int64(kib) << 10
}

// holdings returns a process's anonymous memory, and the disk taken by its
// scratch files, which are open but have no name.
func holdings(pid int) (anonymous, scratch int64) {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, fd := range open {
		if info, err := os.Stat(fd); err == nil && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink == 0 {
			scratch += allocated(info)
		}
	}
	return status(fmt.Sprint(pid), "RssAnon:"), scratch
}

func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }

// settle waits until everything written is on disk.
func settle() { syscall.Sync() }

// ownCPU returns the seconds of processor time that this program has used.
func ownCPU() float64 {
	var use syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &use) // fails only for bad arguments
	return float64(use.Utime.Nano()+use.Stime.Nano()) / 1e9
}
