package pdfa

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/fit"
	"github.com/gramdb/gramdb/trie"
)

// maxSymbols bounds the alphabet, in whose square the weights grow.
const maxSymbols = 1000

// Piecewise is piecewise, for the table of trained models.
func Piecewise() family.Family {
	return family.Family{Options: []string{"l2", "iterations", "tokens", "lowercase", "prose"}, Train: trainPiecewise, Decode: decodePiecewise}
}

// A piecewise model makes a word's probability proportional to the exponential of
// a sum: its own weight, and its weight after each distinct word that came before.
//
// Words are counted from End here. There is a row of weights for each earlier
// word; that of End, which never is one, has the words' own.
type piecewise struct {
	family.Sequential
	weights []float64
}

func newPiecewise(words *family.Words, frequencies, weights []float64) *piecewise {
	p := &piecewise{weights: weights}
	p.Words, p.Frequencies = words, frequencies
	p.NewReader = func() family.Reader {
		n := words.Size()
		return &piecewiseReader{weights: weights, seen: make([]bool, n), sums: make([]float64, n), probs: make([]float64, n)}
	}
	return p
}

// A sample is the training text as a tree of histories. A history is the distinct
// words so far, and all that share one are predicted alike.
type sample struct {
	histories []history // the empty one first, and each after its parent
	size      int       // of the alphabet
	total     float64   // of the counts
}

type history struct {
	parent, added int32 // it is its parent and one more word
	depth         int32
	total         float64
	followers     []follower
}

type follower struct {
	word  int32
	next  int32 // the history after it
	count float64
}

const historyBytes = 160 // about what one takes, besides its followers and its key

func readSample(ctx context.Context, job *family.Job, words *family.Words) (*sample, error) {
	s := &sample{histories: make([]history, 1)}
	bySet := map[string]int32{}
	var held int64
	var set [(maxSymbols + 2 + 63) / 64]uint64
	var key []byte
	err := job.Read(ctx, words, func(sentence family.Sentence) error {
		if s.size = words.Size(); s.size-2 > maxSymbols {
			return fmt.Errorf(`piecewise takes at most %d distinct symbols; if each character is one, train with tokens="chars"`, maxSymbols)
		}
		clear(set[:])
		at, weight := int32(0), float64(sentence.Weight)
		for _, w := range sentence.Words {
			word, h := int32(w-trie.End), &s.histories[at]
			h.total, s.total = h.total+weight, s.total+weight
			isNew := word > 0 && set[word/64]&(1<<(word%64)) == 0
			set[word/64] |= 1 << (word % 64)
			i := slices.IndexFunc(h.followers, func(f follower) bool { return f.word == word })
			if i < 0 {
				i, held, h.followers = len(h.followers), held+32, append(h.followers, follower{word: word, next: at})
			}
			f := &h.followers[i]
			if f.count += weight; isNew && f.next == at {
				key = key[:0]
				for _, bits := range set {
					key = binary.AppendUvarint(key, bits)
				}
				if f.next = bySet[string(key)]; f.next == 0 {
					f.next, held = int32(len(s.histories)), held+historyBytes+int64(len(key))
					bySet[string(key)] = f.next
					s.histories = append(s.histories, history{parent: at, added: word, depth: h.depth + 1})
				}
			}
			at = f.next
		}
		return job.Afford(held + 8*fit.Vectors*int64(s.size*s.size))
	})
	return s, err
}

