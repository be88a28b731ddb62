package query_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// pets starts a session on a new store of three sentences.
func pets() (s *query.Session, done func()) {
	dir, err := os.MkdirTemp("", "pets")
	if err != nil {
		log.Fatal(err)
	}
	db, err := store.Open(dir, store.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	s = query.NewSession(db, query.Options{})
	if err := s.Exec(context.Background(), `ADD $text`, query.Params{"text": "the cat sat\nthe cat ran\nthe dog sat"}); err != nil {
		log.Fatal(err)
	}
	return s, func() {
		s.Close()
		db.Close()
		os.RemoveAll(dir)
	}
}

func ExampleSession_Query() {
	s, done := pets()
	defer done()
	for row, err := range s.Query(context.Background(), `SCORE $text BY WORD`, query.Params{"text": "the dog ran"}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Get("word"), "was found at order", row.Get("order"))
	}
	// Output:
	// the was found at order 2
	// dog was found at order 3
	// ran was found at order 1
	// </s> was found at order 2
}

func ExamplePrepare() {
	s, done := pets()
	defer done()
	count, err := query.Prepare(`COUNT $phrase`)
	if err != nil {
		log.Fatal(err)
	}
	for _, phrase := range []string{"the cat", `"; DROP CORPUS main`} {
		for row, err := range count.Query(context.Background(), s, query.Params{"phrase": phrase}) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(row.Get("count"), row.Get("ngram"))
		}
	}
	// Output:
	// 2 the cat
	// 0 "; DROP CORPUS main
}

type printer struct{}

func (printer) Columns(names []string) error {
	_, err := fmt.Println(names)
	return err
}

func (printer) Row(cells []any) error {
	_, err := fmt.Println(cells...)
	return err
}

func ExampleSession_Run() {
	s, done := pets()
	defer done()
	script := strings.NewReader(`LET cats = (COUNT "cat");
PRINT cats / (COUNT "dog");
ASSERT cats > 2;`)
	err := s.Run(context.Background(), "pets.gq", script, nil, printer{})
	if fault, ok := errors.AsType[*query.Error](err); ok {
		fmt.Println("line", fault.Line, fault.Message)
	}
	// Output:
	// [cats / (COUNT "dog")]
	// 2
	// line 3 assertion failed: 2 > 2 is false
}
