//go:build !linux

package main

import (
	"errors"
	"io/fs"
	"os"
)

// Only Linux has these measures. A report leaves out what is zero.

func shrink()                                   {}
func settle()                                   {}
func cpuTime(int) float64                       { return 0 }
func peakMemory(*os.ProcessState) (int64, bool) { return 0, false }
func holdings(int) (anonymous, scratch int64)   { return 0, 0 }
func allocated(info fs.FileInfo) int64          { return info.Size() }
func dropPages(*os.File) error                  { return errors.ErrUnsupported }
func cachedPages(*os.File) (int, error)         { return 0, errors.ErrUnsupported }
