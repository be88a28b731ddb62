package store

import "github.com/gramdb/gramdb/store/internal/budget"

// An update spends its budget in phases, each of which frees what the one before
// held. While it reads, that is the batch's vocabulary; while it sorts, the
// chunks; while it merges, the changes to the followers of the busiest contexts,
// which again grow with the vocabulary. Tokens and sorted runs stay in memory
// only up to a share, and then go to scratch files.
const (
	vocabularyShare = 0.65
	readingShare    = 1.0 / 16 // text on its way through the tokeniser
	tokenShare      = 1.0 / 8
	sortingShare    = 0.45
	runShare        = 1.0 / 8
)

// updateCost is what a distinct word takes in an update, in bytes besides its spelling.
const updateCost = 120

func (db *DB) share(fraction float64) int64 { return int64(float64(db.opts.Memory) * fraction) }

// fitVocabulary reports an error that names the budget that a vocabulary needs,
// unless it fits this one.
func (db *DB) fitVocabulary(words, spelled, cost int64) error {
	return budget.Fit(db.opts.Memory, vocabularyShare, words, words*cost+spelled)
}
