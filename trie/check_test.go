//go:build unix

package trie

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/trie/paged"
)

// mutant is a set of pages with one replaced.
type mutant struct {
	paged.Reader
	id   uint64
	page []byte
}

func (m mutant) Page(id uint64) ([]byte, error) {
	if id == m.id {
		return m.page, nil
	}
	return m.Reader.Page(id)
}

func (tr *trial) mutate(page []byte) []byte {
	page = slices.Clone(page)
	at := tr.rng.IntN(len(page))
	if tr.rng.IntN(8) > 0 && len(page) > padding {
		at = tr.rng.IntN(len(page) - padding)
	}
	switch tr.rng.IntN(12) {
	case 0:
		return page[:max(1, len(page)-1-tr.rng.IntN(2*padding))]
	case 1:
		return slices.Insert(page, at, byte(tr.rng.IntN(4)))
	case 2:
		return slices.Delete(page, at, at+1)
	case 3:
		page[at] = byte(tr.rng.Uint32())
	case 4:
		page[at] = page[tr.rng.IntN(len(page))]
	case 5, 6:
		page[at] += byte(2*tr.rng.IntN(2) - 1)
	case 7:
		copy(page[at:], page[tr.rng.IntN(len(page)):])
	default:
		page[at] ^= 1 << tr.rng.IntN(8)
	}
	return page
}

func anyWord(Word) error { return nil }

// Pages are fenced, so a stray read by Check or by a look-up kills the test.
func TestAMutatedTrieIsRefusedOrSound(t *testing.T) {
	passed, refused := 0, 0
	for seed := range uint64(70) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			tr := newTrial(t, seed)
			b := tr.batch()
			b.text = b.text[:0]
			if tr.trie.Kind == Derived {
				b.text = tr.text(1 + tr.rng.IntN(12))
			}
			tr.must(tr.merge(b, 1))
			pages, _, _ := tr.pages.Size()
			fenced := &fencedPages{Reader: tr.pages, t: t}
			for range 100 {
				id := 1 + tr.rng.Uint64N(uint64(pages))
				old, err := tr.pages.Page(id)
				tr.must(err)
				page, err := (&fencedPages{Reader: mutant{nil, id, tr.mutate(old)}, t: t}).Page(id)
				tr.must(err)
				m := mutant{fenced, id, page}
				if tr.trie.Check(t.Context(), m, 2, anyWord) != nil {
					refused++
				} else if !slices.Equal(page, old) {
					passed++
					tr.verifyAgainstCursor(m)
				}
			}
		})
	}
	if t.Logf("%d passed and %d were refused", passed, refused); passed < 50 || refused < passed {
		t.Fatal("too few of one kind")
	}
}

// verifyAgainstCursor compares look-ups with the records that enumerating finds.
func (tr *trial) verifyAgainstCursor(pages paged.Reader) {
	c, records := tr.trie.Cursor(pages), map[gram]int64{}
	tr.must(c.Records(func(ngram []Word, count uint64) error { records[gramOf(ngram...)] += int64(count); return nil }))
	for context, want := range newReference(tr.trie.Kind, records) {
		if !c.Seek(context.words()) || !maps.Equal(maps.Collect(c.Followers(0)), want) {
			tr.Fatalf("the followers of %v are not %v", context.words(), want)
		}
		for word, counts := range want {
			if c.Follower(word) != counts {
				tr.Fatalf("follower %d of %v is not %v", word, context.words(), counts)
			}
		}
	}
	var probe []Word // starts with the n-grams that are new
	for g, count := range records {
		if tr.records[g] != count {
			probe = append(append(probe, None), g.words()...)
		}
	}
	changed := *tr
	changed.records = records
	changed.verifyWalks(pages, probe)
}

func TestCheckRefusesPartsOfSentences(t *testing.T) {
	tr := newTrial(t, 2)
	tr.trie = Trie{Order: 3}
	tr.must(tr.merge(batch{text: []Word{Begin, 4, 5, End}, listed: map[gram]int64{gramOf(5, 4, End): 1}}, 1))
	if err := tr.trie.Check(t.Context(), tr.pages, 1, anyWord); err == nil || !strings.Contains(err.Error(), "whole sentences") {
		t.Fatalf("got %v", err)
	}
}

func TestCheckVisitsEveryWord(t *testing.T) {
	for seed := range uint64(35) {
		tr, stop := newTrial(t, seed), errors.New("stop")
		tr.must(tr.merge(tr.batch(), 1))
		for _, g := range slices.Collect(maps.Keys(tr.records))[:1] {
			for _, word := range g.words() {
				err := tr.trie.Check(t.Context(), tr.pages, 2, func(w Word) error {
					if w == word {
						return stop
					}
					return nil
				})
				if word != Begin && err != stop {
					t.Fatalf("seed %d: word %d gave %v", seed, word, err)
				}
			}
		}
	}
}
