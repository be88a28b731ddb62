// Package models turns a store's counts into probabilities.
//
// A [Model] smooths the counts of a snapshot as it reads them, so one corpus serves
// every method at every order, and is right as soon as text is added or removed.
// docs/models.md has the formulas.
//
// # Making a model
//
// [KN] and [Mix] make the usual ones. [Build] makes any of the [Kinds] from a [Spec],
// whose weights [Tune] fits, and which [Save] keeps in the store. Taggers, automata,
// grammars and networks are the [Families] that [Train] fits, and package arpa
// imports other toolkits' models. [Named] stands for any model in the store.
//
// # Using it
//
// A Model scores text in three ways, from any number of goroutines:
//
//   - as strings and files: [Model.Prob], [Model.Score], [Model.Perplexity] and
//     [Model.Read], of which the last two use all cores;
//   - as word numbers, a sentence or a large batch at a time: [Model.Predict];
//   - one word at a time from a [State], as a decoder does: [Model.Step].
//
// It also predicts: see [Model.Next], [Model.Entropy], [Model.Choose],
// [Model.Generate] and [Model.Segment]. Some trained models can also [Model.Tag]
// or [Model.Parse].
package models
