package arpa_test

import (
	"bytes"
	"fmt"
	"os"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A pruned model is exported, and imported again under a name. Here must and
// check stand for handling an error.
func Example() {
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	db := must(store.Open(dir, store.Options{Create: true}))
	defer db.Close()
	must(db.Add(ctx, store.Update{}, text.String("the cat sat\nthe cat ran\nthe dog ran")))

	before := must(db.Snapshot())
	defer before.Close()
	kn := must(models.Build(before, models.Spec{Kind: "kn"}))
	var file bytes.Buffer
	fmt.Println(must(arpa.Export(ctx, &file, kn, arpa.Pruning{Counts: []uint64{0, 0, 1}})))

	must(arpa.Import(ctx, db, store.ModelImport{Name: "small"}, text.Stream("small.arpa", &file)))
	after := must(db.Snapshot())
	defer after.Close()
	small := must(models.Build(after, models.Named("small")))
	fmt.Printf("%.4f %.4f\n", must(kn.Prob(ctx, "cat", "the")).Prob, must(small.Prob(ctx, "cat", "the")).Prob)
	// Output:
	// [8 8 1]
	// 0.3170 0.3170
}
