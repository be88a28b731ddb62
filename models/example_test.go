package models_test

import (
	"fmt"
	"os"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// pets returns a trigram model of four sentences. In these examples, must and
// check stand for the handling of errors.
func pets() (m *models.Model, done func()) {
	dir := must(os.MkdirTemp("", "pets"))
	db := must(store.Open(dir, store.Options{Create: true}))
	must(db.Add(ctx, store.Update{}, text.String("the cat sat\nthe cat ran\nthe dog sat\na dog ran")))
	snapshot := must(db.Snapshot())
	return must(models.KN(must(snapshot.Corpus("")), 3)), func() {
		snapshot.Close()
		db.Close()
		os.RemoveAll(dir)
	}
}

func ExampleModel_Score() {
	m, done := pets()
	defer done()
	total := must(m.Score(ctx, "the dog ran"))
	fmt.Printf("%d tokens, log10 %.3f\n", total.Tokens, total.Log10)
	// Output: 4 tokens, log10 -2.500
}

// A batch is any number of sentences, one after another.
func ExampleModel_Predict() {
	m, done := pets()
	defer done()
	words := must(m.IDs("<s>", "the", "dog", "ran", "</s>", "<s>", "a", "fox", "</s>"))
	out := make([]models.Prediction, len(words))
	check(m.Predict(ctx, words, out))
	fmt.Printf("dog %.3f, fox %.3f\n", out[2].Prob, out[7].Prob)
	// Output: dog 0.301, fox 0.021
}

func ExampleModel_Step() {
	m, done := pets()
	defer done()
	state, log10 := models.Start(), 0.0
	for _, word := range must(m.IDs("the", "dog", "ran", "</s>")) {
		p, next, err := m.Step(state, word)
		check(err)
		state, log10 = next, log10+p.Log10()
	}
	fmt.Printf("log10 %.3f\n", log10)
	// Output: log10 -2.500
}
