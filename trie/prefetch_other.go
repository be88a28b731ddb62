//go:build !amd64 && !arm64

package trie

func prefetch(*probes, []uint8, uint) {}
