// Package tagging is what the taggers share: the columns that they read, the
// rules of span tags, the shape of their trellises, decoding and evaluation.
package tagging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/lattice"
	"github.com/gramdb/gramdb/store/text"
)

// Limits on a tagger.
const (
	MaxTags     = 1024
	maxColumn   = 1000
	maxFeatures = 32
	maxStates   = 1 << 25 // in one sentence's trellis
)

// form is the column of the word in CoNLL-U.
const form = 2

// ErrTooManyTags is the error past MaxTags.
var ErrTooManyTags = fmt.Errorf("there are over %d different tags; check that tag= names the right column", MaxTags)

// A Tagger is a trained model that gives each token a tag.
type Tagger interface {
	// Layout says what it reads.
	Layout() Layout
	Tags() []string
	// Trellis returns one for a goroutine to use again and again.
	Trellis() Trellis
}

// A Trellis holds the taggings of a sentence.
type Trellis interface {
	lattice.Trellis
	// Load turns to a sentence, and returns the beam to search it with. Unless
	// whole, it may leave out very unlikely tags.
	Load(s *conll.Sentence, whole bool) (beam float64)
	// Tag returns the index in Tags of a state's tag.
	Tag(layer, state int) int
}

// A Layout is how a tagger reads files.
type Layout struct {
	Inputs []int      // the columns of the word and then the features, from 1
	Tag    int        // the column of the tag, or 0 if it was trained without
	Rules  text.Rules // for plain text
	// Universal says that the columns are those of CoNLL-U.
	Universal bool
}

// LayoutOf reads the options word, features and tag.
func LayoutOf(job *family.Job) (Layout, error) {
	word, tag := 1, 2
	universal := len(job.Sources) > 0 && conll.FormatOf(job.Sources[0]) == conll.Universal
	if universal {
		word, tag = form, 4
	}
	l := Layout{Inputs: append([]int{job.Int("word", word, 1, maxColumn)}, job.Ints("features", 1, maxColumn)...), Tag: job.Int("tag", tag, 1, maxColumn)}
	l.Universal = universal
	switch {
	case job.Err() != nil:
		return l, job.Err()
	case slices.Contains(l.Inputs, l.Tag):
		return l, fmt.Errorf("column %d cannot be both the tag and what it is predicted from; set word=, features= and tag= to different columns", l.Tag)
	case len(l.Inputs) > 1+maxFeatures:
		return l, fmt.Errorf("a tagger takes at most %d feature columns", maxFeatures)
	}
	return l, nil
}

// Tagged returns the columns of tagged text: the inputs, and last the tag.
func (l Layout) Tagged() []int { return append(slices.Clip(l.Inputs), l.Tag) }

// Encode writes a layout of LayoutOf.
func (l Layout) Encode(e *family.Encoder) {
	if l.Universal {
		e.Int(0) // which no number of inputs is
	}
	e.Int(len(l.Inputs))
	for _, column := range l.Tagged() {
		e.Int(column - 1)
	}
}

// DecodeLayout reads one.
func DecodeLayout(d *family.Decoder) (l Layout) {
	inputs := d.Below(2 + maxFeatures)
	if l.Universal = inputs == 0; l.Universal {
		inputs = d.Below(2 + maxFeatures)
	}
	for range inputs {
		l.Inputs = append(l.Inputs, 1+d.Below(maxColumn))
	}
	l.Tag = 1 + d.Below(maxColumn)
	d.Require(len(l.Inputs) > 0)
	return l
}

// Scan is conll.Read of the layout's columns: with opts.Plain those of text to be
// tagged, and otherwise the tag too. It refuses a source whose columns mean other things.
func (l Layout) Scan(ctx context.Context, sources []text.Source, opts conll.Options, use func(batch []conll.Sentence, idle bool) error) error {
	opts.Rules = l.Rules
	for _, source := range sources {
		if opts.Columns = l.Tagged(); opts.Plain {
			opts.Columns = l.Inputs
		}
		switch format := conll.FormatOf(source); {
		case l.Universal && format == "" && !opts.Plain:
			source.Format = conll.Universal
		case l.Universal && format == conll.Columns:
			return fmt.Errorf("%s is read as conll, but the model's columns are those of CoNLL-U; give it CoNLL-U with the format conllu, or train a model on conll", source.Name)
		case !l.Universal && format == conll.Universal && len(opts.Columns) > 1:
			return fmt.Errorf("%s is CoNLL-U, but the model's columns of features and tags are those of conll; give it such columns, or train a model on CoNLL-U alone", source.Name)
		case !l.Universal && format == conll.Universal:
			opts.Columns = []int{form}
		}
		if err := conll.Read(ctx, []text.Source{source}, opts, use); err != nil {
			return err
		}
	}
	return nil
}

