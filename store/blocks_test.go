package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var leastMemory = store.Options{Memory: store.MinMemory}

func cutBlocks(stream []byte) (blocks [][]byte) {
	for len(stream) > 0 {
		size := 12 + binary.BigEndian.Uint32(stream[8:])
		blocks, stream = append(blocks, stream[:size]), stream[size:]
	}
	return blocks
}

func joinBlocks(blocks [][]byte) *bytes.Reader { return bytes.NewReader(slices.Concat(blocks...)) }

// mapTexts counts each text as one part, and returns each partition's blocks.
func mapTexts(t *testing.T, p store.BlockPart, texts ...string) [][][]byte {
	partitions := make([][][]byte, p.Partitions)
	for i, content := range texts {
		var out bytes.Buffer
		p.Part, p.Parts = i, len(texts)
		ok(store.MapBlocks(t.Context(), leastMemory, p, &out, text.String(content)))
		for _, b := range cutBlocks(out.Bytes()) {
			to := binary.BigEndian.Uint32(b[4:])
			partitions[to] = append(partitions[to], b)
		}
	}
	return partitions
}

func reduceAll(t *testing.T, partitions [][][]byte) [][]byte {
	var out bytes.Buffer
	for _, blocks := range partitions {
		ok(store.ReduceBlocks(t.Context(), leastMemory, &out, joinBlocks(blocks)))
	}
	return cutBlocks(out.Bytes())
}

func TestBlocksCountAsAddDoes(t *testing.T) {
	for seed, order := range []int{1, 2, 3, 5, 16} {
		rng := rand.New(rand.NewPCG(5, uint64(seed)))
		shuffle := func(b [][]byte) { rng.Shuffle(len(b), func(i, j int) { b[i], b[j] = b[j], b[i] }) }
		db, all := newStore(t), ""
		for round := range 2 { // into a new corpus, and then into an old one
			texts := []string{"", randomText(rng, 30, 10)}
			for range rng.IntN(4) {
				texts = append(texts, randomText(rng, rng.IntN(300), 1000))
			}
			partitions := mapTexts(t, store.BlockPart{Job: fmt.Sprint(round), Settings: store.Settings{Order: order}, Partitions: 1 + rng.IntN(6)}, texts...)
			for _, blocks := range partitions {
				shuffle(blocks)
			}
			reduced := reduceAll(t, partitions)
			shuffle(reduced)
			change := must(db.LoadBlocks(t.Context(), "", joinBlocks(reduced)))
			added := strings.Join(texts, "")
			all += added
			corpus := must(snapshot(t, db).Corpus(""))
			if !maps.Equal(dump(corpus), countByHand(all, order)) || corpus.Sentences() != int64(strings.Count(all, "\n")) {
				t.Fatalf("order %d, round %d: the counts differ", order, round)
			}
			if change.Created != (round == 0) || change.Tokens != int64(len(strings.Fields(added))+strings.Count(added, "\n")) {
				t.Errorf("order %d, round %d: %+v", order, round, change)
			}
		}
		var sources []string
		ok(snapshot(t, db).History(func(e store.Event) error { sources = append(sources, e.Source); return nil }))
		if !slices.Equal(sources, []string{"job 0", "job 1"}) {
			t.Errorf("the history has %q", sources)
		}
		ok(snapshot(t, db).Check(t.Context()))
		must(db.Remove(t.Context(), store.Update{}, text.String(all)))
		if left := dump(must(snapshot(t, db).Corpus(""))); len(left) > 0 {
			t.Errorf("order %d: removing the text left %d n-grams", order, len(left))
		}
	}
}

func TestBlocksMustBeWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	job := store.BlockPart{Job: "j", Partitions: 2}
	long := randomText(rng, 24000, 20000)
	mapped := mapTexts(t, job, long, "a b\n")
	reduced := reduceAll(t, mapped)
	if len(mapped[0]) < 4 || len(reduced) < 6 {
		t.Fatalf("%d and %d blocks are too few for series with a middle", len(mapped[0]), len(reduced))
	}
	dir := filepath.Join(t.TempDir(), "db")
	db := open(t, dir, store.Options{})
	must(db.Add(t.Context(), store.Update{}, text.String("old text")))
	must(db.Add(t.Context(), store.Update{Corpus: "lower", Settings: store.Settings{Rules: text.Rules{Lowercase: true}}}, text.String("old")))
	before := files(dir)
	reduce := func(blocks [][]byte) error {
		var out bytes.Buffer
		err := store.ReduceBlocks(t.Context(), leastMemory, &out, joinBlocks(blocks))
		if err != nil && out.Len() > 0 {
			t.Errorf("%d bytes were written before: %v", out.Len(), err)
		}
		return err
	}
	load := func(blocks [][]byte) error {
		_, err := db.LoadBlocks(t.Context(), "", joinBlocks(blocks))
		return err
	}
	refused := func(err error, cause string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
	for _, stage := range []struct {
		run    func([][]byte) error
		blocks [][]byte
	}{{reduce, mapped[0]}, {load, reduced}} {
		for i, b := range stage.blocks {
			without := slices.Delete(slices.Clone(stage.blocks), i, i+1)
			refused(stage.run(without), "missing")
			refused(stage.run(append(without, b, b)), "twice")
			refused(stage.run(append(without[:len(stage.blocks)-1], b[:len(b)-1])), "cut short")
		}
		refused(stage.run(nil), "no blocks")
		refused(stage.run([][]byte{[]byte("plain text\n")}), "not a block")
	}
	refused(reduce(slices.Concat(mapped...)), "partition 1")
	refused(reduce(reduced), "already reduced")
	refused(load(mapped[0]), "not reduced")
	mine, other := mapTexts(t, job, "a b c d\n"), mapTexts(t, job, "a b c e\n")
	refused(load(reduceAll(t, [][][]byte{mine[0], other[1]})), "different text")
	other = mapTexts(t, store.BlockPart{Job: "k", Partitions: 2}, "a b c d\n")
	refused(load(reduceAll(t, [][][]byte{mine[0], other[1]})), "another job")
	_, err := db.LoadBlocks(t.Context(), "lower", joinBlocks(reduced))
	refused(err, "were counted with")
	if _, err := db.LoadBlocks(t.Context(), "new", joinBlocks(reduceAll(t, mapTexts(t, job, "\n")))); !errors.Is(err, store.ErrNoText) {
		t.Errorf("no text: %v", err)
	}
	if !maps.Equal(files(dir), before) {
		t.Error("a refused load changed the store")
	}
	ok(load(reduced))
	refused(load(reduced), "already has")
}

func TestBlocksNameTheMemoryThatTheyNeed(t *testing.T) {
	texts := make([]string, 3)
	for i := range texts {
		var b strings.Builder
		for word := range 40000 {
			fmt.Fprintf(&b, "w%d-%d\n", i, word)
		}
		texts[i] = b.String()
	}
	job := store.BlockPart{Settings: store.Settings{Order: 1}, Partitions: 3}
	reduced := reduceAll(t, mapTexts(t, job, texts...))
	_, err := open(t, filepath.Join(t.TempDir(), "db"), leastMemory).LoadBlocks(t.Context(), "", joinBlocks(reduced))
	if !errors.Is(err, store.ErrMemory) {
		t.Fatalf("got %v", err)
	}
	var enough int64
	must(fmt.Sscanf(err.Error()[strings.Index(err.Error(), "--memory"):], "--memory %dM", &enough))
	must(open(t, filepath.Join(t.TempDir(), "db"), store.Options{Memory: enough << 20}).LoadBlocks(t.Context(), "", joinBlocks(reduced)))
}
