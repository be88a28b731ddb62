package pdfa

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/gramdb/gramdb/trie"
)

// Formats are AT&T text and Graphviz.
func (a *acceptor) Formats() []string { return []string{"att", "dot"} }

// Export writes the acceptor with its probabilities.
func (a *acceptor) Export(ctx context.Context, w io.Writer, format string) error {
	out, write := bufio.NewWriter(w), a.writeATT
	if format == "dot" {
		write = a.writeDot
		out.WriteString("digraph {\n\trankdir=LR;\n\tnode [shape=circle];\n\tstart [shape=point];\n\tstart -> 0;\n")
	}
	for state := range a.states {
		if err := ctx.Err(); err != nil {
			return err
		}
		write(out, int32(state))
	}
	if format == "dot" {
		out.WriteString("}\n")
	}
	return out.Flush()
}

// writeATT writes a state's arcs and then its stop, at costs of -ln p.
func (a *acceptor) writeATT(w io.Writer, state int32) {
	cost := func(p float64) string {
		if p == 0 {
			return "Infinity"
		}
		return strconv.FormatFloat(0-math.Log(p), 'g', -1, 64)
	}
	for _, arc := range a.leaving(state) {
		if arc.word != trie.End {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", a.states[state], a.states[arc.to], a.Words.Spelling(arc.word), cost(arc.prob))
		}
	}
	if stop := a.find(state, trie.End); stop != nil {
		fmt.Fprintf(w, "%s\t%s\n", a.states[state], cost(stop.prob))
	}
}

func (a *acceptor) writeDot(w io.Writer, state int32) {
	if stop := a.find(state, trie.End); stop != nil {
		fmt.Fprintf(w, "\t%d [label=\"%s/%.3g\", shape=doublecircle];\n", state, dotText(a.states[state]), stop.prob)
	} else {
		fmt.Fprintf(w, "\t%d [label=\"%s\"];\n", state, dotText(a.states[state]))
	}
	for _, arc := range a.leaving(state) {
		if arc.word != trie.End {
			fmt.Fprintf(w, "\t%d -> %d [label=\"%s/%.3g\"];\n", state, arc.to, dotText(a.Words.Spelling(arc.word)), arc.prob)
		}
	}
}

// dotText escapes text for a quoted label, in which Graphviz expands both
// backslashes, as in \N, and HTML entities.
func dotText(s string) string {
	var b strings.Builder
	for _, c := range s {
		switch {
		case c == '"' || c == '\\':
			b.WriteString(`\` + string(c))
		case c == '&':
			b.WriteString("&amp;")
		case unicode.IsControl(c):
			fmt.Fprintf(&b, "U+%04X", c)
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}
