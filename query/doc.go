// Package query runs gramdb's query language, which docs/language.md describes.
//
// A [Session] holds what outlives a statement: variables, the default corpus
// and model, and an open transaction. [Session.Query] ranges over the rows of
// statements held in a string, [Session.Run] streams a script of any length to a
// [Sink], and [Prepare] parses once what is to be run often.
//
// A value from outside goes in as one of the [Params], and is never read as source.
// [Options] can keep untrusted statements from writing or from reading files.
//
// Each statement reads one snapshot, the newest, and changes the store wholly or
// not at all. A fault in a statement is an [*Error], which has its place in the
// source and unwraps to its cause.
//
// [Check], [Incomplete] and [Session.Completions] are for building a shell.
package query
