package trie

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gramdb/gramdb/trie/paged"
	"github.com/gramdb/gramdb/trie/paged/pagedtest"
)

// A trial is a trie under random updates, with the records it should hold.
type trial struct {
	*testing.T
	rng      *rand.Rand
	trie     Trie
	pages    *pagedtest.Pages
	pageSize int
	words    int
	records  map[gram]int64
}

func newTrial(t *testing.T, seed uint64) *trial {
	rng := rand.New(rand.NewPCG(seed, 1))
	return &trial{
		T: t, rng: rng, pages: pagedtest.New(), records: map[gram]int64{},
		trie:     Trie{Order: []int{1, 2, 3, 4, 5, 7, 16}[seed%7], Kind: []Kind{Derived, Derived, Derived, Explicit, Opaque}[seed%5]},
		pageSize: 32 << rng.IntN(7), words: 2 << rng.IntN(11),
	}
}

// A batch has text, listed n-grams, or both.
type batch struct {
	text   []Word
	listed map[gram]int64
}

func (tr *trial) word() Word {
	rank := Word(math.Pow(float64(tr.words), tr.rng.Float64()))
	if rank%7 == 6 {
		return rank * 1_000_003 // reach the wide encodings too
	}
	return Unknown + rank - 1
}

func (tr *trial) text(sentences int) (text []Word) {
	for range sentences {
		text = append(text, Begin)
		for range 1 + tr.rng.IntN(20) {
			text = append(text, tr.word())
		}
		text = append(text, End)
	}
	return text
}

func (tr *trial) windows(text []Word, visit func([]Word)) {
	start := 0
	for i, w := range text {
		if w == Begin {
			start = i
		} else {
			visit(text[max(start, i+1-tr.trie.Order) : i+1])
		}
	}
}

func (tr *trial) batch() batch {
	b := batch{listed: map[gram]int64{}}
	if tr.trie.Kind == Derived {
		b.text = tr.text(1 << tr.rng.IntN(8))
	}
	sentences := 1 << tr.rng.IntN(7)
	if tr.trie.Kind == Derived {
		sentences = tr.rng.IntN(3)
	}
	weight := func() int64 { return 1 << (tr.rng.IntN(7) * tr.rng.IntN(9)) }
	for range sentences {
		count := weight()
		tr.windows(tr.text(1), func(ngram []Word) {
			if tr.trie.Kind != Derived {
				ngram, count = ngram[tr.rng.IntN(len(ngram)):], weight()
			}
			b.listed[gramOf(ngram...)] += count
			if tr.trie.Kind == Opaque && len(ngram) > 1 && tr.rng.IntN(2) == 0 {
				b.listed[gramOf(append(slices.Clone(ngram[:len(ngram)-1]), Begin)...)] += weight()
			}
		})
	}
	return b
}

func (tr *trial) merge(b batch, sign int64) error {
	s := NewSorter(tr.Context(), tr.trie, Resources{Memory: 1 << (10 + tr.rng.IntN(12)), Threads: 1 + tr.rng.IntN(4), Spill: new(memorySpill)})
	for piece := range slices.Chunk(b.text, 1+tr.rng.IntN(500)) {
		tr.must(s.AddText(piece))
	}
	for g, count := range b.listed {
		tr.must(s.Add(g.words(), count))
	}
	merged, err := tr.trie.Merge(tr.Context(), tr.pages, s, MergeOptions{Subtract: sign < 0, PageSize: tr.pageSize})
	_, settled := tr.pages.Settle(err == nil)
	tr.must(settled)
	if err == nil {
		tr.trie, tr.records = merged, tr.after(b, sign)
	}
	return err
}

func (tr *trial) after(b batch, sign int64) map[gram]int64 {
	records := maps.Clone(tr.records)
	tr.windows(b.text, func(ngram []Word) { records[gramOf(ngram...)] += sign })
	for g, count := range b.listed {
		records[g] += sign * count
	}
	maps.DeleteFunc(records, func(_ gram, count int64) bool { return count == 0 })
	return records
}

func (tr *trial) must(err error) {
	if err != nil {
		tr.Helper()
		tr.Fatal(err)
	}
}

func (tr *trial) verify(probe []Word) {
	tr.must(tr.pages.Audit(func() error { return tr.trie.Check(tr.Context(), tr.pages, 3, func(Word) error { return nil }) }))
	tr.must(tr.pages.Audit(func() error { return tr.trie.Touch(tr.Context(), tr.pages) }))
	if _, _, largest := tr.pages.Size(); largest > 8*tr.pageSize+4096 {
		tr.Fatalf("a page has %d bytes", largest)
	}
	c, records := tr.trie.Cursor(tr.pages), map[gram]int64{}
	tr.must(c.Records(func(ngram []Word, count uint64) error { records[gramOf(ngram...)] += int64(count); return nil }))
	if !maps.Equal(records, tr.records) {
		tr.Fatalf("the trie has %d records, want %d", len(records), len(tr.records))
	}

	ref := newReference(tr.trie.Kind, tr.records)
	for context, want := range ref {
		if !c.Seek(context.words()) || !maps.Equal(maps.Collect(c.Followers(0)), want) {
			tr.Fatalf("followers of %v are %v, want %v", context.words(), maps.Collect(c.Followers(0)), want)
		}
		if w := tr.word(); c.Follower(w) != want[w] {
			tr.Fatalf("follower %d of %v is %v, want %v", w, context.words(), c.Follower(w), want[w])
		}
	}

	tr.verifyWalks(tr.pages, probe)
}