// Read visits a job's tagged sentences, keeps its totals, and counts their tags.
func (l Layout) Read(ctx context.Context, job *family.Job, visit func(*conll.Sentence) error) (*Census, error) {
	census := new(Census)
	opts := conll.Options{Budget: text.Options{Threads: job.Threads, Memory: job.Memory / 8}, Notice: job.Notice}
	return census, l.Scan(ctx, job.Sources, opts, func(batch []conll.Sentence, _ bool) error {
		job.Progress("reading", -1)
		for i := range batch {
			s := &batch[i]
			if err := visit(s); err != nil {
				return s.Fault(err)
			}
			census.Count(s)
			job.Sentences, job.Tokens = job.Sentences+1, job.Tokens+int64(s.Len())+1
		}
		return nil
	})
}

// Shape spells a word's kinds of character, without repeats: "Xx-d" for "Boeing-747".
func Shape(word string) string {
	shape, last := make([]byte, 0, 16), rune(0)
	for _, r := range word {
		switch {
		case unicode.IsUpper(r):
			r = 'X'
		case unicode.IsLetter(r) || unicode.IsMark(r):
			r = 'x'
		case unicode.IsDigit(r):
			r = 'd'
		}
		if r != last {
			shape, last = utf8.AppendRune(shape, r), r
		}
	}
	return string(shape)
}

// Suffix returns the last n characters of a word, and whether it has so many.
func Suffix(word string, n int) (string, bool) {
	start := len(word)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(word[:start])
		start -= size
	}
	return word[start:], n == 0
}

// A Grid is the shape of a trellis whose states are a token's label or, with
// Pairs, that and the one before.
type Grid struct {
	Pairs      bool
	Edge       []int   // only the label that stands beyond either end
	Candidates [][]int // the labels of each token
}

// At returns the labels that a layer can have.
func (g *Grid) At(layer int) []int {
	if layer < 0 || layer >= len(g.Candidates) {
		return g.Edge
	}
	return g.Candidates[layer]
}

// Len and Width are those of a lattice.Trellis.

func (g *Grid) Len() int { return len(g.Candidates) }

func (g *Grid) Width(layer int) int {
	if g.Pairs {
		return len(g.At(layer-1)) * len(g.Candidates[layer])
	}
	return len(g.Candidates[layer])
}

// Label returns the label of a state's own token.
func (g *Grid) Label(layer, state int) int {
	labels := g.Candidates[layer]
	return labels[state%len(labels)]
}

// Step returns the last two labels of a state in the layer before, and the first
// state that it leads to. Without Pairs the earlier label is the edge.
func (g *Grid) Step(layer, from int) (earlier, last, first int) {
	labels := g.At(layer - 1)
	if !g.Pairs {
		return g.Edge[0], labels[from], 0
	}
	before, at := uint32(from)/uint32(len(labels)), uint32(from)%uint32(len(labels))
	if layer < len(g.Candidates) {
		first = int(at) * len(g.Candidates[layer])
	}
	return g.At(layer - 2)[before], labels[at], first
}

// Every returns the labels below n.
func Every(n int) []int {
	labels := make([]int, n)
	for i := range labels {
		labels[i] = i
	}
	return labels
}

// A Decoder tags sentences, on one goroutine.
type Decoder struct {
	trellis Trellis
	tags    []string
	solver  lattice.Solver
	path    []int
}

// NewDecoder returns a decoder of a tagger that has tags.
func NewDecoder(t Tagger) *Decoder { return &Decoder{trellis: t.Trellis(), tags: t.Tags()} }

// Tag fills tags and, unless it is nil, probs with each tag's posterior probability.
func (d *Decoder) Tag(s *conll.Sentence, greedy bool, tags []string, probs []float64) error {
	t, search := d.trellis, d.solver.Viterbi
	if greedy {
		search = d.solver.Greedy
	}
	d.path = slices.Grow(d.path[:0], s.Len())[:s.Len()]
	for _, whole := range [...]bool{false, true} {
		d.solver.Beam = t.Load(s, whole)
		states := 0
		for i := range d.path {
			states += t.Width(i)
		}
		if states > maxStates {
			return s.Fault(errors.New("this sentence is too long for a model with so many tags; split it, or train with order=2"))
		}
		if !search(t, d.path) || probs != nil && !(d.solver.Forward(t) > -1e300) {
			continue
		}
		for i, state := range d.path {
			tags[i] = d.tags[t.Tag(i, state)]
		}
		if probs != nil {
			d.posteriors(probs)
		}
		return nil
	}
	return s.Fault(errors.New("the model's tags cannot make valid spans of this sentence; train it on more text"))
}

func (d *Decoder) posteriors(probs []float64) {
	t := d.trellis
	d.solver.Backward(t, nil)
	for i, chosen := range d.path {
		tag, sum := t.Tag(i, chosen), 0.0
		for state := range t.Width(i) {
			if p := d.solver.Posterior(i, state); p > 0 && t.Tag(i, state) == tag {
				sum += p
			}
		}
		probs[i] = min(sum, 1)
	}
}
