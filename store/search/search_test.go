package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/internal/spill"
	"github.com/gramdb/gramdb/trie"
	"github.com/gramdb/gramdb/trie/paged/pagedtest"
)

func TestAgainstExhaustiveSearch(t *testing.T) {
	// The largest are past parallelCost.
	for seed, c := range []struct{ order, sentences, vocabulary, patterns int }{
		{1, 30, 20, 20}, {2, 3, 4, 50}, {2, 200, 90, 100}, {3, 40, 10, 200}, {4, 150, 200, 150},
		{5, 150, 12, 150}, {9, 100, 5, 100}, {2, 4500, 900, 24}, {4, 3000, 300, 24},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			db, settings := openStore(t, store.Options{Threads: 3}), store.Settings{Order: c.order}
			kept, gone := randomSentences(r, c.sentences, c.vocabulary), randomSentences(r, c.sentences/2, 3*c.vocabulary)
			both := slices.Concat(gone, kept)
			before := both.addTo(t, db, "main", settings)
			must(db.Remove(t.Context(), store.Update{}, gone.source()))
			other := gone.addTo(t, db, "other", settings)
			for i, corpus := range []*store.Corpus{before, corpusOf(t, db, "main")} {
				raw := []sentences{both, kept}[i]
				ngrams := map[int]map[string]uint64{}
				for range c.patterns {
					n := 1 + r.IntN(c.order)
					if ngrams[n] == nil {
						ngrams[n] = raw.ngrams(n, true)
					}
					pattern, words := randomPattern(r, n, c.vocabulary)
					verify(t, r, pattern, matching(ngrams[n], words), true, func(o Options) iter.Seq2[Row, error] { return Find(t.Context(), corpus, pattern, o) })
				}
				for j := 0; j < c.patterns/8 && c.order > 1; j++ {
					word, window, by := randomWord(r, c.vocabulary), 1+r.IntN(c.order-1), Measures()[j%4]
					verify(t, r, fmt.Sprint(word, window, by), raw.collocates(word, window, by), false, func(o Options) iter.Seq2[Row, error] {
						return Collocates(t.Context(), corpus, word, window, by, o)
					})
				}
				if by := Measures()[(seed+i)%4]; c.order > 1 {
					verify(t, r, fmt.Sprint("pairs ", by), raw.pairs(by), false, func(o Options) iter.Seq2[Row, error] { return Pairs(t.Context(), corpus, by, o) })
				}
				for j := range c.patterns / 12 {
					order := 1 + j%c.order
					verify(t, r, fmt.Sprint("keyness ", order), raw.keyness(gone, order), false, func(o Options) iter.Seq2[Row, error] {
						return Keyness(t.Context(), corpus, other, order, o)
					})
					want := slices.DeleteFunc(must(gather(Keyness(t.Context(), corpus, other, order, Options{}))), func(row Row) bool { return row.Count < uint64(j%3) })
					slices.SortStableFunc(want, func(a, b Row) int { return cmp.Compare(a.Score, b.Score) })
					got := must(gather(Underused(t.Context(), corpus, other, order, Options{Limit: 7, MinCount: uint64(j % 3)})))
					if want = want[:min(7, len(want))]; !slices.Equal(got, want) {
						t.Fatalf("underused at order %d:\n got %v\nwant %v", order, got, want)
					}
				}
			}
		})
	}
}

func TestSweepInAnyBatches(t *testing.T) {
	raw := randomSentences(rand.New(rand.NewPCG(5, 1)), 400, 30)
	c := raw.addTo(t, openStore(t, store.Options{}), "", store.Settings{})
	want := map[trie.Word]uint64{}
	for _, line := range raw {
		words := strings.Fields(line)
		for i, word := range words {
			for j := i + 1; word == "c" && j < min(i+5, len(words)); j++ {
				want[must(c.ID(words[j]))]++
			}
		}
	}
	for _, batch := range []int{1, 7, 1000} {
		for threads := 1; threads <= 3; threads++ {
			near := newNeighbours(c)
			err := near.sweep(t.Context(), c, must(c.ID("c")), 4, threads, batch)
			if got := maps.Collect(near.all()); err != nil || len(got) == 0 || !maps.Equal(got, want) {
				t.Errorf("batches of %d on %d threads: got %v, %v; want %v", batch, threads, got, err, want)
			}
		}
	}
}

func TestTablesKeepToTheBudget(t *testing.T) {
	words := make(sentences, 540_000)
	for i := range words {
		words[i] = fmt.Sprint(i)
	}
	db := openStore(t, store.Options{})
	words.addTo(t, db, "", store.Settings{Order: 2})
	tight := must(store.Open(db.Dir(), store.Options{Memory: store.MinMemory}))
	defer tight.Close()
	c := corpusOf(t, tight, "")
	for i, search := range []iter.Seq2[Row, error]{Collocates(t.Context(), c, "1", 0, "", Options{}), Keyness(t.Context(), c, c, 1, Options{})} {
		if _, err := gather(search); !errors.Is(err, store.ErrMemory) {
			t.Errorf("search %d: got %v", i, err)
		}
	}
}

