// Package store is the database: named corpora of exact n-gram counts, kept in
// a folder, which can be added to and taken from at any time.
//
// [Open] a store, change it with [DB.Add], [DB.Remove] or a [Tx], and read it
// through a [Snapshot]. Every change is all or nothing, whatever its size, and
// durable once it returns. Readers never wait and never see half a change, in
// this process or another; writers take turns.
//
// A [Corpus] is a vocabulary and a reverse trie (package trie), with the rules
// that cut its text into tokens (package text). It knows counts, not
// probabilities: package models makes those from it. Beside corpora, a store
// keeps each [Artefact] that package models saves.
//
// A Corpus, and whatever is made from it, is valid until its Snapshot is closed.
// Later calls return [ErrClosed], as may those under way.
package store
