package query

import (
	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

var (
	countTable = table{columns: []string{"ngram", "count", "per_million"}, main: "count"}
	probTable  = table{columns: []string{"word", "context", "prob", "log10", "bits", "order", "oov"}, main: "prob"}
	pathTable  = table{columns: []string{"order", "context", "count", "adjusted", "total", "discount", "direct", "weight", "prob", "component", "share"}}
)

func (r *run) count(q *syntax.Count, out *result) error {
	phrase, err := r.text(q.Phrase, "COUNT")
	if err != nil {
		return err
	}
	c, err := r.corpus(q.In)
	if err != nil {
		return err
	}
	tokens, err := c.Rules().Split(phrase)
	if err != nil {
		return at(q.Phrase, err)
	}
	count, err := c.CountTokens(tokens)
	if err != nil {
		return at(q.Phrase, err)
	}
	return out.only(&countTable, c.Rules().Join(tokens), count, perMillion(count, c))
}

// perMillion is null for count tables without unigrams, whose size is unknown.
func perMillion(count uint64, c *store.Corpus) any {
	if c.Listed() && c.Words() == 0 {
		return nil
	}
	return float64(count) * 1e6 / float64(max(1, c.Words()))
}

// question evaluates the operands of PROB and BACKOFF.
func (r *run) question(what string, target, given syntax.Expr, scope syntax.Scope) (m *models.Model, word, context string, err error) {
	if word, err = r.text(target, what); err != nil {
		return
	}
	if context, err = r.text(given, "GIVEN"); err != nil {
		return
	}
	m, err = r.model(scope)
	return
}

func (r *run) prob(q *syntax.Prob, out *result) error {
	m, word, context, err := r.question("PROB", q.Word, q.Given, q.Scope)
	if err != nil {
		return err
	}
	a, err := m.Prob(r.ctx, word, context)
	if err != nil {
		return at(q.Word, err)
	}
	return out.only(&probTable, a.Word, m.Vocabulary().Rules().Join(a.Context), a.Prob, a.Log10(), a.Bits(), int(a.Order), a.OOV)
}

func (r *run) backoff(q *syntax.Backoff, out *result) error {
	m, word, context, err := r.question("BACKOFF", q.Word, q.Given, q.Scope)
	if err != nil {
		return err
	}
	question, terms, err := m.Backoff(r.ctx, word, context)
	if err != nil {
		return at(q.Word, err)
	}
	t := pathTable
	if len(terms) == 0 || terms[0].Component == "" {
		t.columns = t.columns[:t.index("component")]
	}
	if err := out.begin(&t); err != nil {
		return err
	}
	for _, term := range terms {
		cells := []any{term.Order, m.Vocabulary().Rules().Join(question.ContextOf(term)), term.Count, term.Adjusted, term.Total,
			term.Discount, term.Direct, term.Weight, term.Prob, term.Component, term.Share}
		if err := out.row(cells[:len(t.columns)]...); err != nil {
			return err
		}
	}
	return nil
}
