package arpa

import (
	"slices"

	"github.com/gramdb/gramdb/models/internal/backoff"
	"github.com/gramdb/gramdb/trie"
)

// A part is one of the backoff models whose sum is being exported.
type part struct {
	backoff.Part
	root    []float64   // the unigram probabilities, by its own numbers
	numbers []trie.Word // the reverse of Own
}

func (p *part) readRoot(rows []backoff.Row) ([]backoff.Row, error) {
	rows, others, err := p.NewReader().Rows(rows, p.Corpus.Cursor(), nil)
	p.root = slices.Repeat([]float64{others}, int(p.Corpus.Limit()))
	for _, r := range rows {
		p.root[r.Word] = r.Direct
	}
	if p.Own != nil {
		p.numbers = make([]trie.Word, len(p.root))
		for word, own := range p.Own {
			p.numbers[own] = trie.Word(word)
		}
		p.numbers[trie.Unknown] = trie.Unknown
	}
	return rows, err
}

func translate(table []trie.Word, word trie.Word) trie.Word {
	if table == nil {
		return word
	}
	return table[word]
}

func (p *part) own(word trie.Word) trie.Word    { return translate(p.Own, word) }
func (p *part) inModel(own trie.Word) trie.Word { return translate(p.numbers, own) }

// share is what the part's probability counts for in that of one of the model's words.
func (p *part) share(word trie.Word) float64 {
	if p.Scale == nil {
		return p.Share
	}
	return p.Share * p.Scale[word]
}

// An entry is a word that is listed after a context.
type entry struct {
	word         trie.Word
	needed, kept bool // a longer n-gram needs it; it is to be written
	count        uint64
	prob, lower  float64 // after the context, and after the next shorter one
}

// A frame is a part's node on the path of a scan.
type frame struct {
	words   []trie.Word // of the entries, close together for searching
	entries []entry
	weight  float64
}

// A follower takes one part down the path of a scan, as far as its trie goes.
type follower struct {
	*part
	backoff.Reader
	cursor *trie.Cursor
	depth  int
	// literal is the depth down to which no word of the path has had to stand as
	// <unk>. Below it the part gives probabilities, but lists nothing.
	literal int
	context [trie.MaxOrder]trie.Word // at the end of the array
	frames  [trie.MaxOrder]frame
	rows    []backoff.Row
}

// enter reads the node that the cursor has just moved down to.
func (f *follower) enter(own trie.Word) (err error) {
	f.depth++
	f.context[trie.MaxOrder-f.depth] = own
	here := &f.frames[f.depth]
	f.rows, here.weight, err = f.Rows(f.rows[:0], f.cursor, f.context[trie.MaxOrder-f.depth:])
	words, entries := here.words[:0], here.entries[:0]
	for i := range f.rows {
		r := &f.rows[i]
		lower := f.prob(f.depth-1, r.Word)
		words = append(words, r.Word)
		entries = append(entries, entry{word: r.Word, count: r.Count, prob: r.Direct + r.Weight*lower, lower: lower})
	}
	here.words, here.entries = words, entries
	return err
}

// prob returns a word's probability after the first depth words of the path.
func (f *follower) prob(depth int, own trie.Word) float64 {
	scale := 1.0
	for depth = min(depth, f.depth); depth > 0; depth-- {
		here := &f.frames[depth]
		if i := search(here.words, own); i >= 0 {
			return scale * here.entries[i].prob
		}
		scale *= here.weight
	}
	return scale * f.root[own]
}

// search returns the place of a word in a sorted list, or -1. Unlike the
// library's, it has no branch to mispredict.
func search(words []trie.Word, word trie.Word) int {
	at := 0
	for n := len(words); n > 1; {
		half := n / 2
		at += half &^ int((int64(word)-int64(words[at+half]))>>63)
		n -= half
	}
	if at < len(words) && words[at] == word {
		return at
	}
	return -1
}
