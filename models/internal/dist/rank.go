package dist

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

const (
	fewWords    = 128     // so many with one prefix are simply all scored
	mostLeaders = 1 << 15 // of each table; past that, all words are scored
	longTie     = 1 << 10 // so many leaders that do not lower the bound are in a tie
	mostSets    = 256     // prefixes that a Ranker remembers, at a bit for each word
)

// An Entry is a word's probability, and the length of the longest n-gram found.
type Entry struct {
	Prob     float64
	Word     trie.Word
	Order    uint8
	Spelling string // empty unless the ranking needed it
}

// A set is the words that begin with a prefix.
type set struct {
	prefix string
	has    func(trie.Word) bool
}

var everything = set{has: func(trie.Word) bool { return true }}

// A Ranker finds the likeliest words of one vocabulary, which has </s> but not
// <unk>. It is safe for concurrent use.
type Ranker struct {
	Vocabulary family.Vocabulary

	mu   sync.Mutex
	sets map[string]set
}

// Best returns the k likeliest words that begin with prefix and have some
// probability, best first, and in byte order where they tie.
//
// It scores the leaders of each table, and more of them until k beat the bound on
// all the others. If that fails, it goes through the words.
func (r *Ranker) Best(d Distribution, prefix string, k int) (sure []Entry, _ error) {
	k = min(k, r.Vocabulary.Size())
	among, err := r.set(prefix)
	if err != nil {
		return nil, err
	}
	bound, before := math.Inf(1), 0.0
	for n := k + 8; among.has != nil && n <= mostLeaders; n *= 6 {
		before = bound
		sure, bound = leading(d, n, among)
		if len(sure) >= k || bound == 0 {
			return r.order(sure, k)
		}
		if n > longTie && bound == before {
			break
		}
	}
	if sure, err = r.order(sure, k); err != nil {
		return nil, err
	}
	rest, err := r.scan(d, prefix, k-len(sure), bound)
	return append(sure, rest...), err
}

// leading scores n leaders of each table, and returns all the words of a set that
// are above a bound.
func leading(d Distribution, n int, among set) (sure []Entry, bound float64) {
	words, bound := d.leaders(nil, n, among)
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		if prob, order := d.at(word); prob > bound && word != trie.Unknown {
			sure = append(sure, Entry{Prob: prob, Word: word, Order: order})
		}
	}
	return sure, bound
}

func byRank(a, b Entry) int {
	if a.Prob != b.Prob {
		return cmp.Compare(b.Prob, a.Prob)
	}
	return strings.Compare(a.Spelling, b.Spelling)
}

// order returns the first k entries, and spells only those that tie.
func (r *Ranker) order(entries []Entry, k int) (_ []Entry, err error) {
	slices.SortFunc(entries, byRank)
	for from, to := 0, 0; from < min(k, len(entries)); from = to {
		for to < len(entries) && entries[to].Prob == entries[from].Prob {
			to++
		}
		for i := from; i < to && to-from > 1; i++ {
			if entries[i].Spelling, err = r.Vocabulary.Word(entries[i].Word); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(entries[from:to], byRank)
	}
	return entries[:min(k, len(entries))], nil
}

// scan returns the k best of the words whose probability is at most bound. It goes
// in byte order, so it can stop once k have reached the bound.
func (r *Ranker) scan(d Distribution, prefix string, k int, bound float64) ([]Entry, error) {
	top, reached := top[Entry]{n: k, compare: byRank}, 0
	consider := func(spelling []byte, word trie.Word) bool {
		if prob, order := d.at(word); prob > 0 && prob >= top.worst.Prob && prob <= bound {
			if top.add(Entry{prob, word, order, string(spelling)}); prob == bound && word != trie.End {
				reached++
			}
		}
		return reached < k
	}
	err := r.eachWord(prefix, consider)
	return top.sorted(), err
}

// eachWord is the vocabulary's EachWord, but visits </s> first if it has the prefix.
func (r *Ranker) eachWord(prefix string, visit func([]byte, trie.Word) bool) error {
	if strings.HasPrefix(text.EndMarker, prefix) {
		visit([]byte(text.EndMarker), trie.End)
	}
	return r.Vocabulary.EachWord(prefix, visit)
}

// set returns the words with a prefix, or the zero set if they are few.
func (r *Ranker) set(prefix string) (set, error) {
	if prefix == "" {
		return everything, nil
	}
	r.mu.Lock()
	s, ok := r.sets[prefix]
	r.mu.Unlock()
	if ok {
		return s, nil
	}
	var words []trie.Word
	err := r.eachWord(prefix, func(_ []byte, word trie.Word) bool {
		words = append(words, word)
		return true
	})
	if err != nil || len(words) <= fewWords {
		return set{}, err
	}
	bits := make([]uint64, r.Vocabulary.Limit()/64+1)
	for _, word := range words {
		bits[word/64] |= 1 << (word % 64)
	}
	s = set{prefix, func(word trie.Word) bool { return bits[word/64]>>(word%64)&1 == 1 }}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sets == nil || len(r.sets) == mostSets {
		r.sets = map[string]set{}
	}
	r.sets[prefix] = s
	return s, nil
}

// A top keeps the first n of what is added to it.
type top[T any] struct {
	n       int
	compare func(a, b T) int
	items   []T
	worst   T // nothing after it can be among them; zero at first
}

func (t *top[T]) add(item T) {
	if t.items = append(t.items, item); len(t.items) == 2*t.n {
		t.items = t.sorted()
		t.worst = t.items[t.n-1]
	}
}

func (t *top[T]) sorted() []T {
	slices.SortFunc(t.items, t.compare)
	return t.items[:min(t.n, len(t.items))]
}
