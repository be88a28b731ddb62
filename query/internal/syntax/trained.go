package syntax

// Train is TRAIN pos = hmm(word=1, tag=2) ON FILE "train" TUNED ON FILE "valid".
type Train struct {
	statement
	Name    Name `parser:"'TRAIN' @@ '='"`
	Model   Expr `parser:"@@"`
	On      Text `parser:"'ON' @@"`
	TunedOn Text `parser:"('TUNED' 'ON' @@)?"`
}
