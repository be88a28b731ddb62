package query

import (
	"iter"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store/search"
)

var (
	findTable = table{
		columns: []string{"ngram", "count", "per_million"},
		order:   []sortColumn{{"count", true}, {"ngram", false}}, sorted: true,
	}
	collocatesTable = table{
		columns: []string{"word", "count", "score"}, floor: floor{"count", 5},
		order: []sortColumn{{"score", true}, {"word", false}}, sorted: true,
	}
	pairsTable = table{
		columns: []string{"ngram", "count", "score"}, floor: collocatesTable.floor,
		order: []sortColumn{{"score", true}, {"ngram", false}}, sorted: true,
	}
	keynessTable = table{
		columns: []string{"ngram", "count", "reference_count", "loglik", "log_ratio"},
		order:   []sortColumn{{"loglik", true}, {"ngram", false}}, sorted: true,
	}
)

type searchRows = iter.Seq2[search.Row, error]

func (r *run) findNGrams(q *syntax.Find, out *result) error {
	pattern, err := r.text(q.Pattern, "FIND")
	if err != nil {
		return err
	}
	c, err := r.corpus(q.In)
	if err != nil {
		return err
	}
	return out.search(&findTable, q.Pattern,
		func(opts search.Options) searchRows { return search.Find(r.ctx, c, pattern, opts) },
		func(cells []any, row search.Row) []any {
			return append(cells, row.Text, row.Count, perMillion(row.Count, c))
		})
}

func (r *run) collocates(q *syntax.Collocates, out *result) error {
	window, err := r.whole(q.Window, "WINDOW", 1, 0)
	if err != nil {
		return err
	}
	by, err := r.measure(q.Measure)
	if err != nil {
		return err
	}
	c, err := r.corpus(q.In)
	if err != nil {
		return err
	}
	t, none := &pairsTable, "no pair occurs"
	start := func(opts search.Options) searchRows { return search.Pairs(r.ctx, c, by, opts) }
	if q.Word != nil {
		word, err := r.text(q.Word, "COLLOCATES")
		if err != nil {
			return err
		}
		t, none = &collocatesTable, "no word is near "+format(word)
		start = func(opts search.Options) searchRows { return search.Collocates(r.ctx, c, word, window, by, opts) }
	} else if window > 1 {
		return q.Window.Pos().Errorf("without a word, COLLOCATES ranks only adjacent pairs").WithHint("name a word, or leave out WINDOW")
	}
	err = out.search(t, q, start,
		func(cells []any, row search.Row) []any { return append(cells, row.Text, row.Count, row.Score) })
	if err == nil && out.taken == 0 && out.sorter == nil && out.floor.column != "" {
		if q.Where != nil {
			none = "no row that fits has a count of 5 or more; AND"
		} else {
			none += " 5 times or more; WHERE"
		}
		r.opts.Notice(none + " count >= 1 shows rarer ones")
	}
	return err
}

// measure returns the measure that BY names in any case, or "" if absent.
func (r *run) measure(e syntax.Name) (search.Measure, error) {
	name, err := r.name(e)
	by := search.Measure(strings.ToLower(name))
	if name == "" || slices.Contains(search.Measures(), by) {
		return by, err
	}
	var known []string
	for _, m := range search.Measures() {
		known = append(known, string(m))
	}
	return "", unknown(e.Pos(), "measure", name, known)
}

func (r *run) keyness(q *syntax.Keyness, out *result) error {
	c, err := r.corpus(q.Corpus)
	if err != nil {
		return err
	}
	reference, err := r.corpus(q.Against)
	if err != nil {
		return err
	}
	order, err := r.whole(q.Order, "ORDER", 1, 1)
	if err != nil {
		return err
	}
	t, ranked := keynessTable, search.Keyness
	if by := q.OrderBy; len(by) == 1 && !by[0].Desc && t.column(by[0].Key) == "loglik" {
		t.order, ranked = []sortColumn{{"loglik", false}, {"ngram", false}}, search.Underused
	}
	return out.search(&t, q,
		func(opts search.Options) searchRows { return ranked(r.ctx, c, reference, order, opts) },
		func(cells []any, row search.Row) []any {
			return append(cells, row.Text, row.Count, row.Reference, row.Score, row.LogRatio)
		})
}

// search gives the rows of a search, which is told all that the clauses allow it
// to skip. Its own errors are placed at blame.
func (out *result) search(t *table, blame syntax.Node, start func(search.Options) searchRows, appendCells func([]any, search.Row) []any) error {
	if err := out.begin(t); err != nil {
		return err
	}
	cells := make([]any, 0, len(t.columns))
	opts := search.Options{MinCount: out.atLeast("count"), Unranked: !out.inDefaultOrder()}
	if !opts.Unranked && out.limit != unlimited {
		opts.Limit = out.limit
	}
	if !opts.Unranked && out.clauses.Where != nil {
		opts.Keep = func(row search.Row) (bool, error) {
			out.current.cells = appendCells(cells, row)
			return out.selects()
		}
	}
	for row, err := range start(opts) {
		if err != nil {
			return at(blame, err)
		}
		if err := out.row(appendCells(cells, row)...); err != nil {
			return err
		}
	}
	return nil
}
