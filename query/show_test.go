package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

func TestShowWithoutACorpus(t *testing.T) {
	db, path := newStore(t, store.Options{}), filepath.Join(t.TempDir(), "x.scores")
	if err := os.WriteFile(path, []byte("a 0.5\n</s> 0.5\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	err := db.Update(t.Context(), func(tx *store.Tx) error {
		return tx.PutArtefact(t.Context(), store.Artefact{Name: "bad", Kind: "spec"})
	})
	if err != nil {
		t.Fatal(err)
	}
	s := query.NewSession(db, query.Options{})
	defer s.Close()
	mustExec(t, s, `TRAIN r = rnn(hidden=8, epochs=1) ON "a b"; LET m = mix(r, scores(file="`+path+`"));`)
	for _, c := range []struct{ source, column, want string }{
		{"SHOW MODELS", "kind", "[broken rnn]"},
		{"SHOW m", "vocabulary", "[5 5]"}, // a, b and the three markers
		{`BACKOFF "b" GIVEN "a" USING r`, "order", "[2]"},
	} {
		if got := fmt.Sprint(columnOf(t, s, c.source, c.column)); got != c.want {
			t.Errorf("%s gives %s, want %s", c.source, got, c.want)
		}
	}
}
