package query_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// BenchmarkScript measures one statement of a long script, with its syntax check.
func BenchmarkScript(b *testing.B) {
	for name, statement := range map[string]string{"count": `COUNT "the black cat";`, "prob": `PROB "cat" GIVEN "the black";`} {
		b.Run(name, func(b *testing.B) {
			s, script := newsSession(b, newStore(b, store.Options{}), query.Options{}), strings.Repeat(statement+"\n", b.N)
			b.ResetTimer()
			if _, err := query.Check("", strings.NewReader(script)); err != nil {
				b.Fatal(err)
			}
			if err := s.Run(b.Context(), "", strings.NewReader(script), nil, nil); err != nil {
				b.Fatal(err)
			}
		})
	}
}

// BenchmarkLoop measures one line of FOR line IN FILE.
func BenchmarkLoop(b *testing.B) {
	s := newsSession(b, exampleStore(b, store.Options{}), query.Options{})
	if err := os.WriteFile("many.txt", []byte(strings.Repeat("the black cat\n", b.N)), 0o666); err != nil {
		b.Fatal(err)
	}
	b.ResetTimer()
	mustExec(b, s, `FOR line IN FILE "many.txt" { COUNT line; }`)
}