// objective returns the negative log-likelihood plus l2/2 times the squared
// weights, for each token. It is convex (Shibata and Heinz, 2019).
//
// It walks the histories depth first. A history's sums are its parent's and one
// row, and its errors count for that row and pass up to the parent. So each takes
// time in the size of the alphabet, however many words it has.
func (s *sample) objective(ctx context.Context, l2 float64) fit.Objective {
	n, children := s.size, make([][]int32, len(s.histories))
	for i, h := range s.histories[1:] {
		children[h.parent] = append(children[h.parent], int32(i+1))
	}
	sums, errs := make([]float64, (n+1)*n), make([]float64, (n+1)*n) // a row for each depth, after one of zeros
	return func(x, gradient []float64) (loss float64) {
		for i, w := range x {
			loss, gradient[i] = loss+l2/2*w*w, l2*w
		}
		var visit func(at int32)
		visit = func(at int32) {
			h := &s.histories[at]
			depth := int(h.depth)
			sum, e := row(sums, n, depth+1), row(errs, n, depth+1)
			copy(sum, row(sums, n, depth))
			add(sum, row(x, n, int(h.added)))
			loss += h.total * fit.Softmax(e, sum, h.total)
			for _, f := range h.followers {
				loss, e[f.word] = loss-f.count*sum[f.word], e[f.word]-f.count
			}
			for _, child := range children[at] {
				if ctx.Err() == nil {
					visit(child)
					add(e, row(errs, n, depth+2))
				}
			}
			add(row(gradient, n, int(h.added)), e)
		}
		visit(0)
		for i := range gradient {
			gradient[i] /= s.total
		}
		return loss / s.total
	}
}

func row(matrix []float64, width, i int) []float64 { return matrix[i*width : (i+1)*width] }

func add(to, values []float64) {
	for i, v := range values {
		to[i] += v
	}
}

func trainPiecewise(ctx context.Context, job *family.Job) (family.Model, error) {
	l2, iterations, words := job.Number("l2", 0.1, 0, 1e12), job.Int("iterations", 500, 1, 1e6), family.NewWords(job.Rules())
	if err := job.Err(); err != nil {
		return nil, err
	}
	s, err := readSample(ctx, job, words)
	if err != nil {
		return nil, err
	} else if s.total == 0 {
		return nil, errors.New("there is no text to train on")
	}
	frequencies, weights := slices.Repeat([]float64{1}, int(words.Limit())), make([]float64, s.size*s.size)
	clear(frequencies[:trie.End])
	for _, h := range s.histories {
		for _, f := range h.followers {
			frequencies[trie.End+trie.Word(f.word)] += f.count
		}
	}
	family.Normalise(frequencies)
	_, err = fit.Minimize(ctx, s.objective(ctx, l2), weights, fit.Options{
		Iterations: iterations, Tolerance: 1e-9, Progress: func(done float64) { job.Progress("fitting", done) }})
	return newPiecewise(words, frequencies, weights), err
}

type piecewiseReader struct {
	weights     []float64
	seen        []bool
	sums, probs []float64
}

// Reset treats a fragment as a start: nothing is known to have occurred.
func (r *piecewiseReader) Reset(bool) {
	clear(r.seen)
	clear(r.sums)
	r.see(0)
}

func (r *piecewiseReader) see(word int) {
	if !r.seen[word] {
		r.seen[word] = true
		add(r.sums, row(r.weights, len(r.sums), word))
		fit.Softmax(r.probs, r.sums, 1)
	}
}

func (r *piecewiseReader) Prob(word trie.Word) float64 { return r.probs[word-trie.End] }

func (r *piecewiseReader) Read(_ context.Context, word trie.Word) error {
	r.see(int(word - trie.End))
	return nil
}

// Parameters lists each word's weight after each other. Its own is that after <s>.
func (p *piecewise) Parameters() ([]string, iter.Seq[[]any]) {
	return []string{"after", "word", "weight", "factor"}, func(yield func([]any) bool) {
		n := p.Words.Size()
		for i, weight := range p.weights {
			after, word := trie.End+trie.Word(i/n), trie.End+trie.Word(i%n)
			if after == trie.End {
				after = trie.Begin
			}
			if !yield([]any{p.Words.Spelling(after), p.Words.Spelling(word), weight, math.Exp(weight)}) {
				return
			}
		}
	}
}

// Encode writes the alphabet, its frequencies and the weights.
func (p *piecewise) Encode(e *family.Encoder) {
	e.Words(p.Words)
	e.Floats(p.Frequencies)
	e.Floats(p.weights)
}

func decodePiecewise(d *family.Decoder) (family.Model, error) {
	words := d.Words()
	return newPiecewise(words, d.Floats(int(words.Limit())), d.Floats(words.Size()*words.Size())), nil
}
