// Package pcfg estimates a probabilistic context-free grammar from bracketed
// trees, by relative frequency, and parses and scores with it.
//
// The store keeps the counts of rules, so that trees can be added and removed
// exactly. A [Grammar] is made from them for use. Rules are not binarised: the
// right-hand sides of each label form a small weighted automaton, which one chart
// runs from left to right. Taking maxima, the chart finds the best tree. Taking
// sums, it gives each word's probability after those before it (Stolcke, 1995),
// whose product is the inside probability. A grammar is thus a language model
// like any other.
//
// docs/automata.md describes the file format and the estimates for users.
package pcfg
