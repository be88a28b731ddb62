package search_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/search"
	"github.com/gramdb/gramdb/store/text"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleFind() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "similes")
	check(err)
	defer os.RemoveAll(dir)
	db, err := store.Open(dir, store.Options{Create: true})
	check(err)
	defer db.Close()
	_, err = db.Add(ctx, store.Update{}, text.String("as good as gold\nas bold as brass\nas good as new"))
	check(err)
	snapshot, err := db.Snapshot()
	check(err)
	defer snapshot.Close()
	corpus, err := snapshot.Corpus("")
	check(err)

	for row, err := range search.Find(ctx, corpus, "as * as", search.Options{Limit: 20}) {
		check(err)
		fmt.Println(row.Count, row.Text)
	}
	// Output:
	// 2 as good as
	// 1 as bold as
}
