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

// count makes a store of one corpus for each text.
func count(texts ...string) (corpora []*store.Corpus, done func()) {
	dir, err := os.MkdirTemp("", "search")
	check(err)
	db, err := store.Open(dir, store.Options{Create: true})
	check(err)
	for i, s := range texts {
		_, err = db.Add(context.Background(), store.Update{Corpus: fmt.Sprint(i)}, text.String(s))
		check(err)
	}
	snapshot, err := db.Snapshot()
	check(err)
	for i := range texts {
		corpus, err := snapshot.Corpus(fmt.Sprint(i))
		check(err)
		corpora = append(corpora, corpus)
	}
	return corpora, func() {
		snapshot.Close()
		db.Close()
		os.RemoveAll(dir)
	}
}

func ExampleFind() {
	corpora, done := count("as good as gold\nas bold as brass\nas good as new")
	defer done()
	for row, err := range search.Find(context.Background(), corpora[0], "as * as", search.Options{Limit: 20}) {
		check(err)
		fmt.Println(row.Count, row.Text)
	}
	// Output:
	// 2 as good as
	// 1 as bold as
}

func ExampleCollocates() {
	corpora, done := count("strong tea\nthe strong tea\nthe car\nthe dog")
	defer done()
	for row, err := range search.Collocates(context.Background(), corpora[0], "strong", 1, search.LogDice, search.Options{}) {
		check(err)
		fmt.Printf("%s %.2f\n", row.Text, row.Score)
	}
	// Output:
	// tea 14.00
	// the 12.68
}

func ExampleKeyness() {
	corpora, done := count("the bank fell\nthe bank rose", "the cat fell\nthe dog rose")
	defer done()
	for row, err := range search.Keyness(context.Background(), corpora[0], corpora[1], 1, search.Options{Limit: 1}) {
		check(err)
		fmt.Println(row.Text, row.Count, "against", row.Reference)
	}
	// Output: bank 2 against 0
}
