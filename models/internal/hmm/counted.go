package hmm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/tagging"
	"github.com/gramdb/gramdb/store"
)

// A counted model is the counts of tagged text, and nothing else, so updates are exact.
type counted struct {
	layout tagging.Layout
	order  int
	// tables has the tag trigrams, with "" beyond a sentence, and then for each
	// input column its {value, "", tag}.
	tables    []table
	estimates func() *estimates
}

type (
	event [3]string
	table map[event]int64
)

const (
	eventBytes = 200 // about the memory that one takes
	maxCount   = 1 << 48
)

func newCounted(layout tagging.Layout, order int) *counted {
	m := &counted{layout: layout, order: order}
	for range 1 + len(layout.Inputs) {
		m.tables = append(m.tables, table{})
	}
	m.estimates = sync.OnceValue(m.estimate)
	return m
}

func trainCounted(ctx context.Context, job *family.Job) (family.Model, error) {
	order := job.Int("order", 3, 1, 3)
	layout, err := tagging.LayoutOf(job)
	if err != nil {
		return nil, err
	}
	m, err := newCounted(layout, order).Update(ctx, job, 1)
	if err == nil && job.Sentences == 0 {
		return nil, errors.New("there is no tagged text to train on")
	}
	return m, err
}

func (m *counted) Update(ctx context.Context, job *family.Job, sign int64) (family.Model, error) {
	tags := m.tagSet()
	known := slices.Sorted(maps.Keys(tags))
	census, err := m.layout.Read(ctx, job, func(s *conll.Sentence) error {
		var trigram event
		for i := range s.Len() {
			token := s.Token(i)
			tag := token[len(token)-1]
			if tags[tag] = true; len(tags) > tagging.MaxTags {
				return tagging.ErrTooManyTags
			}
			for column, value := range token[:len(token)-1] {
				if !m.tables[1+column].add(event{value, "", tag}, sign) {
					return fmt.Errorf("%w: the model has no more of %q as %s", store.ErrNotAdded, value, tag)
				}
			}
			if trigram = (event{trigram[1], trigram[2], tag}); !m.tables[0].add(trigram, sign) {
				return errAbsent(trigram)
			}
		}
		if trigram = (event{trigram[1], trigram[2], ""}); !m.tables[0].add(trigram, sign) {
			return errAbsent(trigram)
		}
		events := 0
		for _, t := range m.tables {
			events += len(t)
		}
		return job.Afford(eventBytes * int64(events))
	})
	m.estimates = sync.OnceValue(m.estimate)
	if err != nil || sign < 0 {
		return m, err
	}
	if err := census.Check(known); err != nil {
		return nil, err
	}
	all := slices.Sorted(maps.Keys(tags))
	census.NoteSlips(tagging.SchemeOf(all, m.pairs), job.Notice)
	if added := slices.DeleteFunc(all, func(tag string) bool { return slices.Contains(known, tag) }); len(known) > 0 && len(added) > 0 {
		job.Notice(fmt.Sprintf("tags that are new to the model: %d, such as %.40q", len(added), added[:min(len(added), 5)]))
	}
	return m, nil
}

// pairs yields the counts of neighbouring tags, each in parts.
func (m *counted) pairs(yield func([2]string, int64) bool) {
	for key, count := range m.tables[0] {
		if !yield([2]string(key[1:]), count) {
			return
		}
	}
}

func errAbsent(trigram event) error {
	return fmt.Errorf("%w: the model has no more of the tags %q", store.ErrNotAdded, strings.TrimSpace(strings.Join(trigram[:], " ")))
}

// add reports false if the count would be negative.
func (t table) add(e event, n int64) bool {
	if n += t[e]; n > 0 {
		t[e] = n
	} else {
		delete(t, e)
	}
	return n >= 0
}

func (t table) sorted() []event {
	return slices.SortedFunc(maps.Keys(t), func(a, b event) int { return slices.Compare(a[:], b[:]) })
}

