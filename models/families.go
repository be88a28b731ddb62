package models

import (
	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/models/internal/hmm"
	"github.com/gramdb/gramdb/models/internal/maxent"
	"github.com/gramdb/gramdb/models/internal/memm"
	"github.com/gramdb/gramdb/models/internal/pcfg"
	"github.com/gramdb/gramdb/models/internal/pdfa"
	"github.com/gramdb/gramdb/models/internal/rnn"
)

// families lists the kinds of model that are trained.
//
// To add one, write a package under internal that imports family, never
// models, and has a function returning its family.Family; then add a line here.
// The name is also the kind of its artefacts, so it must never change. TRAIN, SHOW
// and DROP then work. The trained family.Model gets more by having more methods:
//
//	family.Estimator    PROB, SCORE, NEXT, GENERATE, mixtures and the like
//	family.Distributor  a faster NEXT, ENTROPY and GENERATE
//	family.Updater      ADD and REMOVE
//	family.Exporter     Model.Export
//	tagging.Tagger      TAG and EVALUATE
//
// For a statement of its own, give Model a method that asserts the type of m.trained.
func families() map[string]family.Family {
	return map[string]family.Family{
		"hmm":       hmm.Family(),
		"maxent":    maxent.Family(),
		"memm":      memm.Family(),
		"pcfg":      pcfg.Family(),
		"pdfa":      pdfa.Family(),
		"piecewise": pdfa.Piecewise(),
		"rnn":       rnn.Family(),
	}
}

// Families lists the kinds of model that [Train] makes, each with the options that it takes.
func Families() map[string][]string {
	options := map[string][]string{}
	for name, f := range families() {
		options[name] = f.Options
	}
	return options
}

func isFamily(kind string) bool {
	_, ok := families()[kind]
	return ok
}
