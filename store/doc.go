// Package store is the database: named corpora of exact n-gram counts, kept in
// a folder, which can be added to and taken from at any time. It knows counts,
// not probabilities: package models makes those, package search finds patterns,
// and package query runs the language over all three.
//
// # Changing a store
//
// [Open] a store, and change it with [DB.Add] and [DB.Remove], or with several
// steps in a [Tx]. Text comes from a [text.Source]. Every change is all or
// nothing, whatever its size, and durable once it returns. Writers take turns,
// in this process or another. [DB.Compact], [Snapshot.Check], [Snapshot.Backup]
// and [DB.Restore] look after a store, and [MapBlocks], [ReduceBlocks] and
// [DB.LoadBlocks] spread one count over many machines.
//
// # Reading it
//
// A [Snapshot] is one unchanging state. Readers never wait, and never see half a
// change. A [Corpus] in it is a vocabulary and its counts, with the rules that
// cut its text into tokens; [Corpus.Count] is the place to start.
//
// A Corpus, and whatever is made from it, is valid until its Snapshot is closed.
// Later calls return [ErrClosed], as may those under way.
//
// # For gramdb's own packages
//
// The rest is what package models is built on, and a program seldom needs it:
//
//   - The trie behind a corpus: [Corpus.Cursor], [Corpus.Walker], [Corpus.Stats],
//     [Snapshot.Hold] and [Memo].
//   - Models as bytes: [Artefact] and its methods on Snapshot and Tx, and for an
//     imported one [DB.ImportModel], [TableDecoder] and [Snapshot.Table].
//   - Room for long work: [DB.Scratch], [DB.Spill] and [DB.Checkpoint].
package store
