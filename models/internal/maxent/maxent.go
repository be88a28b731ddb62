// Package maxent is a maximum-entropy language model. Each of a word's two choices,
// of its class and then of itself, is a softmax over sums of weights, with a weight
// for every context and class, and every context and word, that training saw together.
package maxent

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/learn"
	"github.com/gramdb/gramdb/trie"
)

// Family returns the kind "maxent".
func Family() family.Family {
	return family.Family{Options: learn.Options("order", "l1", "l2"), Tunes: true, Train: train, Decode: decode}
}

// A model numbers its contexts breadth first in a reverse trie, from 0 for the empty one.
type model struct {
	*family.Sequential
	layer *learn.Layer
	order int
	// contexts ascend. Each is the key of its parent and the word that it adds.
	contexts []uint64
	// The features of context c are from first[c] to first[c+1], by unit.
	first   []uint32
	units   []uint32
	weights []float32
}

func key(context, item uint32) uint64 { return uint64(context)<<32 | uint64(item) }

func newModel(layer *learn.Layer, order int) *model {
	m := &model{layer: layer, order: order, contexts: []uint64{0}, first: []uint32{0}}
	m.Sequential = layer.Estimator(func() family.Reader {
		r := &reader{model: m}
		r.Output = layer.Output(r.score)
		return r
	})
	m.Span = order
	return m
}

func (m *model) child(context uint32, word trie.Word) (_ uint32, ok bool) {
	at, ok := slices.BinarySearch(m.contexts, key(context, uint32(word)))
	return uint32(at), ok
}

// A span is a range of features.
type span struct{ from, to int }

// features returns those that a context has for the units [from, to).
func (m *model) features(context uint32, from, to int) span {
	first := int(m.first[context])
	units := m.units[first:m.first[context+1]]
	skip, _ := slices.BinarySearch(units, uint32(from))
	n, _ := slices.BinarySearch(units[skip:min(len(units), skip+to-from)], uint32(to))
	return span{first + skip, first + skip + n}
}

// score fills in the scores of the units from one on, after the contexts of a path.
// It appends the features that it used to spans.
func (m *model) score(spans []span, path []uint32, from int, scores []float32) []span {
	copy(scores, m.layer.Prior[from:])
	for _, context := range path {
		s := m.features(context, from, from+len(scores))
		if s.from == s.to {
			break // nor has any longer context
		}
		weights := m.weights[s.from:s.to]
		for i, unit := range m.units[s.from:s.to] {
			scores[int(unit)-from] += weights[i]
		}
		spans = append(spans, s)
	}
	return spans
}

type reader struct {
	learn.Output
	model  *model
	recent []trie.Word // latest first
	path   []uint32    // the contexts that they match, shortest first
	spans  []span
}

func (r *reader) Reset(start bool) {
	r.recent, r.path = r.recent[:0], append(r.path[:0], 0)
	if r.Moved(); start {
		r.push(trie.Begin)
	}
}

func (r *reader) Read(_ context.Context, word trie.Word) error {
	r.Moved()
	r.push(word)
	return nil
}

func (r *reader) push(word trie.Word) {
	r.recent = slices.Insert(r.recent, 0, word)
	r.recent, r.path = r.recent[:min(len(r.recent), r.model.order-1)], r.path[:1]
	for i, word := range r.recent {
		context, ok := r.model.child(r.path[i], word)
		if !ok {
			break
		}
		r.path = append(r.path, context)
	}
}

func (r *reader) score(from int, scores []float32) {
	r.spans = r.model.score(r.spans[:0], r.path, from, scores)
}

// Matched returns the length of the longest n-gram with a weight that a word would end.
func (r *reader) Matched(word trie.Word) (n int) {
	unit := r.model.layer.Unit(word)
	for n = 1; n < len(r.path); n++ {
		if s := r.model.features(r.path[n], unit, unit+1); s.from == s.to {
			break
		}
	}
	return n
}

func (m *model) Parameters() ([]string, iter.Seq[[]any]) { return m.layer.Parameters() }

// Encode writes each context's parent as a difference from the last, its word and
// its units, and then all the weights.
func (m *model) Encode(e *family.Encoder) {
	m.layer.Encode(e)
	e.Int(m.order)
	e.Int(len(m.contexts))
	var parent uint64
	for c, k := range m.contexts {
		e.Uint(k>>32 - parent)
		e.Uint(k & math.MaxUint32)
		parent = k >> 32
		e.Uint(uint64(m.first[c+1] - m.first[c]))
		var next uint32
		for _, unit := range m.units[m.first[c]:m.first[c+1]] {
			e.Uint(uint64(unit - next))
			next = unit + 1
		}
	}
	e.Float32s(m.weights)
}

func decode(d *family.Decoder) (family.Model, error) {
	layer, order, contexts := learn.DecodeLayer(d), d.Below(trie.MaxOrder+1), d.Len()
	if !d.Require(order > 0 && contexts > 0) {
		return nil, d.Err()
	}
	m, parent := newModel(layer, order), 0
	m.contexts, m.first = make([]uint64, contexts), slices.Grow(m.first, contexts)
	for c := range m.contexts {
		parent += d.Below(contexts)
		m.contexts[c] = key(uint32(parent), uint32(d.Below(int(layer.Words.Limit()))))
		for n, next := d.Len(), 0; n > 0; n-- {
			next += d.Below(layer.Units()-next) + 1
			m.units = append(m.units, uint32(next-1))
		}
		m.first = append(m.first, uint32(len(m.units)))
	}
	m.weights = d.Float32s(len(m.units))
	return m, nil
}
