// Package rnn is a recurrent language model: one layer of long short-term memory
// (Hochreiter and Schmidhuber, 1997) under a class-factored output. A word has one
// vector, which both stands for it as input and scores it as output.
package rnn

import (
	"context"
	"iter"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/learn"
	"github.com/gramdb/gramdb/models/internal/vec"
	"github.com/gramdb/gramdb/trie"
)

const mostHidden = 4096

// Family returns the kind "rnn".
func Family() family.Family {
	return family.Family{Options: learn.Options("hidden", "dropout", "decay"), Tunes: true, Train: train, Decode: decode}
}

type model struct {
	*family.Sequential
	shape
	weights []float32
}

// A shape lays out a network's weights, or anything else that has a value for each.
type shape struct {
	layer  *learn.Layer
	hidden int
}

// parameters are views of such values. A bias is the weight of an input that is always 1,
// and is padded to a whole vector register.
type parameters struct {
	gates vec.Matrix // input, forget, output and candidate, each over the word, the state and 1
	units vec.Matrix // the layer's, over the state and 1
}

func (s shape) size() int {
	return 4*s.hidden*(2*s.hidden+vec.Lanes) + s.layer.Units()*(s.hidden+vec.Lanes)
}

func (s shape) view(values []float32) parameters {
	gates := vec.Over(values, 4*s.hidden, 2*s.hidden+vec.Lanes)
	return parameters{gates, vec.Over(values[len(gates.Data):], s.layer.Units(), s.hidden+vec.Lanes)}
}

func newModel(s shape, weights []float32) *model {
	m := &model{shape: s, weights: weights}
	m.Sequential = m.Adapt(0, 1)
	return m
}

// Adapt returns a model that takes a step of gradient descent after every so many
// words that it reads (dynamic evaluation), on a copy of the weights.
func (m *model) Adapt(rate float64, every int) *family.Sequential {
	e := m.layer.Estimator(func() family.Reader {
		r := &reader{model: m, window: m.newWindow(m.weights, 1, every, 1), rate: float32(rate)}
		r.Output = m.layer.Output(r.score)
		return r
	})
	e.Continuous = true
	return e
}

func (m *model) Parameters() ([]string, iter.Seq[[]any]) { return m.layer.Parameters() }

func (m *model) Encode(e *family.Encoder) {
	m.layer.Encode(e)
	e.Int(m.hidden)
	e.Float32s(m.weights)
}

func decode(d *family.Decoder) (family.Model, error) {
	s := shape{learn.DecodeLayer(d), d.Below(mostHidden + 1)}
	if !d.Require(s.hidden > 0) {
		return nil, d.Err()
	}
	return newModel(s, d.Float32s(s.size())), nil
}

// A reader goes through a text a word at a time, so nothing depends on how the
// text arrives.
type reader struct {
	learn.Output
	model  *model
	window *window
	rate   float32

	last    trie.Word // the input, or None at the start of a fragment
	row     int       // of the window, for the next word
	stepped bool      // that row has taken in last
	own     []float32 // the weights, once it has adapted
}

func (r *reader) Reset(bool) {
	r.window.weights = r.model.view(r.model.weights)
	r.window.forget()
	r.last, r.row, r.stepped, r.own = trie.None, 0, false, r.own[:0]
	r.Moved()
}

func (r *reader) step() {
	if !r.stepped {
		r.window.inputs[r.row], r.stepped = r.last, true
		r.window.forward(r.row, 0, 1)
	}
}

func (r *reader) score(from int, scores []float32) {
	if r.last == trie.None {
		copy(scores, r.model.layer.Prior[from:])
		return
	}
	r.step()
	r.window.score(vec.Over(scores, 1, len(scores)), r.window.out.Slice(r.row, r.row+1), from)
}

func (r *reader) Read(_ context.Context, word trie.Word) error {
	if word == trie.Begin {
		word = trie.End // one boundary ends a sentence and begins the next
		if r.last == trie.End {
			return nil
		}
	}
	if w := r.window; r.last != trie.None {
		r.step()
		w.targets[r.row] = word
		if r.row = (r.row + 1) % len(w.targets); r.row == 0 && r.rate > 0 {
			if len(r.own) == 0 {
				r.own = append(r.own, r.model.weights...)
				w.weights = r.model.view(r.own)
			}
			w.backward(w.weights, -r.rate)
		}
	}
	r.last, r.stepped = word, false
	r.Moved()
	return nil
}
