package disk

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseScattered turns off, or back on, the reading around each fault in a mapping.
func adviseScattered(mapped []byte, scattered bool) {
	if scattered {
		advise(mapped, unix.MADV_RANDOM)
	} else {
		advise(mapped, unix.MADV_NORMAL)
	}
}

// adviseSoon starts one read for all of a few pages.
func adviseSoon(mapped []byte) { advise(mapped, unix.MADV_WILLNEED) }

// advise gives a hint, whose failure does not matter.
func advise(mapped []byte, advice int) {
	start := unsafe.Pointer(unsafe.SliceData(mapped))
	slack := int(uintptr(start)) & (os.Getpagesize() - 1)
	_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Add(start, -slack)), slack+len(mapped)), advice)
}
