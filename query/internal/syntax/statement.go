package syntax

import "strings"

// A Statement is a pointer to one of this file's statement structs.
type Statement interface {
	Node
	setPos(Pos)
	isStatement()
}

// A Query is a statement that only reads, gives rows, and can stand in brackets as a value.
type Query interface {
	Statement
	// Selection returns the statement's WHERE, ORDER BY and LIMIT.
	Selection() *Rows
}

type statement struct{ node }

func (*statement) isStatement() {}

// Scope holds the clauses that choose a model. Participle joins the tags of embedded structs to
// their parent's, so Scope and Rows each continue a list of alternatives that the parent opens.
type Scope struct {
	In    Name `parser:"'IN' @@"`
	Using Expr `parser:"| 'USING' @@"`
}

// Rows holds the clauses that every query takes. Its tags close the list of clauses.
type Rows struct {
	Where   Expr      `parser:"| 'WHERE' @@"`
	OrderBy []SortKey `parser:"| 'ORDER' 'BY' @@ (',' @@)*"`
	Limit   Expr      `parser:"| 'LIMIT' @@ )*"`
}

// Selection implements Query.
func (r *Rows) Selection() *Rows { return r }

// SortKey is one key of ORDER BY.
type SortKey struct {
	Key  Expr `parser:"@@"`
	Desc bool `parser:"(@'DESC' | 'ASC')?"`
}

// Keyword is a word of the language, in upper case however it was typed.
type Keyword string

// Capture is for participle.
func (k *Keyword) Capture(words []string) error {
	*k = Keyword(strings.ToUpper(strings.Join(words, " ")))
	return nil
}

// Count is COUNT "of the".
type Count struct {
	statement
	Phrase Expr `parser:"'COUNT' @@"`
	In     Name `parser:"( 'IN' @@"`
	Rows
}

// Prob is PROB "cat" GIVEN "the black".
type Prob struct {
	statement
	Word  Expr `parser:"'PROB' @@"`
	Given Expr `parser:"( 'GIVEN' @@ |"`
	Scope
	Rows
}

// Backoff is BACKOFF "cat" GIVEN "the black".
type Backoff struct {
	statement
	Word  Expr `parser:"'BACKOFF' @@"`
	Given Expr `parser:"( 'GIVEN' @@ |"`
	Scope
	Rows
}

// Score is SCORE "the cat sat" BY WORD WITHOUT BOUNDARIES.
type Score struct {
	statement
	Text              Text `parser:"'SCORE' @@"`
	ByWord            bool `parser:"( 'BY' @'WORD'"`
	WithoutBoundaries bool `parser:"| 'WITHOUT' @'BOUNDARIES' |"`
	Scope
	Rows
}

// Perplexity is PERPLEXITY FILE "test.txt".
type Perplexity struct {
	statement
	Text              Text `parser:"'PERPLEXITY' @@"`
	WithoutBoundaries bool `parser:"( 'WITHOUT' @'BOUNDARIES' |"`
	Scope
	Rows
}

// Next is NEXT "the black" PREFIX "ca". The context may be absent.
type Next struct {
	statement
	Context Expr `parser:"'NEXT' ((?! 'PREFIX'|'IN'|'USING'|'WHERE'|'ORDER'|'LIMIT') @@)?"`
	Prefix  Expr `parser:"( 'PREFIX' @@ |"`
	Scope
	Rows
}

// Entropy is ENTROPY GIVEN "the black".
type Entropy struct {
	statement
	Given Expr `parser:"'ENTROPY' ( 'GIVEN' @@ |"`
	Scope
	Rows
}

// Find is FIND "as * as".
type Find struct {
	statement
	Pattern Expr `parser:"'FIND' @@"`
	In      Name `parser:"( 'IN' @@"`
	Rows
}

// Collocates is COLLOCATES "strong" WINDOW 4 BY logdice. Word may be absent.
type Collocates struct {
	statement
	Word    Expr `parser:"'COLLOCATES' ((?! 'WINDOW'|'BY'|'IN'|'WHERE'|'ORDER'|'LIMIT') @@)?"`
	Window  Expr `parser:"( 'WINDOW' @@"`
	Measure Name `parser:"| 'BY' @@"`
	In      Name `parser:"| 'IN' @@"`
	Rows
}

// Keyness is KEYNESS news AGAINST web ORDER 2. Corpus may be absent.
type Keyness struct {
	statement
	Corpus  Name `parser:"'KEYNESS' ((?! 'AGAINST') @@)?"`
	Against Name `parser:"'AGAINST' @@"`
	Order   Expr `parser:"( (?! 'ORDER' 'BY') 'ORDER' @@"`
	Rows
}

// Choose is CHOOSE "over [there|their] now".
type Choose struct {
	statement
	Pattern           Expr `parser:"'CHOOSE' @@"`
	WithoutBoundaries bool `parser:"( 'WITHOUT' @'BOUNDARIES' |"`
	Scope
	Rows
}

