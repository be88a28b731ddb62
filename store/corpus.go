package store

import (
	"fmt"
	"sync"

	"github.com/gramdb/gramdb/store/internal/vocab"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// corpusState is a corpus's entry in the catalog.
type corpusState struct {
	Rules      text.Rules       `json:"rules"`
	Sentences  int64            `json:"sentences"`
	Trie       trie.Trie        `json:"trie"`
	Vocabulary vocab.Vocabulary `json:"vocabulary"`
	Listing    listing          `json:"listing,omitzero"`
}

func (c *corpusState) settings() Settings { return Settings{c.Trie.Order, c.Rules} }

// A Corpus is the counts of some text or count tables as a Snapshot has them. It
// is safe for concurrent use.
type Corpus struct {
	snapshot *Snapshot
	name     string
	state    corpusState
	cursors  sync.Pool
	memos    sync.Map
}

// Name returns the corpus's name.
func (c *Corpus) Name() string { return c.name }

// Snapshot returns the state of the store that the corpus belongs to.
func (c *Corpus) Snapshot() *Snapshot { return c.snapshot }

// Settings returns what the corpus was created with.
func (c *Corpus) Settings() Settings { return c.state.settings() }

// Rules returns how the corpus's text is cut into tokens.
func (c *Corpus) Rules() text.Rules { return c.state.Rules }

// Order returns the length of the longest n-grams counted.
func (c *Corpus) Order() int { return c.state.Trie.Order }

// Sentences returns the number of sentences: in count tables, the count of <s>.
func (c *Corpus) Sentences() int64 { return c.state.Sentences }

// Tokens returns the number of running words, plus one for each sentence's end:
// the sum of the unigrams' counts, without that of <s>.
func (c *Corpus) Tokens() int64 { return c.Stats(1).Total }

// Words returns the number of running words.
func (c *Corpus) Words() int64 {
	if c.Listed() {
		return c.Tokens() - c.state.Listing.Ends
	}
	return c.Tokens() - c.Sentences()
}

// Size returns the number of distinct words in n-grams of any order, with </s>
// and <unk> but not <s>.
func (c *Corpus) Size() int { return c.state.Vocabulary.Live + 2 }

// Limit is above every word's number. Numbers below it may be unused.
func (c *Corpus) Limit() trie.Word { return c.state.Vocabulary.Limit() }

// Stats describes the n-grams of one order, counted from 1.
func (c *Corpus) Stats(order int) trie.Stats {
	if order < 1 || order > len(c.state.Trie.Stats) {
		return trie.Stats{}
	}
	return c.state.Trie.Stats[order-1]
}

// NGrams returns the number of distinct n-grams of an order. Order 1 includes
// <s>, </s> and <unk>.
func (c *Corpus) NGrams(order int) int64 {
	if order == 1 && c.Listed() {
		l := c.state.Listing
		return c.Stats(1).Raw.Distinct() + 3 - min(1, l.Ends) - min(1, l.Unknowns)
	} else if order == 1 {
		return int64(c.Size()) + 1
	}
	return c.Stats(order).Raw.Distinct()
}

// ID returns the number of a token, or trie.None if the corpus lacks it.
func (c *Corpus) ID(token string) (trie.Word, error) {
	defer c.snapshot.Hold().Release()
	return c.state.Vocabulary.Number(c.snapshot.view, token)
}

// EachID is ID for many tokens, and much quicker if they are in about byte order.
// Unlike ID, it gives trie.None for the markers.
func (c *Corpus) EachID(tokens []string, found func(i int, id trie.Word)) error {
	defer c.snapshot.Hold().Release()
	return c.state.Vocabulary.NumberAll(c.snapshot.view, tokens, found)
}

// Word returns the token with a number, or "" if there is none.
func (c *Corpus) Word(id trie.Word) (string, error) {
	defer c.snapshot.Hold().Release()
	return c.state.Vocabulary.Spelling(c.snapshot.view, id)
}

// EachWord visits the words that begin with prefix in byte order, without the
// markers, until visit returns false. A word is valid only during the call.
func (c *Corpus) EachWord(prefix string, visit func(word []byte, id trie.Word) bool) error {
	defer c.snapshot.Hold().Release()
	return c.state.Vocabulary.ByPrefix(c.snapshot.view, prefix, visit)
}

// HasUnknown reports whether the text had <unk> in it, which is then a word
// like any other.
func (c *Corpus) HasUnknown() (bool, error) {
	count, err := c.CountTokens([]string{text.UnknownMarker})
	return count > 0, err
}

// Cursor returns a cursor on the root of the corpus's trie. Like a Walker, it
// must not be used after the snapshot is closed; see [Snapshot.Hold].
func (c *Corpus) Cursor() *trie.Cursor { return c.state.Trie.Cursor(c.snapshot.view) }

// Walker returns a reader of backoff paths; see [trie.Paths.Walker].
func (c *Corpus) Walker(rawFrom int) *trie.Walker {
	paths, _ := Memo(c, (*trie.Paths)(nil), func() (*trie.Paths, error) { return c.state.Trie.Paths(c.snapshot.view), nil })
	return paths.Walker(rawFrom)
}

// Count returns how often a phrase occurs. It may begin with <s> and end with
// </s>. A phrase longer than the order is an error.
func (c *Corpus) Count(phrase string) (uint64, error) {
	tokens, err := c.state.Rules.Split(phrase)
	if err != nil {
		return 0, err
	}
	return c.CountTokens(tokens)
}

// CountTokens is Count for a phrase that is already split.
func (c *Corpus) CountTokens(tokens []string) (_ uint64, err error) {
	defer c.snapshot.Hold().Release()
	if len(tokens) == 0 {
		return 0, fmt.Errorf("the phrase is empty; give 1 to %d tokens", c.Order())
	}
	if len(tokens) > c.Order() {
		return 0, fmt.Errorf("the phrase has %d tokens, but corpus %q has order %d; shorten it, or count the text at a higher order", len(tokens), c.name, c.Order())
	}
	var ngram [trie.MaxOrder]trie.Word
	for i, token := range tokens {
		if ngram[i], err = c.ID(token); ngram[i] == trie.None {
			return 0, err
		}
	}
	last := len(tokens) - 1
	if err := c.snapshot.Err(); err != nil {
		return 0, err
	}
	if last == 0 && ngram[0] == trie.Begin {
		return uint64(c.Sentences()), nil
	}
	cursor, ok := c.cursors.Get().(*trie.Cursor)
	if !ok {
		cursor = c.Cursor()
	}
	var count uint64
	if cursor.Seek(ngram[:last]) {
		count = cursor.Follower(ngram[last]).Raw
	}
	if err := cursor.Err(); err != nil {
		return 0, err
	}
	c.cursors.Put(cursor)
	return count, nil
}

// Memo returns what compute returns for a comparable key, and remembers it for
// the life of the snapshot unless it is an error. It is for tables derived from
// the counts, which an update would outdate.
func Memo[T any](c *Corpus, key any, compute func() (T, error)) (T, error) {
	type memo struct {
		sync.Mutex
		value T
		done  bool
	}
	entry, ok := c.memos.Load(key)
	if !ok {
		entry, _ = c.memos.LoadOrStore(key, new(memo))
	}
	m := entry.(*memo)
	m.Lock()
	defer m.Unlock()
	if !m.done {
		value, err := compute()
		if err != nil {
			return value, err
		}
		m.value, m.done = value, true
	}
	return m.value, nil
}
