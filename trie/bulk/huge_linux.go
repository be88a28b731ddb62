package bulk

import "golang.org/x/sys/unix"

// The runtime aligns large allocations to pages. A refusal only costs speed.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
