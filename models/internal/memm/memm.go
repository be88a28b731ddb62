// Package memm is the family of maximum-entropy Markov models (Ratnaparkhi, 1996;
// McCallum, Freitag and Pereira, 2000). Each is a tagger: a log-linear model of
// a token's tag, given the sentence and the tags before it.
// docs/tagging.md lists the features.
package memm

import (
	"iter"
	"math"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/fit"
	"github.com/gramdb/gramdb/models/internal/tagging"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Family returns the family's entry for the table in package models.
func Family() family.Family {
	return family.Family{Options: []string{"word", "tag", "features", "order", "l2", "iterations"}, Train: train, Decode: decode}
}

// beam is the share of the best history's weight below which one is not followed.
const beam = 1e-6

// lastResort weighs a valid step that belies a label's guess of whether its span
// goes on. A model of little text may have no other way through a sentence.
const lastResort = 1e-30

// An outcome is a label: a tag, and whether its span goes on. Deciding that a token
// early tells the model more than B and I alone do.
type outcome struct {
	tag    int
	goesOn bool
}

type model struct {
	layout tagging.Layout
	order  int
	tags   []string
	scheme tagging.Scheme
	labels []outcome // the next number is the edge of a sentence

	templates []template
	observed  int
	atoms     *text.Lexicon
	features  []feature
	numbers   map[feature]int32

	// Feature f has the weights from starts[f] up to starts[f+1], each for a label, in order.
	starts  []int32
	targets []uint16
	weights []float64
}

func newModel(layout tagging.Layout, order int) *model {
	m := &model{layout: layout, order: order, atoms: text.NewLexicon(), numbers: map[feature]int32{}, starts: []int32{0}}
	m.templates, m.observed = templates(len(layout.Inputs)-1, order)
	return m
}

// score adds a feature's weights to the labels' scores.
func (m *model) score(scores, weights []float64, f int32) {
	from, to := m.starts[f], m.starts[f+1]
	if weights = weights[from:to]; len(weights) == len(scores) {
		for i, w := range weights {
			scores[i] += w
		}
		return
	}
	for i, target := range m.targets[from:to] {
		scores[target] += weights[i]
	}
}

func (m *model) Encode(e *family.Encoder) {
	m.layout.Encode(e)
	e.Int(m.order - 1)
	e.Int(int(m.scheme))
	e.Int(len(m.tags))
	for _, tag := range m.tags {
		e.Text(tag)
	}
	e.Int(len(m.labels))
	for _, l := range m.labels {
		e.Int(l.tag)
		e.Bool(l.goesOn)
	}
	e.Int(m.atoms.Len() - int(trie.FirstWord))
	for atom := trie.FirstWord; int(atom) < m.atoms.Len(); atom++ {
		e.Text(string(m.atoms.Word(atom)))
	}
	e.Int(len(m.features))
	for i, f := range m.features {
		for _, value := range f[:1+len(m.templates[f[0]])] {
			e.Uint(uint64(value))
		}
		e.Int(int(m.starts[i+1] - m.starts[i]))
		for _, target := range m.targets[m.starts[i]:m.starts[i+1]] {
			e.Int(int(target))
		}
	}
	weights := make([]float32, len(m.weights))
	for i, w := range m.weights {
		weights[i] = float32(w)
	}
	e.Float32s(weights)
}

func decode(d *family.Decoder) (family.Model, error) {
	m := newModel(tagging.DecodeLayout(d), 1+d.Below(3))
	m.scheme = tagging.Scheme(d.Below(int(tagging.BIOES) + 1))
	for range d.Below(tagging.MaxTags + 1) {
		m.tags = append(m.tags, d.Text())
	}
	for range d.Below(2*len(m.tags) + 1) {
		m.labels = append(m.labels, outcome{d.Below(len(m.tags)), d.Bool()})
	}
	for range d.Len() {
		m.atoms.Intern([]byte(d.Text()))
	}
	n := d.Len()
	m.numbers = make(map[feature]int32, min(n, 1<<20))
	for i := 0; i < n && d.Err() == nil; i++ {
		f := feature{uint32(d.Below(len(m.templates)))}
		for j := range m.templates[f[0]] {
			limit := m.atoms.Len()
			if m.templates[f[0]][j].view == label {
				limit = len(m.labels) + 1
			}
			f[1+j] = uint32(d.Below(limit))
		}
		for range d.Below(len(m.labels) + 1) {
			m.targets = append(m.targets, uint16(d.Below(len(m.labels))))
		}
		m.features, m.numbers[f], m.starts = append(m.features, f), int32(i), append(m.starts, int32(len(m.targets)))
	}
	weights := d.Float32s(len(m.targets))
	m.weights = make([]float64, len(weights))
	for i, w := range weights {
		m.weights[i] = float64(w)
		d.Require(!math.IsInf(m.weights[i], 0))
	}
	d.Require(len(m.labels) > 0)
	return m, d.Err()
}

// labelName is the tag, with "+" if its span goes on.
func (m *model) labelName(l int) string {
	if m.labels[l].goesOn {
		return m.tags[m.labels[l].tag] + "+"
	}
	return m.tags[m.labels[l].tag]
}

func (m *model) Parameters() ([]string, iter.Seq[[]any]) {
	return []string{"feature", "tag", "weight"}, func(yield func([]any) bool) {
		for i, f := range m.features {
			name := m.describe(f)
			for at := m.starts[i]; at < m.starts[i+1]; at++ {
				if !yield([]any{name, m.labelName(int(m.targets[at])), m.weights[at]}) {
					return
				}
			}
		}
	}
}

func (m *model) Layout() tagging.Layout { return m.layout }
func (m *model) Tags() []string         { return m.tags }

// step weighs one label's following another, either being the edge.
func (m *model) step(last, next int) float64 {
	var a, b string
	goesOn := false
	if last < len(m.labels) {
		a, goesOn = m.tags[m.labels[last].tag], m.labels[last].goesOn
	}
	if next < len(m.labels) {
		b = m.tags[m.labels[next].tag]
	}
	switch {
	case !m.scheme.Allows(a, b):
		return 0
	case m.scheme != tagging.Free && goesOn != tagging.Joined(a, b):
		return lastResort
	}
	return 1
}

func (m *model) Trellis() tagging.Trellis {
	n := len(m.labels)
	t := &trellis{model: m, Grid: tagging.Grid{Pairs: m.order == 3, Edge: []int{n}}, every: tagging.Every(n), probs: make([]float64, n)}
	for last := range n + 1 {
		for next := range n + 1 {
			weight := m.step(last, next)
			t.strict, t.lenient = append(t.strict, math.Floor(weight)), append(t.lenient, weight)
		}
	}
	return t
}

// A trellis weighs a valid tagging by its probability given the sentence.
type trellis struct {
	*model
	tagging.Grid
	every []int
	// The weights of steps between labels: without the last resort, with it, and in use.
	strict, lenient, valid []float64
	page                   page
	scores                 []float64 // of each token's labels, from the sentence alone
	probs                  []float64
}

func (t *trellis) Load(s *conll.Sentence, whole bool) float64 {
	t.read(&t.page, s, t.atoms.Find)
	t.Candidates, t.scores = t.Candidates[:0], t.scores[:0]
	for i := range s.Len() {
		clear(t.probs)
		t.apply(0, t.observed, i, 0, 0)
		t.Candidates, t.scores = append(t.Candidates, t.every), append(t.scores, t.probs...)
	}
	if t.valid = t.strict; whole {
		t.valid = t.lenient
		return 0
	}
	return beam
}

// apply adds the scores of a run of templates to t.probs.
func (t *trellis) apply(from, to, i, earlier, last int) {
	for template := from; template < to; template++ {
		if f, ok := t.numbers[t.feature(&t.page, template, i, earlier, last)]; ok {
			t.score(t.probs, t.weights, f)
		}
	}
}

func (t *trellis) Tag(layer, state int) int { return t.labels[t.Label(layer, state)].tag }

func (t *trellis) Arcs(layer, from int) (int, []float64) {
	n := len(t.labels)
	earlier, last, first := t.Step(layer, from)
	valid := t.valid[last*(n+1):][:n+1]
	if layer == t.Len() {
		return 0, valid[n:]
	}
	copy(t.probs, t.scores[layer*n:])
	t.apply(t.observed, len(t.templates), layer, earlier, last)
	fit.Softmax(t.probs, t.probs, 1)
	for i := range t.probs {
		t.probs[i] *= valid[i]
	}
	return first, t.probs
}
