// Package paged keeps sorted tables of any size in immutable pages.
//
// A table is a B+ tree. Its leaves are encoded by the caller; this package owns
// the index above them and the copy-on-write update, which rewrites only the
// pages that a change touches. The top of the index is returned as bytes for
// the caller to embed, so a table of a few leaves needs no index page.
package paged

// A Reader fetches pages. The bytes must not be modified.
type Reader interface {
	Page(id uint64) ([]byte, error)
}

// A Writer also stores and retires pages, from any goroutine. Put copies its
// argument. A freed page stays readable until the update is over.
type Writer interface {
	Reader
	Put(page []byte) (uint64, error)
	Free(id uint64)
}

// A Key orders the rows of a table.
type Key interface{ uint32 | string }

// A Bound is an exclusive upper limit on keys. The zero Bound admits them all.
type Bound[K Key] struct {
	key K
	set bool
}

// below admits the keys less than key.
func below[K Key](key K) Bound[K] { return Bound[K]{key, true} }

// Admits reports whether key is under the bound.
func (b Bound[K]) Admits(key K) bool { return !b.set || key < b.key }
