package syntax

// Train is TRAIN pos = hmm(word=1, tag=2) ON FILE "train" TUNED ON FILE "valid".
type Train struct {
	statement
	Name    Name `parser:"'TRAIN' @@ '='"`
	Model   Expr `parser:"@@"`
	On      Text `parser:"'ON' @@"`
	TunedOn Text `parser:"('TUNED' 'ON' @@)?"`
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
