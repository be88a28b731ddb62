// Package disk keeps immutable pages and one small root in a folder, with
// atomic, durable commits. It is the only package that imports Badger.
//
// A store is a manifest file and a few segments. A segment is a Badger
// directory that covers a range of page ids. It is written once and from then
// on only opened read-only, so Badger never compacts it, collects its garbage
// or has to recover it. A commit writes new segments and renames a new manifest
// into place; whatever the manifest does not name is swept by the next writer.
//
// A [View] is one state of the store, and never changes. The slices that it
// returns point into mapped files: they must not be written to, and are valid
// until the View is closed. A [Tx] is the one writer. docs/durability.md gives
// the layout, the commit protocol and the space bound.
package disk
