// Package bulk allocates the large arrays that sorting and batch scoring read at
// random. Where it can, it asks for huge pages, without which page faults and
// address translation take much of their time.
package bulk

import "unsafe"

const smallest = 4 << 20

// Make is make([]T, length, capacity), for a T without pointers.
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	if size := capacity * int(unsafe.Sizeof(s[0])); size >= smallest {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), size))
	}
	return s
}

// Resize returns a slice of n elements, in s's memory if that has room. Their
// values are arbitrary.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return Make[T](n, n+n/8)
}
