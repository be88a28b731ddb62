//go:build !linux

package main

import (
	"io/fs"
	"os"
)

// Only Linux has these measures. A report leaves out what is zero.

func shrink()                                   {}
func settle()                                   {}
func ownCPU() float64                           { return 0 }
func peakMemory(*os.ProcessState) (int64, bool) { return 0, false }
func holdings(int) (anonymous, scratch int64)   { return 0, 0 }
func allocated(info fs.FileInfo) int64          { return info.Size() }
