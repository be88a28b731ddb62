package query

import (
	"fmt"
	"math"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store/text"
)

var (
	scoreTable      = table{columns: []string{"text", "tokens", "oov", "log10", "perplexity", "slor"}, main: "log10"}
	wordScoreTable  = table{columns: []string{"sentence", "position", "word", "prob", "log10", "bits", "order", "oov"}, main: "log10"}
	perplexityTable = table{
		columns: []string{"sentences", "tokens", "oov", "log10", "perplexity", "perplexity_known", "bits_per_token"},
		main:    "perplexity",
	}
)

// manyUnknown is the share of unknown words above which PERPLEXITY gives a notice.
const manyUnknown = 0.1

// A scoring is text and the model that is to score it.
type scoring struct {
	*run
	literal string // the text, unless it is in files
	sources []text.Source
	model   *models.Model
	opts    models.ReadOptions
}

func (r *run) scoring(what string, operand syntax.Text, scope syntax.Scope, fragment bool) (s scoring, err error) {
	s = scoring{run: r, opts: models.ReadOptions{NoBegin: fragment, NoEnd: fragment, Continuous: true}}
	if _, isFile := operand.(*syntax.File); isFile {
		s.sources, err = r.sources(operand, what)
	} else {
		s.literal, err = r.text(operand, what)
		s.sources = []text.Source{text.String(s.literal)}
	}
	if err == nil {
		s.model, err = r.model(scope)
	}
	return s, err
}

func (s scoring) eachBlock(use func(*models.Scored) error) error {
	summaries, err := s.model.Read(s.ctx, s.opts, s.sources, func(blocks []*models.Scored) error {
		for _, b := range blocks {
			if err := use(b); err != nil {
				return err
			}
		}
		return nil
	})
	s.noteSkipped(s.sources, summaries)
	return err
}

func (r *run) perplexity(q *syntax.Perplexity, out *result) error {
	s, err := r.scoring("PERPLEXITY", q.Text, q.Scope, q.WithoutBoundaries)
	if err != nil {
		return err
	}
	if err := out.begin(&perplexityTable); err != nil {
		return err
	}
	var t models.Total
	err = s.eachBlock(func(b *models.Scored) error {
		t.Add(b.Sum())
		return nil
	})
	if err != nil {
		return at(q.Text, err)
	}
	if t.Tokens == 0 {
		return q.Text.Pos().Errorf("this holds no words, so it has no perplexity")
	}
	if share := float64(t.OOV) / float64(t.Tokens); share > manyUnknown {
		r.opts.Notice(fmt.Sprintf("%.1f%% of the tokens are unknown words; models with different vocabularies cannot be compared by perplexity", 100*share))
	}
	return out.row(t.Sentences, t.Tokens, t.OOV, t.Log10, t.Perplexity(), defined(t.PerplexityKnown()), t.BitsPerToken())
}

// defined makes a missing cell of NaN.
func defined(f float64) any {
	if math.IsNaN(f) {
		return nil
	}
	return f
}

func (r *run) score(q *syntax.Score, out *result) error {
	s, err := r.scoring("SCORE", q.Text, q.Scope, q.WithoutBoundaries)
	if err != nil {
		return err
	}
	if q.ByWord {
		return s.byWord(out)
	}
	if err := out.begin(&scoreTable); err != nil {
		return err
	}
	if !s.sources[0].IsString() {
		return s.byRecord(out)
	}
	var sum textScore
	if err := s.eachBlock(func(b *models.Scored) error { return s.add(&sum, b, 0, len(b.Tokens)) }); err != nil {
		return at(q.Text, err)
	}
	return sum.give(out, s.literal)
}

// A textScore is a row of SCORE in the making.
type textScore struct {
	models.Total
	unigram float64
}

func (s scoring) add(sum *textScore, b *models.Scored, from, to int) error {
	unigram, err := s.model.UnigramLog10(s.ctx, b.Tokens[from:to])
	sum.Add(b.Total(from, to))
	sum.unigram += unigram
	return err
}

func (t textScore) give(out *result, text string) error {
	if t.Tokens == 0 {
		return out.row(text, t.Tokens, t.OOV, nil, nil, nil)
	}
	return out.row(text, t.Tokens, t.OOV, t.Log10, t.Perplexity(), defined(t.SLOR(t.unigram)))
}

func (s scoring) byRecord(out *result) error {
	s.opts.Records = true
	var sum textScore
	var line []byte
	return s.eachBlock(func(b *models.Scored) error {
		from := 0
		for _, record := range b.Records {
			if err := s.add(&sum, b, from, record.End); err != nil {
				return err
			}
			if from, line = record.End, append(line, record.Text...); record.Continues {
				continue
			}
			if err := sum.give(out, string(line)); err != nil {
				return err
			}
			sum, line = textScore{}, line[:0]
		}
		return nil
	})
}

func (s scoring) byWord(out *result) error {
	if err := out.begin(&wordScoreTable); err != nil {
		return err
	}
	s.opts.Words = true
	sentence, position := 0, 0
	return s.eachBlock(func(b *models.Scored) error {
		for i, token := range b.Tokens {
			if token == models.Begin {
				sentence, position = sentence+1, 0
			}
			if token <= models.Begin {
				continue
			}
			position++
			p := b.Predictions[i]
			if err := out.row(sentence, position, string(b.Word(i)), p.Prob, p.Log10(), p.Bits(), int(p.Order), p.OOV); err != nil {
				return err
			}
		}
		return nil
	})
}
