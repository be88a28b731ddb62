package hmm

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gramdb/gramdb/models/internal/tagging"
)

// These were chosen on the last tenth of CoNLL-2000's training file.
const (
	tagBackoff    = 8.0  // the weight of a shorter history, for each different tag seen
	suffixBackoff = 8.0  // the same for a shorter suffix
	wordBackoff   = 0.1  // the same for what a known word looks like
	caseBackoff   = 1.0  // the same, where only its lower-case form is known
	rare          = 10.0 // words seen up to so often stand for the unknown ones
	longestSuffix = 5
	unlikely      = 1e-3 // a tag below this share of a token's likeliest is not tried
)

// A tally is how often each tag was seen with something.
type tally []seen

type seen struct {
	tag   int
	count float64
}

func (t tally) plus(tag int, count float64) tally {
	for i := range t {
		if t[i].tag == tag {
			t[i].count += count
			return t
		}
	}
	return append(t, seen{tag, count})
}

func (t tally) total() (sum float64) {
	for _, s := range t {
		sum += s.count
	}
	return sum
}

// refine turns a distribution into the tally's, smoothed towards it as Witten
// and Bell do, with backoff counts for each different tag.
func (t tally) refine(p []float64, backoff float64) {
	if len(t) == 0 {
		return
	}
	rest := backoff * float64(len(t))
	scale := 1 / (t.total() + rest)
	for tag := range p {
		p[tag] *= rest * scale
	}
	for _, s := range t {
		p[s.tag] += s.count * scale
	}
}

// estimates are the probabilities that follow from a model's counts. Tags are
// numbered in byte order, and the next number is the edge of a sentence.
type estimates struct {
	tags   []string
	scheme tagging.Scheme
	order  int

	unigrams tally
	bigrams  []tally
	trigrams map[int]tally
	rows     []atomic.Pointer[[]float64] // by history, made when first needed

	prior    []float64 // of the tags
	words    map[string]*known
	looks    map[look]tally
	features []map[string]tally
}

type known struct {
	tally
	candidates atomic.Pointer[candidates]
}

// A look is a shape and a suffix. The zero look is that of every word.
type look struct {
	shape  uint8
	suffix string
}

// candidates are the tags that a token may have, with P(token | tag) up to a factor.
type candidates struct {
	tags   []int
	ratios []float64
}

func (m *counted) estimate() *estimates {
	tags := slices.Sorted(maps.Keys(m.tagSet()))
	size := len(tags) + 1
	e := &estimates{tags: tags, order: m.order, bigrams: make([]tally, size), trigrams: map[int]tally{},
		rows: make([]atomic.Pointer[[]float64], size*size), words: make(map[string]*known, len(m.tables[1])), looks: make(map[look]tally, len(m.tables[1]))}
	number := map[string]int{"": len(tags)}
	for i, tag := range tags {
		number[tag] = i
	}
	for key, count := range m.tables[0] {
		last, tag, n := number[key[1]], number[key[2]], float64(count)
		history := number[key[0]]*size + last
		e.unigrams, e.bigrams[last], e.trigrams[history] = e.unigrams.plus(tag, n), e.bigrams[last].plus(tag, n), e.trigrams[history].plus(tag, n)
	}
	e.scheme = tagging.SchemeOf(tags, m.pairs)

	var all tally
	for key, count := range m.tables[1] {
		w := e.words[key[0]]
		if w == nil {
			w = new(known)
			e.words[key[0]] = w
		}
		w.tally, all = w.plus(number[key[2]], float64(count)), all.plus(number[key[2]], float64(count))
	}
	e.prior = uniform(len(tags))
	all.refine(e.prior, 1)
	for word, w := range e.words {
		if w.total() > rare {
			continue
		}
		eachLook(word, func(l look) bool {
			t := e.looks[l]
			for _, s := range w.tally {
				t = t.plus(s.tag, 1)
			}
			e.looks[l] = t
			return true
		})
	}
	for _, t := range m.tables[2:] {
		values := map[string]tally{}
		for key, count := range t {
			values[key[0]] = values[key[0]].plus(number[key[2]], float64(count))
		}
		e.features = append(e.features, values)
	}
	return e
}

func uniform(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

// eachLook visits what a word looks like, in more and more detail, until visit returns false.
func eachLook(word string, visit func(look) bool) {
	shape, class := tagging.Shape(word), uint8(1)
	for bit, has := range [...]bool{strings.HasPrefix(shape, "X"), strings.Contains(shape, "x"), strings.Contains(shape, "d"), strings.Contains(shape, "-")} {
		if has {
			class |= 2 << bit
		}
	}
	more := visit(look{})
	for n := 0; more && n <= longestSuffix; n++ {
		suffix, ok := tagging.Suffix(word, n)
		more = ok && visit(look{class, suffix})
	}
}

// transitions returns the probability of each tag, and last of the end, after two others.
func (e *estimates) transitions(earlier, last int) []float64 {
	history := earlier*(len(e.tags)+1) + last
	if row := e.rows[history].Load(); row != nil {
		return *row
	}
	row := uniform(len(e.tags) + 1)
	for _, t := range []tally{e.unigrams, e.bigrams[last], e.trigrams[history]}[:e.order] {
		t.refine(row, tagBackoff)
	}
	names := append(slices.Clip(e.tags), "")
	for tag, name := range names {
		if !e.scheme.Allows(names[last], name) {
			row[tag] = 0
		}
	}
	e.rows[history].Store(&row)
	return row
}

// candidates works out P(tag | token) in p, and turns it round by Bayes's rule.
func (e *estimates) candidates(token []string, whole bool, p []float64) *candidates {
	word, w := token[0], e.words[token[0]]
	reusable := w != nil && !whole && len(e.features) == 0
	if reusable {
		if c := w.candidates.Load(); c != nil {
			return c
		}
	}
	copy(p, e.prior)
	eachLook(word, func(l look) bool {
		t := e.looks[l]
		t.refine(p, suffixBackoff)
		return t != nil
	})
	if w != nil {
		w.refine(p, wordBackoff)
	} else if lower := e.words[strings.ToLower(word)]; lower != nil {
		// However common that form is, this one may be a name.
		lower.refine(p, caseBackoff*lower.total()/float64(len(lower.tally)))
	}
	for column, values := range e.features {
		given := slices.Clone(e.prior)
		values[token[1+column]].refine(given, wordBackoff)
		best := 0.0
		for tag := range p {
			p[tag] *= given[tag] / e.prior[tag]
			best = max(best, p[tag])
		}
		for tag := range p {
			p[tag] /= best
		}
	}
	c, least := new(candidates), unlikely*slices.Max(p)
	for tag, prob := range p {
		if whole || prob >= least {
			c.tags, c.ratios = append(c.tags, tag), append(c.ratios, prob/e.prior[tag])
		}
	}
	if reusable {
		w.candidates.Store(c)
	}
	return c
}
