package search

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/store"
)

// Windows overlap, so their counts can add up to more than the corpus's.
func TestCollocatesRefuseCountsThatCouldOverflow(t *testing.T) {
	const weight = 1 << 57
	db, line := openStore(t, store.Options{}), sentences{fmt.Sprint(strings.Repeat("a ", 30), "\t", uint64(weight))}.source()
	line.Format = "weighted"
	must(db.Add(t.Context(), store.Update{Settings: store.Settings{Order: 16}}, line))
	c := corpusOf(t, db, "")
	if rows, err := gather(Collocates(t.Context(), c, "a", 15, "", Options{})); err == nil || !strings.Contains(err.Error(), "2^63") {
		t.Errorf("got %v and %v, want an error", rows, err)
	}
	if rows := must(gather(Collocates(t.Context(), c, "a", 1, "", Options{}))); len(rows) != 1 || rows[0].Count != 58*weight {
		t.Errorf("got %v, want a count of 58 × 2^57", rows)
	}
}
