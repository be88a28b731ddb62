package models_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A general corpus is mixed with a small one, by weights that suit some held-out
// text. The saved mixture follows later changes to both.
func Example() {
	dir := must(os.MkdirTemp("", "example")) // must and check stand for handling an error
	defer os.RemoveAll(dir)
	db := must(store.Open(dir, store.Options{Create: true}))
	defer db.Close()
	must(db.Add(ctx, store.Update{Corpus: "news"}, text.String("the bank rose\nthe bank fell\nthe price rose")))
	must(db.Add(ctx, store.Update{Corpus: "pets"}, text.String("the cat sat\nthe dog sat")))

	snapshot := must(db.Snapshot())
	defer snapshot.Close()
	both := models.Spec{Kind: "mix", Parts: []models.Spec{{Kind: "kn", Corpus: "news"}, {Kind: "wb", Corpus: "pets"}}}
	both = must(models.Tune(ctx, snapshot, both, text.String("the cat sat\nthe price fell")))
	m := must(models.Build(snapshot, both))
	fmt.Printf("weights %.2f, P(cat | the) %.2f\n", both.Weights, must(m.Prob(ctx, "cat", "the")).Prob)

	check(db.Update(ctx, func(tx *store.Tx) error { return models.Save(ctx, tx, "both", both) }))
	// Output: weights [0.32 0.68], P(cat | the) 0.22
}

func ExampleTrain() {
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	db := must(store.Open(dir, store.Options{Create: true}))
	defer db.Close()
	tagged := text.String("time NOUN\nflies VERB\n\nthe DET\nflies NOUN\nbite VERB")
	must(models.Train(ctx, db, models.Training{Name: "pos", Kind: "hmm", On: []text.Source{tagged}}))

	snapshot := must(db.Snapshot())
	defer snapshot.Close()
	m := must(models.Build(snapshot, models.Named("pos")))
	check(m.Tag(ctx, models.TagOptions{}, []text.Source{text.String("the flies bite")}, func(batch []models.Tagged, _ bool) error {
		for _, sentence := range batch {
			fmt.Println(strings.Join(sentence.Tags, " "))
		}
		return nil
	}))
	// Output: DET NOUN VERB
}

// pets returns a trigram model of four sentences.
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

// The ranking goes only as far as the loop reads it.
func ExampleModel_Next() {
	m, done := pets()
	defer done()
	for c, err := range m.Next(ctx, "<s> the", "") {
		if check(err); c.Prob < 0.2 {
			break
		}
		fmt.Printf("%s %.3f\n", c.Word, c.Prob)
	}
	// Output:
	// cat 0.453
	// dog 0.301
}

func ExampleModel_Generate() {
	m, done := pets()
	defer done()
	fmt.Println(must(m.Generate(ctx, models.GenerateOptions{From: "a", Top: 1})).Text)
	// Output: a dog ran
}
