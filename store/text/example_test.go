package text_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gramdb/gramdb/store/text"
)

func ExampleRules_Split() {
	for _, rules := range []text.Rules{{}, {Tokens: text.Words, Lowercase: true}, {Tokens: text.Chars}} {
		fmt.Println(rules.Split("Pay 3.50, Al"))
	}
	// Output:
	// [Pay 3.50, Al] <nil>
	// [pay 3.50 , al] <nil>
	// [P a y ▁ 3 . 5 0 , ▁ A l] <nil>
}

func ExampleRead() {
	// The name's suffix gives the format.
	posts := text.Stream("posts.jsonl", strings.NewReader(`{"body": "It rained. We left."}`))
	posts.Field = "body"
	_, err := text.Read(context.Background(), text.Rules{Prose: true}, []text.Source{posts}, text.Options{}, func(b *text.Block) error {
		for _, id := range b.Tokens {
			fmt.Printf("%s ", b.Words.Word(id))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: <s> It rained . </s> <s> We left . </s>
}
