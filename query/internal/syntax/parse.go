package syntax

// ParseText is PARSE "time flies" USING g.
type ParseText struct {
	statement
	Text Text `parser:"'PARSE' @@ ("`
	Scope
	Rows
}