// Generate is GENERATE 3 FROM "the" TEMPERATURE 0.5 TOP 40 SEED 1 LENGTH 20, or GREEDY.
// Every part may be absent.
type Generate struct {
	statement
	N           Expr `parser:"'GENERATE' ((?! 'FROM'|'TEMPERATURE'|'TOP'|'SEED'|'LENGTH'|'GREEDY'|'IN'|'USING'|'WHERE'|'ORDER'|'LIMIT') @@)?"`
	From        Expr `parser:"( 'FROM' @@"`
	Temperature Expr `parser:"| 'TEMPERATURE' @@"`
	Top         Expr `parser:"| 'TOP' @@"`
	Seed        Expr `parser:"| 'SEED' @@"`
	Length      Expr `parser:"| 'LENGTH' @@"` // the most tokens in one text
	Greedy      bool `parser:"| @'GREEDY' |"`
	Scope
	Rows
}

// Segment is SEGMENT "thedogwalks".
type Segment struct {
	statement
	Text Text `parser:"'SEGMENT' @@ ("`
	Scope
	Rows
}

// ParseText is PARSE "time flies" USING g.
type ParseText struct {
	statement
	Text Text `parser:"'PARSE' @@ ("`
	Scope
	Rows
}

// Tag is TAG "time flies" USING pos GREEDY.
type Tag struct {
	statement
	Text   Text `parser:"'TAG' @@"`
	Greedy bool `parser:"( @'GREEDY'"`
	Using  Expr `parser:"| 'USING' @@"`
	Rows
}

// Evaluate is EVALUATE pos ON FILE "test" GREEDY.
type Evaluate struct {
	statement
	Model  Expr `parser:"'EVALUATE' @@"`
	On     Text `parser:"'ON' @@"`
	Greedy bool `parser:"( @'GREEDY'"`
	Rows
}

// Show is SHOW CORPORA, MODELS, HISTORY or STATS, or else SHOW model.
type Show struct {
	statement
	What  Keyword `parser:"'SHOW' ( @('CORPORA'|'MODELS'|'HISTORY'|'STATS')"` // "" if Model is set
	Model Expr    `parser:"| @@ ) ("`
	Scope
	Rows
}

// Add is ADD FILE "x" TO news ONCE.
type Add struct {
	statement
	Text Text `parser:"'ADD' @@"`
	To   Name `parser:"( 'TO' @@"`
	Once bool `parser:"| @'ONCE' )*"`
}

// Remove is REMOVE FILE "x" FROM news ONCE FORCE.
type Remove struct {
	statement
	Text  Text `parser:"'REMOVE' @@"`
	From  Name `parser:"( 'FROM' @@"`
	Once  bool `parser:"| @'ONCE'"`
	Force bool `parser:"| @'FORCE' )*"`
}

// Train is TRAIN pos = hmm(word=1, tag=2) ON FILE "train" TUNED ON FILE "valid".
type Train struct {
	statement
	Name    Name `parser:"'TRAIN' @@ '='"`
	Model   Expr `parser:"@@"`
	On      Text `parser:"'ON' @@"`
	TunedOn Text `parser:"('TUNED' 'ON' @@)?"`
}

// Merge is MERGE a INTO b.
type Merge struct {
	statement
	From Name `parser:"'MERGE' @@"`
	Into Name `parser:"'INTO' @@"`
}

// Create is CREATE CORPUS names (order=4).
type Create struct {
	statement
	Corpus  Name `parser:"'CREATE' 'CORPUS' @@"`
	Options []*Option
}

// Drop is DROP CORPUS c or DROP MODEL m.
type Drop struct {
	statement
	What Keyword `parser:"'DROP' @('CORPUS'|'MODEL')"`
	Name Name    `parser:"@@"`
}

// Transaction is BEGIN, COMMIT or ROLLBACK.
type Transaction struct {
	statement
	Action Keyword `parser:"@('BEGIN'|'COMMIT'|'ROLLBACK')"`
}

// Let is LET name = value.
type Let struct {
	statement
	Name  string `parser:"'LET' @Ident '='"`
	Value Expr   `parser:"@@"`
}

// Use is USE x, where x is a corpus or a model; USE CORPUS x and USE MODEL x say which.
type Use struct {
	statement
	What  Keyword `parser:"'USE' ((?= Ident (Ident|String|Param|Number)) @('CORPUS'|'MODEL'))?"` // or ""
	Value Expr    `parser:"@@"`
}

// Save is SAVE MODEL m.
type Save struct {
	statement
	Model Name `parser:"'SAVE' 'MODEL' @@"`
}

// Help is HELP, or HELP topic.
type Help struct {
	statement
	Topic Keyword `parser:"'HELP' @(Ident*)"` // "", "COUNT", "ORDER BY", "KN", ...
}

// For is FOR row IN (query) { ... } or FOR line IN FILE "x" { ... }.
type For struct {
	statement
	Var  string      `parser:"'FOR' @Ident"`
	In   Text        `parser:"'IN' @@"` // a *Subquery, a *File, or another value such as a *List
	Body []Statement `parser:"'{' (';' | @@)* '}'"`
}

// Print is PRINT a, b.
type Print struct {
	statement
	Values []Expr `parser:"'PRINT' @@ (',' @@)*"`
}

// Assert is ASSERT condition.
type Assert struct {
	statement
	Condition Expr `parser:"'ASSERT' @@"`
}
