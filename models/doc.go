// Package models turns a store's counts into probabilities.
//
// Nothing is estimated ahead of time: a [Model] smooths the counts of a snapshot
// as it reads them, so every order and every method is available from one corpus,
// and is right as soon as text is added or removed. Make one with [KN] or [Mix],
// or any of the [Kinds] from a [Spec] with [Build]. [Tune] fits a Spec's weights,
// and [Save] keeps it in the store. docs/models.md has the formulas.
//
// A Model scores text in three ways, from any number of goroutines:
//
//   - as strings and files: [Model.Prob], [Model.Score], [Model.Perplexity] and
//     [Model.Read], of which the last two use all cores;
//   - as word numbers, a sentence or a large batch at a time: [Model.Predict];
//   - one word at a time from a [State], as a decoder does: [Model.Step].
//
// Every Model also predicts: see [Model.Next], [Model.Entropy], [Model.Choose],
// [Model.Generate] and [Model.Segment].
//
// Behind each Model is an [Estimator], the interface that a kind of model implements.
package models
