package records

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store/text"
)

var writtenColumns = []string{"record", "position", "word", "tokens", "oov", "log10", "bits"}

// ScoreWritten writes a row for each word as it is written between spaces, with
// the sum of its tokens' scores. That is the unit of a reading experiment, however
// the model treats case and punctuation. No </s> is scored.
func ScoreWritten(ctx context.Context, job Job, out *output.Writer) error {
	job.NoEnd = true
	s := &scoring{Job: job, words: true, out: out, own: writtenColumns}
	line := written{rules: job.Model.Vocabulary().Rules()}
	longest := text.RecordLimit(job.Options.Memory / 256) // a token is held in dozens of bytes
	return s.run(ctx, func(_ context.Context, parts []part) error {
		shapes := shapes{scoring: s, known: map[string]*shape{}}
		for _, p := range parts {
			for i, r := range p.Records {
				fault := func(err error) error {
					return &text.LineError{Name: job.Sources[p.Source].Name, Line: r.Line, Err: err}
				}
				if line.take(p, i); len(line.text) > longest {
					return fault(&text.TooLongError{Limit: longest})
				} else if r.Continues {
					continue
				}
				words, err := line.words()
				if err != nil {
					return fault(err)
				}
				if err := writeWords(out, shapes.fill(p.first.number+int64(i), r.Fields), words); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func writeWords(out *output.Writer, sh *shape, words []span) (err error) {
	for i := 0; i < len(words) && err == nil; i++ {
		w, cells := words[i], sh.cells
		cells[1], cells[2], cells[3], cells[4], cells[5], cells[6] = i+1, w.text, w.Tokens, w.OOV, w.Log10, 0-w.Log10*math.Log2(10)
		err = sh.write(out)
	}
	return err
}

// A span is a token or a word, and its score.
type span struct {
	text string
	models.Total
}

// A written is a record's text and tokens, gathered from the blocks that it spans.
type written struct {
	rules  text.Rules
	text   []byte
	tokens []span
}

// take adds the part's ith record.
func (w *written) take(p part, i int) {
	at := 0
	if i > 0 {
		at = p.Records[i-1].End
	}
	for w.text = append(w.text, p.Records[i].Text...); at < p.Records[i].End; at++ {
		if p.Tokens[at] > models.Begin {
			w.tokens = append(w.tokens, span{string(p.Word(at)), p.Total(at, at+1)})
		}
	}
}

// words shares out the tokens among the words, and empties w. Each word is
// tokenised again by itself, and takes tokens until they spell the same.
func (w *written) words() (words []span, _ error) {
	line, tokens := string(w.text), w.tokens
	w.text, w.tokens = w.text[:0], w.tokens[:0]
	isSpace := func(r rune) bool {
		return unicode.IsSpace(r) && r <= ' ' || (unicode.IsSpace(r) || r == '\uFEFF') && w.rules.Tokens != text.Exact
	}
	for field := range strings.FieldsFuncSeq(line, isSpace) {
		alone, err := w.rules.Split(field)
		if err != nil {
			return nil, err
		}
		alone = slices.DeleteFunc(alone, func(token string) bool { return token == text.BeginMarker || token == text.EndMarker })
		word := span{text: field}
		for rest := strings.Join(alone, ""); rest != ""; tokens = tokens[1:] {
			fits := len(tokens) > 0
			if fits {
				rest, fits = strings.CutPrefix(rest, tokens[0].text)
				fits = fits || tokens[0].text == "▁" // among characters, the space before a word is part of it
			}
			if !fits {
				return nil, fmt.Errorf("a token runs on past the word %q; leave out --as-written, or take the space out of the token", field)
			}
			word.Add(tokens[0].Total)
		}
		if word.Tokens > 0 {
			words = append(words, word)
		}
	}
	return words, nil
}
