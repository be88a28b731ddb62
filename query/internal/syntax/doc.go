// Package syntax turns the query language into a tree. docs/grammar.md states the language.
//
// A [Reader] streams the statements of a script, [Parse] parses one held in a string, and
// [ParseExpr] parses a lone expression. All report a fault as an [*Error], which a later pass
// builds for any node with node.Pos().Errorf. Nothing is resolved here: names, value types,
// option names and defaults are the runner's business. An absent clause is nil, false or "".
// A tree from Parse never changes, so it can be run many times and from many goroutines.
//
// Each kind of statement is a struct whose tags are its participle grammar. The first word
// chooses the kind, whose parser is built on first use. Operands are custom productions, parsed
// by precedence climbing. A new statement needs its struct and a line in allKinds.
package syntax

// Limits on one top-level statement, its block included. A script may be of any length.
const (
	MaxBytes     = 1 << 20 // of source text
	MaxDepth     = 100     // of nested brackets of any kind
	MaxOperators = 10_000  // bounds the height of a tree such as 1+1+1+..., so that passes can recurse
)
