package models

import "github.com/gramdb/gramdb/models/internal/family"

// Plain returns m with only what every Estimator has, so that it takes no short cuts.
func Plain(m *Model) *Model {
	return newModel(m.snapshot, m.spec, struct{ family.Estimator }{m.estimator})
}

// Predictor starts on a text that a test will feed in pieces.
func (m *Model) Predictor() family.Predictor { return m.estimator.Predictor() }
