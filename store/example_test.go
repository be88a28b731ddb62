package store_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func Example() {
	dir, err := os.MkdirTemp("", "gramdb")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(dir, store.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	// Both changes are made, or neither. Use text.File for a file.
	ctx, pets := context.Background(), store.Update{Corpus: "pets"}
	err = db.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Add(ctx, pets, text.String("the black cat\na black cat\nthe black dog")); err != nil {
			return err
		}
		_, err := tx.Remove(ctx, pets, text.String("the black dog"))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}

	snapshot, err := db.Snapshot()
	if err != nil {
		log.Fatal(err)
	}
	defer snapshot.Close()
	corpus, err := snapshot.Corpus("pets")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(corpus.Count("black cat"))
	fmt.Println(corpus.Count("<s> the"))
	// Output:
	// 2 <nil>
	// 1 <nil>
}

func ExampleDB_Add() {
	dir, err := os.MkdirTemp("", "gramdb")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(dir, store.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	// The settings are fixed by the update that creates the corpus.
	settings := store.Settings{Order: 3, Rules: text.Rules{Prose: true, Lowercase: true}}
	change, err := db.Add(context.Background(), store.Update{Settings: settings}, text.String("It rained. We left."))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(change.Corpus, change.Sentences, change.First)
	// Output: main 2 [it rained .]
}