func (tr *trial) verifyWalks(pages paged.Reader, probe []Word) {
	ref, rawFrom := newReference(tr.trie.Kind, tr.records), tr.rng.IntN(tr.trie.Order+1)
	if tr.trie.Kind == Opaque {
		rawFrom = 0
	}
	probe = append(append(slices.Clone(probe[:min(len(probe), 200)]), tr.text(5)...), None, tr.word(), tr.word())
	paths := tr.trie.Paths(pages)
	paths.walked.Store(tr.rng.Int64N(6000))       // so that some come to take shortcuts
	for at := range probe[:min(len(probe), 20)] { // which another kind of walker has made
		paths.Walker(tr.rng.IntN(2)).Walk(probe[:at], probe[at])
	}
	w, walked, reach := paths.Walker(rawFrom), 0, tr.rng.IntN(2*tr.trie.Order)
	walk := func(positions []uint32) {
		w.WalkAll(probe, positions, reach)
		for lane, at := range positions {
			got, want := w.Path(lane), ref.walk(min(reach+1, tr.trie.Order), min(rawFrom, tr.trie.Order-1), probe[:at], probe[at])
			for i := 0; tr.trie.Kind == Opaque && i < min(len(got), len(want)); i++ {
				want[i].Totals = Totals{Sum: ref[gramOf(probe[int(at)-i:at]...)][Begin].Raw}
			}
			if len(tr.records) > 0 && !slices.Equal(got, want) {
				tr.Fatalf("walk to %v gave %v, want %v", probe[max(0, int(at)-tr.trie.Order):at+1], got, want)
			}
		}
	}
	var g Grouper
	var all []uint32
	for share := range 3 {
		for i, n := 0, g.Group(probe, 0, share, 3); i < n; i += Lanes {
			walk(g.Positions(i))
			all = append(all, g.Positions(i)...)
		}
	}
	walked = len(all)
	slices.Sort(all)
	for positions := range slices.Chunk(all, 1+tr.rng.IntN(Lanes)) {
		walk(positions)
	}
	if want := len(slices.DeleteFunc(probe, func(w Word) bool { return w <= Begin })); walked != want {
		tr.Fatalf("the groups held %d positions, want %d", walked, want)
	}
}

func TestRandomUpdatesEqualTheReference(t *testing.T) {
	for seed := range uint64(90) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, seed)
			var added []batch
			for step := 0; step < 7 || len(added) > 0; step++ {
				b, sign := tr.batch(), int64(1)
				if len(added) > 0 && (step >= 7 || tr.rng.IntN(3) == 0) {
					tr.refuseExcess(b)
					i := tr.rng.IntN(len(added))
					b, sign = added[i], -1
					added = slices.Delete(added, i, i+1)
				} else {
					added = append(added, b)
				}
				tr.must(tr.merge(b, sign))
				tr.verify(b.text)
			}
			if pages, _, _ := tr.pages.Size(); pages > 0 || tr.trie.Root != 0 {
				t.Fatalf("%d pages are left in an empty trie", pages)
			}
		})
	}
}

// refuseExcess checks that subtracting b fails if the trie lacks any of it.
func (tr *trial) refuseExcess(b batch) {
	want := tr.after(b, -1)
	if !slices.ContainsFunc(slices.Collect(maps.Values(want)), func(count int64) bool { return count < 0 }) {
		return
	}
	var negative *NegativeError
	if err := tr.merge(b, -1); !errors.As(err, &negative) {
		tr.Fatalf("subtracting too much gave %v", err)
	}
	if g := gramOf(negative.NGram...); want[g] >= 0 || int64(negative.Excess) != -want[g] {
		tr.Fatalf("%+v is not the fault: it has %d and would have %d", *negative, tr.records[g], want[g])
	}
}

func TestCountsReach63BitsAndNoFurther(t *testing.T) {
	tr := &trial{T: t, rng: rand.New(rand.NewPCG(1, 1)), trie: Trie{Order: 2}, pages: pagedtest.New(), pageSize: 256, words: 9, records: map[gram]int64{}}
	b := batch{listed: map[gram]int64{}}
	for w := range Word(20) {
		tr.windows([]Word{Begin, 4 + w/18, 4 + w, End}, func(ngram []Word) { b.listed[gramOf(ngram...)] += 1<<63/61 + int64(w) })
	}
	tr.must(tr.merge(b, 1))
	tr.verify([]Word{Begin, 4, 5, 22, End, 4, 6})
	if err := tr.merge(b, 1); !errors.Is(err, ErrOverflow) {
		t.Fatalf("got %v, want an overflow", err)
	}
}
