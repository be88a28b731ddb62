package trie

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Real keys are spread evenly enough for short blocks. These are not.
func TestLeavesHoldAnyKeys(t *testing.T) {
	spreads := map[string]func(*rand.Rand) Word{
		"even":          func(r *rand.Rand) Word { return 1 + r.Uint32N(1<<32-1) },
		"logarithmic":   func(r *rand.Rand) Word { return 1 + r.Uint32N(1<<32-1)>>r.IntN(32) },
		"dense":         func(r *rand.Rand) Word { return 1<<30 + r.Uint32N(9000) },
		"clumped":       func(r *rand.Rand) Word { return 1 + (1<<22+r.Uint32N(3000))*min(1, r.Uint32N(20)) },
		"same low byte": func(r *rand.Rand) Word { return 7 + r.Uint32N(5000)<<8 },
	}
	for name, spread := range spreads {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{1, 15, 16, 17, 31, 32, 33, 300, 6000} { // the last outgrows a directory
			keys := make([]Word, n)
			for i := range keys {
				keys[i] = spread(rng)
			}
			slices.Sort(keys)
			want, rows := map[Word]Counts{}, []row(nil)
			for _, key := range slices.Compact(keys) {
				want[key] = Counts{1 + rng.Uint64N(1<<63-1), rng.Uint64N(1 << 32)}
				rows = append(rows, row{Key: key, A: want[key].Raw, B: want[key].Continuation})
			}
			r, leaf := new(reader), table{bytes: appendPage(nil, rows, nil)}
			for _, row := range rows {
				for _, key := range []Word{row.Key, row.Key + 1, row.Key + 256, spread(rng), None} {
					if got := r.follower(leaf, key); got != want[key] {
						t.Fatalf("%s, %d keys: key %d has %v, want %v", name, n, key, got, want[key])
					}
				}
			}
			from, read := rng.IntN(len(rows)), []row(nil)
			r.scan(leaf, rows[from].Key, func(key Word, c Counts, _ []byte) bool {
				read = append(read, row{Key: key, A: c.Raw, B: c.Continuation})
				return true
			}, false)
			if !slices.Equal(read, rows[from:]) {
				t.Fatalf("%s, %d keys: a scan gave %d rows, want %d", name, n, len(read), len(rows)-from)
			}
		}
	}
}
