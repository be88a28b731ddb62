// Package outside reads the probabilities that another program gave to the words
// of a text, so that its model can be part of a mixture.
//
// A file has a line for each token, </s> included: the token, then its probability.
// A first line may instead name the columns: word, and one of prob, log10, ln and bits.
package outside

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// ErrOnlyItsText is the answer to any question but the score of a file's own text.
var ErrOnlyItsText = errors.New("scores has probabilities only for the text that its files list; use it with PERPLEXITY, SCORE or TUNED ON")

type entry struct {
	prob     float64
	spelling string
	line     int
	word     trie.Word
}

const entryCost = 128 // bytes, with room to grow and the spelling

type file struct {
	name    string
	entries []entry
}

type scores struct {
	vocabulary, own family.Vocabulary
	files           []*file
}

// Read returns the model of a job's sources, over a vocabulary. A line for <unk>
// stands for any word outside own, which is that vocabulary or a part of it.
func Read(ctx context.Context, job *family.Job, vocabulary, own family.Vocabulary) (family.Estimator, error) {
	s, rules, held := &scores{vocabulary: vocabulary, own: own}, vocabulary.Rules(), int64(0)
	for _, source := range job.Sources {
		f, columns := &file{name: source.Name}, layout{}
		err := job.Fields(ctx, source, rules, func(fields []string, line int) (err error) {
			if len(fields) == 0 || columns.count == 0 && columns.readHeader(fields) {
				return nil
			}
			e := entry{line: line}
			if e.spelling, e.prob, err = columns.read(fields); err != nil || e.spelling == text.BeginMarker {
				return err
			}
			if held += entryCost; held > job.Memory {
				return fmt.Errorf("the memory budget holds only %d scores; raise it", held/entryCost)
			}
			e.word, err = vocabulary.ID(rules.Normalize(e.spelling))
			e.word = cmp.Or(e.word, trie.Unknown)
			f.entries = append(f.entries, e)
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(f.entries) == 0 {
			return nil, fmt.Errorf("%s has no scores; it needs a token and its probability on each line", f.name)
		}
		s.files = append(s.files, f)
	}
	return s, nil
}

// A layout says which of a line's fields are the word and its score.
type layout struct {
	count, word, score int
	base               float64 // of the logarithm, or 0 for a probability
	quoted             bool    // the header was, so every field may be
}

// readHeader sets the layout from a file's first line, and reports whether that names the columns.
func (l *layout) readHeader(fields []string) bool {
	var names []string
	for _, field := range fields {
		names = append(names, strings.ToLower(strings.Trim(field, `"`)))
	}
	bases := []float64{0, 10, math.E, 0.5}
	for i, name := range []string{"prob", "log10", "ln", "bits"} {
		if *l = (layout{len(fields), slices.Index(names, "word"), slices.Index(names, name), bases[i], fields[0][0] == '"'}); l.word >= 0 && l.score >= 0 {
			return true
		}
	}
	*l = layout{count: 2, score: 1}
	return false
}

func (l *layout) read(fields []string) (word string, prob float64, _ error) {
	if len(fields) != l.count {
		return "", 0, fmt.Errorf("expected %d fields, with a token and its probability, but found %d", l.count, len(fields))
	}
	if word = fields[l.word]; len(word) > 2 && word[0] == '"' && word[len(word)-1] == '"' && (l.quoted || strings.Contains(word[1:len(word)-1], `""`)) {
		word = strings.ReplaceAll(word[1:len(word)-1], `""`, `"`) // as gramdb's own TSV quotes it
	}
	prob, err := strconv.ParseFloat(strings.Trim(fields[l.score], `"`), 64)
	if l.base != 0 {
		prob = math.Pow(l.base, prob)
	}
	if err != nil || !(prob >= 0 && prob <= 1) {
		return "", 0, fmt.Errorf(`%q does not give a probability from 0 to 1; for logarithms, begin the file with the line "word log10", "word ln" or "word bits"`, fields[l.score])
	}
	return word, prob, nil
}

func (s *scores) Vocabulary() family.Vocabulary { return s.vocabulary }
func (s *scores) Order() int                    { return 0 }

func (s *scores) Explain(context.Context, []trie.Word, trie.Word) ([]family.Term, error) {
	return nil, ErrOnlyItsText
}

func (s *scores) Predictor() family.Predictor {
	p := &predictor{scores: s}
	p.restart()
	return p
}

// A predictor follows each place in the files that the text so far agrees with.
// Where several do, the one that has agreed for longest comes first, and serves.
type predictor struct {
	*scores
	places []place
}

type place struct {
	*file
	next int
}

// restart allows for a new text, or for the next record of the same one.
func (p *predictor) restart() {
	p.places = slices.DeleteFunc(p.places, func(at place) bool { return at.next == 0 || at.next == len(at.entries) })
	for _, f := range p.files {
		p.places = append(p.places, place{file: f})
	}
}

// Predict follows a record to its end before it takes any score, since places
// that begin alike may part later.
func (p *predictor) Predict(ctx context.Context, words []trie.Word, out []family.Prediction) error {
	clear(out)
	unscored := len(words) - len(out)
	for i, word := range words {
		if word == trie.None {
			p.restart()
			continue
		}
		if err := p.follow(word); err != nil {
			return err
		}
		if i+1 < len(words) && words[i+1] != trie.None {
			continue
		}
		for j, at := i, p.places[0]; j >= unscored && words[j] != trie.None; j-- {
			if words[j] != trie.Begin {
				at.next--
				out[j-unscored] = family.Prediction{Prob: at.entries[at.next].prob, Order: 1}
			}
		}
	}
	return ctx.Err()
}

// follow moves past a word, and drops the places that have another.
func (p *predictor) follow(word trie.Word) error {
	if word == trie.Begin {
		return nil
	}
	furthest, agreeing := p.places[0], p.places[:0]
	for _, at := range p.places {
		if at.next >= furthest.next {
			furthest = at
		}
		if at.next == len(at.entries) {
			continue
		}
		if ok, err := p.matches(at.entries[at.next], word); err != nil {
			return err
		} else if ok {
			agreeing = append(agreeing, place{at.file, at.next + 1})
		}
	}
	if p.places = agreeing; len(agreeing) == 0 {
		return p.mismatch(furthest, word)
	}
	return nil
}

func (s *scores) matches(e entry, word trie.Word) (bool, error) {
	if e.word == word || e.spelling != text.UnknownMarker || word == trie.End {
		return e.word == word, nil
	}
	spelling, err := s.vocabulary.Word(word)
	if err != nil {
		return false, err
	}
	id, err := s.own.ID(spelling)
	return id == trie.None, err
}

func (p *predictor) mismatch(at place, word trie.Word) error {
	const remedy = "it must list the tokens of the text in order, with </s> after each sentence"
	spelling, err := p.vocabulary.Word(word)
	if err != nil {
		return err
	}
	if at.next == len(at.entries) {
		return fmt.Errorf("%s ends where the text goes on with %q; %s", at.name, spelling, remedy)
	}
	e := at.entries[at.next]
	return &text.LineError{Name: at.name, Line: e.line, Err: fmt.Errorf("the file has %q where the text has %q; %s", e.spelling, spelling, remedy)}
}
