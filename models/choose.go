package models

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/store/text"
)

// A Choice is one of the texts that a pattern stands for.
type Choice struct {
	Sentence
	Share float64 // of the probability of them all; NaN if that is 0
}

// Choose scores each text that a pattern stands for, and returns them best
// first, with ties in byte order. In the pattern, [a|b c|] are alternatives of
// any length, a word with * in it is each known word that fits, and \ escapes.
// A fragment is scored without <s> and </s>.
func (m *Model) Choose(ctx context.Context, pattern string, fragment bool) ([]Choice, error) {
	defer m.snapshot.Hold().Release()
	e := expansion{vocabulary: m.Vocabulary(), budget: m.snapshot.DB().Options().Memory / 4}
	texts, err := e.expand(pattern)
	if err != nil {
		return nil, err
	}
	choices, at := make([]Choice, len(texts)), 0
	opts := ReadOptions{Records: true, NoBegin: fragment, NoEnd: fragment}
	_, err = m.Read(ctx, opts, []text.Source{text.String(strings.Join(texts, "\n"))}, func(blocks []*Scored) error {
		for _, b := range blocks {
			from := 0
			for _, record := range b.Records {
				choices[at].Text = texts[at]
				choices[at].Log10 += b.Total(from, record.End).Log10
				if from = record.End; !record.Continues {
					at++
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(choices, func(a, b Choice) int {
		if a.Log10 != b.Log10 {
			return cmp.Compare(b.Log10, a.Log10)
		}
		return strings.Compare(a.Text, b.Text)
	})
	sum := 0.0
	for i, c := range choices {
		choices[i].Share = math.Pow(10, c.Log10-choices[0].Log10)
		sum += choices[i].Share
	}
	for i := range choices {
		choices[i].Share /= sum
	}
	return choices, nil
}