func (m *counted) tagSet() map[string]bool {
	tags := map[string]bool{}
	for i, t := range m.tables {
		for e := range t {
			if tags[e[2]] = true; i == 0 {
				tags[e[0]], tags[e[1]] = true, true
			}
		}
	}
	delete(tags, "")
	return tags
}

func (m *counted) Encode(e *family.Encoder) {
	e.Bool(false)
	m.layout.Encode(e)
	e.Int(m.order - 1)
	for _, t := range m.tables {
		e.Int(len(t))
		for _, key := range t.sorted() {
			for _, s := range key {
				e.Text(s)
			}
			e.Uint(uint64(t[key]))
		}
	}
}

func decodeCounted(d *family.Decoder) *counted {
	m := newCounted(tagging.DecodeLayout(d), 1+d.Below(3))
	for i := range m.tables {
		n := d.Len()
		m.tables[i] = make(table, min(n, 1<<16))
		for range n {
			key, count := event{d.Text(), d.Text(), d.Text()}, d.Uint()
			if !d.Require(count > 0 && count < maxCount && (i == 0 || key[1] == "" && key[2] != "")) {
				return m
			}
			m.tables[i][key] = int64(count)
		}
	}
	d.Require(len(m.tagSet()) <= tagging.MaxTags)
	return m
}

// Parameters gives the counts, with their relative frequencies before smoothing.
func (m *counted) Parameters() ([]string, iter.Seq[[]any]) {
	return []string{"parameter", "given", "outcome", "count", "share"}, func(yield func([]any) bool) {
		for i, t := range m.tables {
			name, rows, totals := "transition", table{}, map[string]int64{}
			if i == 1 {
				name = "word"
			} else if i > 1 {
				name = fmt.Sprint("column ", m.layout.Inputs[i-1])
			}
			for e, count := range t {
				given, outcome := e[2], e[0]
				if i == 0 {
					given = strings.Join([]string{cmp.Or(e[0], "<s>"), cmp.Or(e[1], "<s>")}[3-m.order:], " ")
					outcome = cmp.Or(e[2], "</s>")
				}
				rows[event{given, outcome}] += count
				totals[given] += count
			}
			for _, e := range rows.sorted() {
				if !yield([]any{name, e[0], e[1], rows[e], float64(rows[e]) / float64(totals[e[0]])}) {
					return
				}
			}
		}
	}
}

func (m *counted) Layout() tagging.Layout { return m.layout }
func (m *counted) Tags() []string         { return m.estimates().tags }

func (m *counted) Trellis() tagging.Trellis {
	e := m.estimates()
	return &trellis{estimates: e, Grid: tagging.Grid{Pairs: m.order == 3, Edge: []int{len(e.tags)}}, weights: make([]float64, len(e.tags))}
}

// A trellis weighs a tagging in proportion to its joint probability with the sentence.
type trellis struct {
	*estimates
	tagging.Grid
	ratios  [][]float64 // of each token's candidates
	weights []float64
}

func (t *trellis) Load(s *conll.Sentence, whole bool) (beam float64) {
	t.Candidates, t.ratios = t.Candidates[:0], t.ratios[:0]
	for i := range s.Len() {
		c := t.candidates(s.Token(i), whole, t.weights)
		t.Candidates, t.ratios = append(t.Candidates, c.tags), append(t.ratios, c.ratios)
	}
	return 0
}

func (t *trellis) Tag(layer, state int) int { return t.Label(layer, state) }

func (t *trellis) Arcs(layer, from int) (int, []float64) {
	earlier, last, first := t.Step(layer, from)
	row := t.transitions(earlier, last)
	if layer == len(t.ratios) {
		return 0, row[len(t.tags):]
	}
	tags, ratios := t.Candidates[layer], t.ratios[layer]
	for i, tag := range tags {
		t.weights[i] = row[tag] * ratios[i]
	}
	return first, t.weights[:len(tags)]
}
