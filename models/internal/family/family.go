// Package family is what package models and the families of trained models
// agree on, so that models can list the families and none need import it.
//
// A [Family] trains a [Model] from a [Job], and decodes it from the bytes that it
// encoded. What more a Model can do depends on the other interfaces here that it
// has. [Words], [Encoder], [Decoder] and [Job.Read] do the chores.
package family

import (
	"context"
	"io"
	"iter"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// A Family is a kind of model that TRAIN can name.
type Family struct {
	Options []string // all that it takes
	Files   []string // those of them that name a file, which a session may forbid
	Tunes   bool     // it takes held-out text
	// Train watches ctx, and reports through the job.
	Train func(context.Context, *Job) (Model, error)
	// Decode reads what Encode wrote. It need not check the Decoder's error, but
	// must not panic on the zero values that follow one.
	Decode func(*Decoder) (Model, error)
}

// A Model is a trained model, whole in memory and safe for concurrent use. A
// language model is also an [Estimator].
type Model interface {
	// Encode writes the same bytes for equal models.
	Encode(*Encoder)
	// Parameters returns the table of SHOW. Cells are strings, ints, int64s,
	// float64s, bools or nil.
	Parameters() (columns []string, rows iter.Seq[[]any])
}

// An Updater is a Model made of counts.
type Updater interface {
	// Update returns the model that training would give with the job's text too
	// (sign 1) or without it (sign -1). It may use up the receiver, which nothing
	// else holds. The job has no options.
	Update(ctx context.Context, job *Job, sign int64) (Model, error)
}

// An Exporter is a Model that other tools can read.
type Exporter interface {
	Formats() []string
	// Export is given one of Formats.
	Export(ctx context.Context, w io.Writer, format string) error
}

// A Distributor is an Estimator that can give every next word's probability
// faster than by predicting each.
type Distributor interface {
	// Distribute fills out, which is zero and indexed by word, from End up.
	Distribute(ctx context.Context, history []trie.Word, out []Prediction) error
}

// A Job is one training or update.
type Job struct {
	Options
	Sources []text.Source
	HeldOut []text.Source // of TUNED ON, if any
	Threads int
	Memory  int64
	// Checkpoint is a file in which a long training may keep its state. It outlives
	// a failure, and is deleted once the model is kept.
	Checkpoint string
	// Progress and Notice are as in store.Options, and never nil.
	Progress func(stage string, done float64)
	Notice   func(string)
	// Sentences and Tokens are for the family to set: how much of Sources it read.
	// Tokens counts the words, and one more for each sentence.
	Sentences, Tokens int64
}
