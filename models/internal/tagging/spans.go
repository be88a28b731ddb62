package tagging

import (
	"iter"
	"strings"
)

// A part is a tag's place in a span (B, I, E or S, or O outside one) and the span's type.
type part struct {
	place byte
	kind  string
}

// parse reads B-NP and the like, with M, L and U for I, E and S. The empty tag,
// which stands beyond a sentence, is outside. Any other tag is a span by itself.
func parse(tag string) (_ part, isPart bool) {
	if tag == "" || tag == "O" {
		return part{place: 'O'}, true
	}
	if i := strings.IndexByte("BIESMLU", tag[0]); i >= 0 && (len(tag) == 1 || tag[1] == '-') {
		return part{"BIESIES"[i], tag[min(2, len(tag)):]}, true
	}
	return part{'S', tag}, false
}

func (p part) open() bool  { return p.place == 'B' || p.place == 'I' }
func (p part) inner() bool { return p.place == 'I' || p.place == 'E' }

// joins is conlleval's rule, for every scheme, of whether two tokens are in one span.
func (p part) joins(next part) bool { return p.open() && next.inner() && p.kind == next.kind }

// Joined reports whether two neighbouring tags are in one span.
func Joined(tag, next string) bool {
	a, _ := parse(tag)
	b, _ := parse(next)
	return a.joins(b)
}

// MarksSpans reports whether tags are those of spans, and not labels of single tokens.
func MarksSpans(tags []string) bool {
	begins := false
	for _, tag := range tags {
		p, isPart := parse(tag)
		if !isPart {
			return false
		}
		begins = begins || p.open() && tag != "M" // which alone is more likely a label
	}
	return begins
}

// A Scheme says which tag can follow which.
type Scheme int

// The schemes.
const (
	Free  Scheme = iota // any can
	IOB1                // B only parts two spans of one type
	IOB2                // B begins every span
	BIOES               // and E ends it, unless it is a lone S
)

func (s Scheme) String() string { return [...]string{"free", "IOB1", "IOB2", "BIOES"}[s] }

// SchemeOf finds the scheme of text from its tags, and from how often each followed
// each, with "" beyond a sentence. Most spans decide, so slips do not change it.
func SchemeOf(tags []string, pairs iter.Seq2[[2]string, int64]) Scheme {
	if !MarksSpans(tags) {
		return Free
	}
	var starts, stops [256]int64
	for pair, count := range pairs {
		a, _ := parse(pair[0])
		if b, _ := parse(pair[1]); !a.joins(b) {
			stops[a.place] += count
			starts[b.place] += count
		}
	}
	ends := stops['E']+stops['S'] > stops['B']+stops['I']
	switch marked := starts['B']+starts['S'] > starts['I']+starts['E']; {
	case ends && marked:
		return BIOES
	case ends:
		return Free
	case marked:
		return IOB2
	}
	return IOB1
}

// Allows reports whether next can follow tag, either being "" beyond the sentence.
func (s Scheme) Allows(tag, next string) bool {
	a, _ := parse(tag)
	b, _ := parse(next)
	switch s {
	case IOB1:
		return b.place != 'B' || a.open() && a.kind == b.kind
	case IOB2:
		return !b.inner() || a.joins(b)
	case BIOES:
		return a.joins(b) || !a.open() && !b.inner()
	}
	return true
}

// An Evaluation compares a tagger's tags with the right ones, as conlleval does.
type Evaluation struct {
	Tokens, Right int64 // tokens, and those with the right tag
	// Spans in the file, spans that the model found, and spans in both with the
	// same type and ends. Where tags do not mark spans, each token but O is one.
	Expected, Found, Matched int64
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// Accuracy is the share of tokens with the right tag.
func (e Evaluation) Accuracy() float64 { return share(e.Right, e.Tokens) }

// Precision is the share of the spans found that are right.
func (e Evaluation) Precision() float64 { return share(e.Matched, e.Found) }

// Recall is the share of the right spans that were found.
func (e Evaluation) Recall() float64 { return share(e.Matched, e.Expected) }

// F1 is the harmonic mean of precision and recall.
func (e Evaluation) F1() float64 { return share(2*e.Matched, e.Found+e.Expected) }

// Compare adds a sentence to an evaluation.
func Compare(e *Evaluation, right, found []string, spans bool) {
	at := func(tags []string, i int) part {
		if i < 0 || i == len(tags) {
			return part{place: 'O'}
		}
		p, _ := parse(tags[i])
		if !spans && p.place != 'O' {
			return part{'S', tags[i]}
		}
		return p
	}
	matching := false
	for i := range right {
		a, b := at(right, i), at(found, i)
		if e.Tokens++; right[i] == found[i] {
			e.Right++
		}
		aBegins, bBegins := a.place != 'O' && !at(right, i-1).joins(a), b.place != 'O' && !at(found, i-1).joins(b)
		if aBegins {
			e.Expected++
		}
		if bBegins {
			e.Found++
		}
		matching = matching || aBegins && bBegins && a.kind == b.kind
		aGoesOn, bGoesOn := a.joins(at(right, i+1)), b.joins(at(found, i+1))
		if matching && !aGoesOn && !bGoesOn {
			e.Matched++
		}
		matching = matching && aGoesOn && bGoesOn
	}
}