// The planner's estimates must decide only the speed.
func TestEveryAnchorFindsTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	raw := randomSentences(r, 200, 60)
	c := raw.addTo(t, openStore(t, store.Options{Threads: 3}), "", store.Settings{Order: 4})
	ngrams := []map[string]uint64{2: raw.ngrams(2, true), raw.ngrams(3, true), raw.ngrams(4, true)}
	for range 300 {
		n := 2 + r.IntN(3)
		pattern, words := randomPattern(r, n, 60)
		slots, least := must(compile(t.Context(), c, pattern)), r.Uint64N(4)
		want := map[string]uint64{}
		for _, row := range matching(ngrams[n], words) {
			if row.Count >= least {
				want[row.Text] = row.Count
			}
		}
		for anchor := range n {
			if anchor == n-1 && slots[anchor].has(trie.End) {
				continue
			}
			p, speller, got := newPlan(c, slots), newSpeller(c), map[string]uint64{}
			p.derived, p.anchor, p.cost = true, anchor, []float64{1, 100 * parallelCost}[r.IntN(2)]
			p.least = func() uint64 { return least }
			must(0, p.follow(t.Context(), func(h *hit) error {
				got[string(must(speller.append(nil, h.words[:n])))] += h.count
				return nil
			}))
			if !maps.Equal(got, want) {
				t.Fatalf("%q from slot %d at cost %v, at least %d:\n got %v\nwant %v", pattern, anchor, p.cost, least, got, want)
			}
		}
	}
}

func TestDegenerateScoresAreFinite(t *testing.T) {
	for _, line := range []string{"a a a a a a b", "a a", "a b", "a a a a a a a a a"} {
		c := sentences{line}.addTo(t, openStore(t, store.Options{}), "", store.Settings{})
		rows := must(gather(Keyness(t.Context(), c, c, 1, Options{})))
		for _, by := range Measures() {
			rows = append(rows, must(gather(Collocates(t.Context(), c, "a", 0, by, Options{})))...)
		}
		if len(rows) < 5 || slices.ContainsFunc(rows, func(r Row) bool { return !(math.Abs(r.Score+r.LogRatio) < 100) }) {
			t.Errorf("%q: %v", line, rows)
		}
	}
}

