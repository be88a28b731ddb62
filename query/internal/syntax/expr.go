package syntax

// A Node is any part of a tree.
type Node interface {
	// Pos is the stretch of source that the node was parsed from.
	Pos() Pos
}

type node struct{ pos Pos }

func (n *node) Pos() Pos       { return n.pos }
func (n *node) setPos(pos Pos) { n.pos = pos }

// An Expr is a *Literal, *Ident, *Param, *List, *Call, *Field, *Unary, *Binary, *Tuned or
// *Subquery. Models are ordinary expressions. Grouping brackets leave no node.
type Expr interface {
	Node
	isExpr()
}

// A Text is an operand that supplies text: a *File, or any other Expr. Files occur nowhere else.
type Text Expr

// A Name names a corpus, a model or a measure. An *Ident is the name as written. Anything else
// (a quoted name, a *Param, a *Field, a *Subquery) is to be evaluated to a string.
type Name Expr

type expr struct{ node }

func (*expr) isExpr() {}

// Literal is a constant.
type Literal struct {
	expr
	Value any // string, int64, float64 or bool; a number is never negative
}

// Ident is a variable, column, corpus or model, in the case typed and in Unicode's form NFC.
type Ident struct {
	expr
	Name string
	// Bracketed says that it stood alone in brackets, which makes a Name a variable.
	Bracketed bool
}

// Param is $name.
type Param struct {
	expr
	Name string // without the $
}

// List is [a, b].
type List struct {
	expr
	Items []Expr
}

// Call is kn(news, order=3). Positional arguments come first.
type Call struct {
	expr
	Func    string // in lower case
	Args    []Expr
	Options []*Option
}

// Option is name=value. No name occurs twice in a list.
type Option struct {
	node
	Name  string // in lower case
	Value Expr
}

// Field is x.column.
type Field struct {
	expr
	X       Expr
	Name    string // as typed
	NamePos Pos
}

// Unary is -x or NOT x. "a NOT MATCHES b" becomes NOT (a MATCHES b).
type Unary struct {
	expr
	Op Op // Minus or Not
	X  Expr
}

// Binary is x op y.
type Binary struct {
	expr
	Op    Op
	OpPos Pos
	X, Y  Expr
}

// Tuned is model TUNED ON text. It binds more loosely than any operator.
type Tuned struct {
	expr
	Model Expr
	On    Text
}

// Subquery is a bracketed statement, used as a value or as the rows of a FOR.
type Subquery struct {
	expr
	Query Query
}

// File is FILE path (format="jsonl", field="text").
type File struct {
	expr
	Path    Expr // to be evaluated: an *Ident here is a variable
	Options []*Option
}

// Op is an operator in its usual spelling: == is read as Eq, and <> as Ne.
type Op string

// The operators.
const (
	Or      Op = "OR"
	And     Op = "AND"
	Not     Op = "NOT"
	Eq      Op = "="
	Ne      Op = "!="
	Lt      Op = "<"
	Le      Op = "<="
	Gt      Op = ">"
	Ge      Op = ">="
	Matches Op = "MATCHES"
	Plus    Op = "+"
	Minus   Op = "-"
	Times   Op = "*"
	Divide  Op = "/"
)
