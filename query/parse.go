package query

import (
	"strings"

	"github.com/gramdb/gramdb/query/internal/syntax"
)

var parseTable = table{columns: []string{"tree", "log10"}}

// parse gives a row for each line. One that the grammar cannot derive has no tree.
func (r *run) parse(q *syntax.ParseText, out *result) error {
	s, err := r.scoring("PARSE", q.Text, q.Scope, false)
	if err != nil {
		return err
	}
	if _, _, err := s.model.Parse(r.ctx, ""); err != nil { // even an empty file needs a grammar
		return at(q.Using, err)
	}
	return s.byLine(out, &parseTable, func(line string) ([]any, error) {
		tree, log10, err := s.model.Parse(r.ctx, line)
		switch {
		case strings.TrimSpace(line) == "":
			return []any{nil, nil}, err
		case tree.Children == nil:
			return []any{nil, log10}, err
		}
		return []any{tree.String(), log10}, err
	})
}
