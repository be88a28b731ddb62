package models_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A model keeps walkers that point into mapped pages. A text of markers reaches
// them without a look-up in the vocabulary, which would notice the closing.
func TestCallsAfterClosingGiveErrors(t *testing.T) {
	dir := t.TempDir()
	db := must(store.Open(dir, store.Options{Create: true}))
	must(db.Add(ctx, store.Update{}, text.String("a b c d\nb a d c e\nc a")))
	snapshot := must(db.Snapshot())
	var file strings.Builder
	must(arpa.Export(ctx, &file, must(models.Build(snapshot, models.Spec{Kind: "kn"})), arpa.Pruning{}))
	snapshot.Close()
	must(arpa.Import(ctx, db, store.ModelImport{Name: "imported"}, text.String(file.String())))
	check(db.Close())

	for _, spec := range []models.Spec{{Kind: "kn"}, {Name: "imported"}} {
		db := must(store.Open(dir, store.Options{}))
		snapshot := must(db.Snapshot())
		m := must(models.Build(snapshot, spec))
		calls := map[string]func() error{
			"Score":    func() error { _, err := m.Score(ctx, "<unk>"); return err },
			"Prob":     func() error { _, err := m.Prob(ctx, "</s>", "<s>"); return err },
			"Backoff":  func() error { _, _, err := m.Backoff(ctx, "</s>", "<s>"); return err },
			"Entropy":  func() error { _, _, err := m.Entropy(ctx, "<s>"); return err },
			"Generate": func() error { _, err := m.Generate(ctx, models.GenerateOptions{}); return err },
			"Choose":   func() error { _, err := m.Choose(ctx, "<unk>", false); return err },
			"Segment":  func() error { _, err := m.Segment(ctx, "ab"); return err },
		}
		for _, call := range calls {
			check(call())
		}
		snapshot.Close()
		check(db.Close())
		for name, call := range calls {
			if err := call(); !errors.Is(err, store.ErrClosed) {
				t.Errorf("%s under %v: got %v, want ErrClosed", name, spec, err)
			}
		}
	}
}
