package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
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

// cpuTime returns the seconds of processor time that a running process has used.
func cpuTime(pid int) float64 {
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &t) // the clock of clock_getcpuclockid(3); 0 once it has ended
	return float64(t.Nano()) / 1e9
}

// dropPages asks the system to forget a file's pages, which it does for clean ones.
func dropPages(f *os.File) error {
	return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// cachedPages counts a file's pages in the page cache, without touching them.
func cachedPages(f *os.File) (n int, _ error) {
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return 0, err
	}
	mapped, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return 0, err
	}
	defer unix.Munmap(mapped)
	pages := make([]byte, (len(mapped)-1)/os.Getpagesize()+1)
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapped[0])), uintptr(len(mapped)), uintptr(unsafe.Pointer(&pages[0]))); errno != 0 {
		return 0, os.NewSyscallError("mincore", errno)
	}
	for _, page := range pages {
		n += int(page & 1)
	}
	return n, nil
}
