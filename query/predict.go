package query

import (
	"math/rand/v2"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

var (
	nextTable = table{
		columns: []string{"word", "prob", "log10", "order"}, bars: "prob", limit: 10,
		order: []sortColumn{{"prob", true}, {"word", false}}, sorted: true,
	}
	entropyTable = table{columns: []string{"context", "bits"}, main: "bits"}
	chooseTable  = table{
		columns: []string{"text", "log10", "share"}, bars: "share",
		order: []sortColumn{{"log10", true}, {"text", false}}, sorted: true,
	}
	sentenceTable = table{columns: []string{"text", "log10"}}
)

// textAndModel evaluates what each of these statements begins with, and starts its table.
func (r *run) textAndModel(e syntax.Expr, what string, scope syntax.Scope, out *result, t *table) (string, *models.Model, error) {
	s, err := r.text(e, what)
	if err != nil {
		return "", nil, err
	}
	m, err := r.model(scope)
	if err != nil {
		return "", nil, err
	}
	return s, m, out.begin(t)
}

func (r *run) next(q *syntax.Next, out *result) error {
	prefix, err := r.text(q.Prefix, "PREFIX")
	if err != nil {
		return err
	}
	context, m, err := r.textAndModel(q.Context, "NEXT", q.Scope, out, &nextTable)
	if err != nil {
		return err
	}
	for c, err := range m.Next(r.ctx, context, prefix) {
		if err != nil {
			return at(q.Context, err)
		}
		if err := out.row(c.Word, c.Prob, c.Log10(), int(c.Order)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) entropy(q *syntax.Entropy, out *result) error {
	context, m, err := r.textAndModel(q.Given, "GIVEN", q.Scope, out, &entropyTable)
	if err != nil {
		return err
	}
	bits, used, err := m.Entropy(r.ctx, context)
	if err != nil {
		return at(q.Given, err)
	}
	return out.row(m.Vocabulary().Rules().Join(used), bits)
}

func (r *run) choose(q *syntax.Choose, out *result) error {
	pattern, m, err := r.textAndModel(q.Pattern, "CHOOSE", q.Scope, out, &chooseTable)
	if err != nil {
		return err
	}
	choices, err := m.Choose(r.ctx, pattern, q.WithoutBoundaries)
	if err != nil {
		return at(q.Pattern, err)
	}
	for _, c := range choices {
		if err := out.row(c.Text, c.Log10, defined(c.Share)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) generate(q *syntax.Generate, out *result) error {
	n, err := r.whole(q.N, "GENERATE", 0, 1)
	if err != nil {
		return err
	}
	opts, err := r.drawing(q)
	if err != nil {
		return err
	}
	var m *models.Model
	opts.From, m, err = r.textAndModel(q.From, "FROM", q.Scope, out, &sentenceTable)
	for ; n > 0 && err == nil; n-- {
		var s models.Sentence
		if s, err = m.Generate(r.ctx, opts); err == nil {
			err = out.row(s.Text, s.Log10)
		}
	}
	return err
}

// drawing evaluates the clauses that say how GENERATE draws.
func (r *run) drawing(q *syntax.Generate) (opts models.GenerateOptions, err error) {
	if q.Greedy && (q.Temperature != nil || q.Top != nil) {
		return opts, q.Pos().Errorf("GREEDY always takes the best word, so it cannot go with TEMPERATURE or TOP")
	}
	if opts.Temperature, err = r.number(q.Temperature, "TEMPERATURE", 1); err != nil {
		return opts, err
	} else if opts.Temperature < 0 {
		return opts, mismatch(q.Temperature, "TEMPERATURE", "a number from 0 up", opts.Temperature)
	}
	if opts.Top, err = r.whole(q.Top, "TOP", 1, 0); err != nil {
		return opts, err
	}
	if q.Greedy || opts.Temperature == 0 {
		opts.Top = 1
	}
	if opts.Length, err = r.whole(q.Length, "LENGTH", 1, 0); err != nil || q.Seed == nil {
		return opts, err
	}
	seed, err := r.whole(q.Seed, "SEED", 0, 0)
	opts.Random = rand.New(rand.NewPCG(uint64(seed), 0))
	return opts, err
}

func (r *run) segment(q *syntax.Segment, out *result) error {
	s, err := r.scoring("SEGMENT", q.Text, q.Scope, false)
	if err != nil {
		return err
	}
	return s.byLine(out, &sentenceTable, func(line string) ([]any, error) {
		best, err := s.model.Segment(r.ctx, line)
		if best.Text == "" {
			return []any{best.Text, nil}, err
		}
		return []any{best.Text, best.Log10}, err
	})
}
