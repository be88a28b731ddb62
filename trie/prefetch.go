//go:build amd64 || arm64

package trie

// prefetch asks for the cache line at each of some lanes' places, and for the one
// that is so far beyond it. It does not wait for them.
//
//go:noescape
func prefetch(places *probes, lanes []uint8, beyond uint)