func TestErrors(t *testing.T) {
	db, ctx := openStore(t, store.Options{}), t.Context()
	c := sentences{"a b c"}.addTo(t, db, "main", store.Settings{Order: 3})
	unigrams, lower := sentences{"a"}.addTo(t, db, "one", store.Settings{Order: 1}), store.Settings{}
	lower.Lowercase = true
	sentences{"a"}.addTo(t, db, "empty", store.Settings{})
	must(db.Remove(ctx, store.Update{Corpus: "empty"}, sentences{"a"}.source()))
	closed := corpusOf(t, db, "main")
	closed.Snapshot().Close()
	for want, seq := range map[string]iter.Seq2[Row, error]{
		"has order 3; shorten":  Find(ctx, c, "* * * *", Options{}),
		"positive limit":        Find(ctx, c, "*", Options{Limit: -1}),
		store.ErrClosed.Error(): Find(ctx, closed, "*", Options{}),
		"refused":               Find(ctx, c, "*", Options{Keep: func(Row) (bool, error) { return true, errors.New("refused") }}),
		"from 1 to 2, not 3":    Collocates(ctx, c, "a", 3, "", Options{}),
		`is 2: ["a" "b"]`:       Collocates(ctx, c, "a b", 0, "", Options{}),
		`no measure "dice"`:     Collocates(ctx, c, "a", 0, "dice", Options{}),
		"neighbours":            Collocates(ctx, unigrams, "a", 0, "", Options{}),
		`"one" has order 1`:     Keyness(ctx, c, unigrams, 2, Options{}),
		"tokenise alike":        Keyness(ctx, c, sentences{"a"}.addTo(t, db, "lower", lower), 1, Options{}),
		"no words":              Keyness(ctx, c, corpusOf(t, db, "empty"), 1, Options{}),
	} {
		if _, err := gather(seq); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if rows, err := gather(Find(ctx, corpusOf(t, db, "empty"), "[*|<s>]", Options{})); len(rows) > 0 || err != nil {
		t.Errorf("an empty corpus has %v, %v", rows, err)
	}
}

func TestStoppingEarly(t *testing.T) {
	raw := randomSentences(rand.New(rand.NewPCG(1, 2)), 9000, 500)
	c := raw.addTo(t, openStore(t, store.Options{Threads: 4}), "", store.Settings{})
	for _, unranked := range []bool{true, false} {
		for range Find(t.Context(), c, "* * *", Options{Unranked: unranked}) {
			break
		}
		stacks := make([]byte, 1<<20)
		if stacks = stacks[:runtime.Stack(stacks, true)]; strings.Contains(string(stacks), "(*matcher)") {
			t.Errorf("a worker outlived the loop:\n%s", stacks)
		}
		ctx, cancel := context.WithCancel(t.Context())
		var last error
		for _, last = range Find(ctx, c, "* * *", Options{Unranked: unranked}) {
			cancel()
		}
		if cancel(); !errors.Is(last, context.Canceled) {
			t.Errorf("a cancelled search ended with %v", last)
		}
	}
}

// Tiny chunks make more runs than one merge takes, all in the scratch file.
func TestRankingSpills(t *testing.T) {
	db, r := openStore(t, store.Options{}), rand.New(rand.NewPCG(3, 4))
	for _, limit := range []int{0, 7, 2000} {
		ranking := newRanking(t.Context(), db, limit)
		ranking.chunkSize, ranking.space = 1000, spill.New(0, db.Scratch)
		var want, got []string
		for i := range 20_000 {
			e := entry{rank: r.Uint64N(9), count: uint64(i), text: fmt.Append(nil, strings.Repeat("x", r.IntN(12)), "-", i)}
			want = append(want, fmt.Sprintf("%d %s %d", 9-e.rank, e.text, e.count))
			if ranking.admits(&e) {
				must(0, ranking.add(&e))
			}
		}
		if runs := len(ranking.runs); limit == 0 && runs <= fanIn || limit == 7 && (runs > 0 || len(ranking.chunk.index) >= 2*limit) {
			t.Errorf("limit %d: %d runs and %d entries", limit, runs, len(ranking.chunk.index))
		}
		must(0, ranking.drain(func(e *entry) error {
			got = append(got, fmt.Sprintf("%d %s %d", 9-e.rank, e.text, e.count))
			return nil
		}))
		ranking.close()
		if slices.Sort(want); limit > 0 {
			want, got = want[:limit], got[:limit]
		}
		if !slices.Equal(got, want) {
			t.Errorf("limit %d: the order is wrong", limit)
		}
	}
}

type table struct {
	trie.Trie
	pages *pagedtest.Pages
}

func (t table) Cursor() *trie.Cursor { return t.Trie.Cursor(t.pages) }
func (t table) Order() int           { return t.Trie.Order }
func (t table) Sentences() int64     { return 0 }
func (t table) Limit() trie.Word     { return 40 }

// In an imported table an n-gram's parts may be missing, or rarer than it is.
func TestExplicitTrie(t *testing.T) {
	r, source := rand.New(rand.NewPCG(5, 6)), table{trie.Trie{Order: 3, Kind: trie.Explicit}, pagedtest.New()}
	sorter := trie.NewSorter(t.Context(), source.Trie, trie.Resources{Memory: 1 << 24, Threads: 1, Spill: spill.New(1<<30, nil)})
	counts := map[[3]trie.Word]uint64{}
	for range 2000 {
		var ngram [3]trie.Word
		n, count := []int{1, 2, 3, 3, 3, 3}[r.IntN(6)], 1+r.Uint64N(9)
		for i := range n {
			ngram[i] = trie.FirstWord + r.Uint32N(uint32(12*n))
		}
		counts[ngram] += count
		must(0, sorter.Add(ngram[:n], int64(count)))
	}
	source.Trie = must(source.Merge(t.Context(), source.pages, sorter, trie.MergeOptions{}))
	must(source.pages.Settle(true))
	for range 200 {
		slots, least := anyWords(1+r.IntN(3)), r.Uint64N(8)
		slots[r.IntN(len(slots))] = oneOf(trie.FirstWord+r.Uint32N(36), trie.FirstWord+r.Uint32N(36))
		want, got := map[[3]trie.Word]uint64{}, map[[3]trie.Word]uint64{}
		for ngram, count := range counts {
			words := slices.DeleteFunc(slices.Clone(ngram[:]), func(w trie.Word) bool { return w == trie.None })
			if count >= least && slices.EqualFunc(slots, words, func(s slot, w trie.Word) bool { return s.any || slices.Contains(s.words, w) }) {
				want[ngram] = count
			}
		}
		p := &plan{source: source, slots: slots, threads: 2, least: func() uint64 { return least }}
		must(0, p.run(t.Context(), func(h *hit) error { got[[3]trie.Word(h.words[:])] += h.count; return nil }))
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%v, at least %d:\n got %v\nwant %v", slots, least, got, want)
		}
	}
}
