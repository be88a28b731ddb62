package rnn

import (
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/vec"
	"github.com/gramdb/gramdb/trie"
)

// A window is the network unrolled over a few steps of some streams of text. It
// has a row for each stream at step 0, then for each at step 1, and so on.
//
// Threads divide the values to be computed, never the terms of one sum, so the
// result is the same on any number of them.
type window struct {
	shape
	weights                 parameters
	streams, steps, threads int

	// The caller sets these, by row.
	inputs, targets []trie.Word
	fresh           []bool      // the stream's state is forgotten first
	keepIn, keepOut [][]float32 // dropout's factors

	state, cell vec.Matrix // by stream, after its latest step

	in       vec.Matrix // the word's vector, the state before, and 1
	gates    vec.Matrix // their values, which backward turns into derivatives
	before   vec.Matrix // the cell
	squashed vec.Matrix // tanh of the cell after
	out      vec.Matrix // the state after, and 1

	// Derivatives of the loss: by out through each of a word's two choices, by the
	// word's vector, and for each stream by what it carries.
	dClass, dWord, dIn, dState, dCell vec.Matrix
	groups                            [][]int32
	scratch                           [][]float32 // by thread
}

func (s shape) newWindow(weights []float32, streams, steps, threads int) *window {
	rows, h := streams*steps, s.hidden
	keepAll := slices.Repeat([][]float32{slices.Repeat([]float32{1}, h)}, rows)
	w := &window{shape: s, weights: s.view(weights), streams: streams, steps: steps, threads: threads,
		inputs: make([]trie.Word, rows), targets: make([]trie.Word, rows), fresh: make([]bool, rows),
		keepIn: keepAll, keepOut: slices.Clone(keepAll), scratch: make([][]float32, threads),
		state: vec.New(streams, h), cell: vec.New(streams, h), dState: vec.New(streams, h), dCell: vec.New(streams, h),
		in: vec.New(rows, 2*h+vec.Lanes), gates: vec.New(rows, 4*h), out: vec.New(rows, h+vec.Lanes),
		before: vec.New(rows, h), squashed: vec.New(rows, h), dClass: vec.New(rows, h), dWord: vec.New(rows, h), dIn: vec.New(rows, h)}
	for row := range rows {
		w.in.Row(row)[2*h], w.out.Row(row)[h] = 1, 1
	}
	return w
}

func (w *window) forget() {
	clear(w.state.Data)
	clear(w.cell.Data)
}

// share gives each thread a range of n things.
func (w *window) share(n int, do func(from, to int)) {
	parts := min(w.threads, (n+3)/4)
	family.Share(parts, parts, func(_, part int) { do(n*part/parts, n*(part+1)/parts) })
}

// run takes every step forward.
func (w *window) run() {
	w.share(w.streams, func(from, to int) {
		for step := range w.steps {
			w.forward(step, from, to)
		}
	})
}

func (w *window) gatesOf(row int) (input, forget, output, candidate []float32) {
	g, h := w.gates.Row(row), w.hidden
	return g[:h], g[h:][:h], g[2*h:][:h], g[3*h:][:h]
}

// forward takes one step in the streams [from, to).
func (w *window) forward(step, from, to int) {
	h, first := w.hidden, step*w.streams
	for s := from; s < to; s++ {
		row := first + s
		if w.fresh[row] {
			clear(w.state.Row(s))
			clear(w.cell.Row(s))
		}
		in, word := w.in.Row(row), w.weights.units.Row(w.layer.Unit(w.inputs[row]))
		for j, keep := range w.keepIn[row] {
			in[j] = keep * word[j]
		}
		copy(in[h:], w.state.Row(s))
		copy(w.before.Row(row), w.cell.Row(s))
	}
	vec.Dots(w.gates.Slice(first+from, first+to), w.in.Slice(first+from, first+to), w.weights.gates)
	for s := from; s < to; s++ {
		row := first + s
		input, forget, output, candidate := w.gatesOf(row)
		vec.Sigmoid(w.gates.Row(row)[:3*h])
		vec.Tanh(candidate)
		cell, squashed, state, out := w.cell.Row(s), w.squashed.Row(row), w.state.Row(s), w.out.Row(row)
		for j := range cell {
			cell[j] = forget[j]*cell[j] + input[j]*candidate[j]
		}
		copy(squashed, cell)
		vec.Tanh(squashed)
		for j, keep := range w.keepOut[row] {
			state[j] = output[j] * squashed[j]
			out[j] = keep * state[j]
		}
	}
}

