package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

type tally struct {
	word  string
	count int
}

// tallies receives rows of a word and a count.
type tallies []tally

func (*tallies) start(*table) error { return nil }

func (all *tallies) take(cells []any) error {
	*all = append(*all, tally{cells[0].(string), int(fromCell(cells[1]).(int64))})
	return nil
}

// selecting begins a ranking of tallies under the given clauses.
func selecting(t *testing.T, clauses string, sorted bool, to receiver) (*result, error) {
	db, err := store.Open(t.TempDir(), store.Options{Create: true, Memory: store.MinMemory})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	statements, err := syntax.Parse("", `FIND "*" `+clauses)
	if err != nil {
		t.Fatal(err)
	}
	r := NewSession(db, Options{}).newRun(context.Background(), Params{"n": "4"}, nil)
	out := &result{run: r, to: to, clauses: statements[0].(syntax.Query).Selection()}
	return out, out.begin(&table{
		columns: []string{"word", "count"}, floor: floor{"count", 2}, limit: 10,
		order: []sortColumn{{"count", true}, {"word", false}}, sorted: sorted,
	})
}

// TestSelection compares each mix of clauses with a plain filter and sort. The
// statement skips all that atLeast allows it to.
func TestSelection(t *testing.T) {
	ranked := func(a, b tally) int { return cmp.Or(b.count-a.count, cmp.Compare(a.word, b.word)) }
	wheres := []struct {
		clause string
		keep   func(tally) bool
		least  uint64
	}{
		{"", func(x tally) bool { return x.count >= 2 }, 2},
		{"WHERE count > $n", func(x tally) bool { return x.count > 4 }, 5},
		{"WHERE 2.5 <= Count AND word < 'w5'", func(x tally) bool { return x.count >= 3 && x.word < "w5" }, 3},
		{"WHERE count = 3 OR count >= 3 + 4", func(x tally) bool { return x.count == 3 || x.count >= 7 }, 3},
		{"WHERE count > 5 OR word MATCHES '1$'", func(x tally) bool { return x.count > 5 || x.word[len(x.word)-1] == '1' }, 0},
		{"WHERE NOT count > 3", func(x tally) bool { return x.count <= 3 }, 0},
		{"WHERE count >= length(word)", func(x tally) bool { return x.count >= len(x.word) }, 0},
	}
	orders := map[string]func(a, b tally) int{
		"":                          ranked,
		"ORDER BY count DESC":       ranked,
		"ORDER BY count":            func(a, b tally) int { return a.count - b.count },
		"ORDER BY word DESC":        func(a, b tally) int { return cmp.Compare(b.word, a.word) },
		"ORDER BY -count, word ASC": ranked,
	}
	random := rand.New(rand.NewPCG(1, 2))
	var rows []tally
	for _, i := range random.Perm(60) {
		rows = append(rows, tally{fmt.Sprint("w", i), random.IntN(10)})
	}
	for _, where := range wheres {
		for orderBy, order := range orders {
			for limitBy, limit := range map[string]int{"": 10, "LIMIT 0": 0, "LIMIT 1": 1, "LIMIT 100": 100} {
				want := slices.DeleteFunc(slices.SortedFunc(slices.Values(rows), ranked), func(x tally) bool { return !where.keep(x) })
				slices.SortStableFunc(want, order)
				want = want[:min(limit, len(want))]
				for _, sorted := range []bool{false, true} {
					var got tallies
					clauses := where.clause + " " + orderBy + " " + limitBy
					out, err := selecting(t, clauses, sorted, &got)
					if least := out.atLeast("count"); least != where.least {
						t.Errorf("%s: the bound is %d, want %d", clauses, least, where.least)
					}
					given := slices.DeleteFunc(slices.Clone(rows), func(x tally) bool { return sorted && uint64(x.count) < where.least })
					if sorted {
						slices.SortFunc(given, ranked)
					}
					for i := 0; err == nil && i < len(given); i++ {
						err = out.row(given[i].word, given[i].count)
					}
					if err := out.end(err); err != nil || !slices.Equal(got, want) {
						t.Errorf("%s, sorted %t: got %v, %v; want %v", clauses, sorted, got, err, want)
					}
				}
			}
		}
	}
}

func TestSortingSpills(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rows := make(tallies, 100_000)
	for i := range rows {
		rows[i] = tally{fmt.Sprint("w", random.IntN(1e6)), 2 + random.IntN(1000)}
	}
	want := slices.Clone(rows)
	slices.SortFunc(want, func(a, b tally) int { return cmp.Or(a.count-b.count, cmp.Compare(a.word, b.word)) })
	for limit, spills := range map[int]bool{5: false, 60_000: true, 1e9: true} {
		var got tallies
		out, err := selecting(t, fmt.Sprint("ORDER BY count LIMIT ", limit), false, &got)
		for i := 0; err == nil && i < len(rows); i++ {
			err = out.row(rows[i].word, rows[i].count)
		}
		if runs := len(out.sorter.spill.ends); runs > 1 != spills {
			t.Errorf("LIMIT %d made %d runs", limit, runs)
		}
		if err = out.end(err); err != nil || !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Errorf("LIMIT %d gave %d rows, or in the wrong order: %v", limit, len(got), err)
		}
	}
}

func TestSpilledValuesComeBack(t *testing.T) {
	for _, want := range []any{nil, true, false, int64(math.MinInt64), -0.1, math.Inf(-1), "", "a\x00\xff", time.Unix(1.8e9, 0).UTC()} {
		b, err := appendValue(nil, want)
		if got, rest := cutValue(b); err != nil || got != want || len(rest) > 0 {
			t.Errorf("%#v came back as %#v, %v", want, got, err)
		}
	}
}
