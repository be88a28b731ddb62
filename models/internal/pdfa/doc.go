// Package pdfa estimates the probabilities of deterministic acceptors.
//
// A deterministic acceptor has one path for each string, so its maximum-likelihood
// probabilities are the relative frequencies of the arcs and stops that the data
// takes. An n-gram model is the case in which a state is the last few words.
//
// The strictly 2-piecewise model (Heinz and Rogers, 2010) is the product of an
// acceptor for each symbol, which knows only whether that symbol has occurred. It
// learns constraints that hold at any distance, such as harmony. The factors
// compete to explain the data, so they are fitted together, by gradient ascent.
//
// docs/automata.md describes the file formats and the estimates for users.
package pdfa