// score fills a row of scores, for the units from one on, for each row of out.
func (w *window) score(scores, out vec.Matrix, from int) {
	vec.Dots(scores, out, w.weights.units.Slice(from, from+scores.Cols))
	for i := range scores.Rows {
		row := scores.Row(i)
		for j, prior := range w.layer.Prior[from:][:len(row)] {
			row[j] += prior
		}
	}
}

// backward adds scale times the gradient of the targets' loss to sum. That may be
// the weights themselves, since each is last read before it is first changed.
func (w *window) backward(sum parameters, scale float32) {
	h := w.hidden
	w.groups = w.layer.Group(w.groups, w.targets)
	family.Share(w.threads, len(w.groups), func(thread, choice int) {
		if rows := w.groups[choice]; len(rows) > 0 {
			w.backChoice(thread, choice, rows, sum.units, scale)
		}
	})
	w.share(w.streams, func(from, to int) {
		clear(w.dState.Slice(from, to).Data)
		clear(w.dCell.Slice(from, to).Data)
		for step := w.steps - 1; step >= 0; step-- {
			w.backStep(step, from, to)
		}
	})
	w.share(len(w.inputs), func(from, to int) {
		dIn := w.dIn.Slice(from, to)
		clear(dIn.Data)
		vec.AddProduct(dIn, w.gates.Slice(from, to), w.weights.gates.Columns(0, h))
	})
	w.share(4*h, func(from, to int) { vec.AddOuter(sum.gates.Slice(from, to), w.gates.Columns(from, to), w.in) })
	for row, input := range w.inputs {
		word, d := sum.units.Row(w.layer.Unit(input)), w.dIn.Row(row)
		for j, keep := range w.keepIn[row] {
			word[j] += keep * d[j]
		}
	}
}

// backChoice is the output layer's part of backward, for the rows that make one choice.
func (w *window) backChoice(thread, choice int, rows []int32, sum vec.Matrix, scale float32) {
	from, to := w.layer.Range(choice)
	n, space := len(rows), &w.scratch[thread]
	*space = slices.Grow((*space)[:0], n*(w.out.Cols+w.hidden+to-from))
	out := vec.Over(*space, n, w.out.Cols)
	dOut := vec.Over(out.Data[len(out.Data):], n, w.hidden)
	scores := vec.Over(dOut.Data[len(dOut.Data):], n, to-from)
	for i, row := range rows {
		copy(out.Row(i), w.out.Row(int(row)))
	}
	w.score(scores, out, from)
	for i, row := range rows {
		w.layer.Gradient(choice, w.targets[row], scores.Row(i), scale)
	}
	clear(dOut.Data)
	vec.AddProduct(dOut, scores, w.weights.units.Slice(from, to).Columns(0, w.hidden))
	vec.AddOuter(sum.Slice(from, to), scores, out)
	d := w.dWord
	if choice == 0 {
		d = w.dClass
	}
	for i, row := range rows {
		copy(d.Row(int(row)), dOut.Row(i))
	}
}

// backStep undoes forward, carrying dState and dCell to the step before.
func (w *window) backStep(step, from, to int) {
	first := step * w.streams
	for s := from; s < to; s++ {
		row := first + s
		input, forget, output, candidate := w.gatesOf(row)
		before, squashed, dClass, dWord := w.before.Row(row), w.squashed.Row(row), w.dClass.Row(row), w.dWord.Row(row)
		dState, dCell := w.dState.Row(s), w.dCell.Row(s)
		for j, keep := range w.keepOut[row] {
			i, f, o, c, t := input[j], forget[j], output[j], candidate[j], squashed[j]
			dh := dState[j] + keep*(dClass[j]+dWord[j])
			dc := dCell[j] + dh*o*(1-t*t)
			input[j], forget[j], output[j], candidate[j] = dc*c*i*(1-i), dc*before[j]*f*(1-f), dh*t*o*(1-o), dc*i*(1-c*c)
			dState[j], dCell[j] = 0, dc*f
		}
	}
	if step == 0 {
		return
	}
	vec.AddProduct(w.dState.Slice(from, to), w.gates.Slice(first+from, first+to), w.weights.gates.Columns(w.hidden, 2*w.hidden))
	for s := from; s < to; s++ {
		if w.fresh[first+s] {
			clear(w.dState.Row(s))
			clear(w.dCell.Row(s))
		}
	}
}
