package store_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// TestMain turns the test binary into a writer for TestKilledWriters to kill.
func TestMain(m *testing.M) {
	if os.Getenv("GRAMDB_TEST_WRITER") == "" {
		os.Exit(m.Run())
	}
	ctx, action, source := context.Background(), os.Args[2], text.File(os.Args[3])
	db := must(store.Open(os.Args[1], store.Options{Create: true, Memory: store.MinMemory}))
	db.Shrink(2048, 2<<20)
	switch action {
	case "add":
		must(db.Add(ctx, store.Update{Settings: store.Settings{Order: 3}}, source))
	case "remove":
		must(db.Remove(ctx, store.Update{}, source))
	case "compact":
		ok(db.Compact(ctx))
	}
	fmt.Print("acknowledged")
}

// Set GRAMDB_KILLS for a longer run.
func TestKilledWriters(t *testing.T) {
	kills := must(strconv.Atoi(cmp.Or(os.Getenv("GRAMDB_KILLS"), "25")))
	rng, dir := rand.New(rand.NewPCG(9, 9)), filepath.Join(t.TempDir(), "db")
	var texts []string
	var counts []map[string]uint64
	for _, sentences := range []int{1, 1, 30, 1000, 8000} {
		content := randomText(rng, sentences, 5000)
		texts, counts = append(texts, file(t, "text.txt", content).Name), append(counts, countByHand(content, 3))
	}

	state, in := map[string]uint64{}, make([]int, len(texts))
	took, outcomes := map[string]time.Duration{}, map[string]int{}
	for killed := 0; killed < kills; {
		i, action, sign := rng.IntN(len(texts)), "add", 1
		if in[i] > rng.IntN(2) {
			action, sign = "remove", -1
		} else if len(state) > 0 && rng.IntN(4) == 0 {
			action, sign = "compact", 0
		}
		next := maps.Clone(state)
		for ngram, n := range counts[i] {
			next[ngram] += n * uint64(sign)
		}
		maps.DeleteFunc(next, func(_ string, n uint64) bool { return n == 0 })

		var out bytes.Buffer
		writer := exec.Command(os.Args[0], dir, action, texts[i])
		writer.Env, writer.Stdout, writer.Stderr = append(os.Environ(), "GRAMDB_TEST_WRITER=1"), &out, &out
		ok(writer.Start())
		job, start := fmt.Sprint(action, i), time.Now()
		limit := cmp.Or(took[job], 50*time.Millisecond)
		timer := time.AfterFunc(time.Duration(rng.Int64N(int64(limit)*5/4)), func() { writer.Process.Kill() })
		err := writer.Wait()
		timer.Stop()
		if strings.TrimPrefix(out.String(), "acknowledged") != "" {
			t.Fatalf("%s failed: %s", job, &out)
		}
		if took[job] = time.Since(start); err != nil {
			killed++
			took[job] = limit * 11 / 10
		}

		got := survivor(t, dir)
		switch {
		case sign != 0 && maps.Equal(got, next):
			state, in[i] = next, in[i]+sign
			outcomes[fmt.Sprint(action, " new, killed ", err != nil)]++
		case maps.Equal(got, state) && (sign == 0 || out.Len() == 0):
			outcomes[fmt.Sprint(action, " old, killed ", err != nil)]++
		default:
			t.Fatalf("after %s (%v, %q), the store has neither the old state nor the new, or lost an update", job, err, &out)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Log(outcome, outcomes[outcome])
	}
}

// survivor checks a store as a reader would find it, and returns its counts.
func survivor(t *testing.T, dir string) map[string]uint64 {
	db := must(store.Open(dir, store.Options{Create: true}))
	defer db.Close()
	s := must(db.Snapshot())
	defer s.Close()
	if ok(s.Check(t.Context())); len(must(s.Corpora())) == 0 {
		return nil
	}
	return dump(must(s.Corpus("")))
}
