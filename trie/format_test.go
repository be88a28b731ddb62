package trie

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// The bytes are those of the worked examples in docs/storage.md.
func TestEncodingsMatchTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/storage.md")
	if err != nil {
		t.Fatal(err)
	}
	const the, a, black, cat, hole = 4, 5, 6, 7, 200
	s := shape{Derived, 2}
	records := []record{
		{key: gramOf(black, the, cat), count: 5},
		{key: gramOf(black, the, hole), count: 4},
		{key: gramOf(black, a, cat), count: 20},
	}
	order := s.byFollower(records)
	for want, got := range map[string][]byte{
		"40 4a 05 14 04 07 07 c8 04 05 04": s.appendBucket(nil, records, &order, 1),
		"02 00 50 08 07 c8 59 12":          appendLeaf(nil, []row{{Key: cat, A: 25, B: 2}, {Key: hole, A: 4, B: 1}}, nil),
	} {
		if fmt.Sprintf("% x", got) != want || !strings.Contains(string(manual), want) {
			t.Errorf("got % x; want %s, also in the manual", got, want)
		}
	}
}
