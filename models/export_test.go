package models

// Plain returns m with only what every Estimator has, so that it takes no short cuts.
func Plain(m *Model) *Model { return newModel(m.snapshot, m.spec, struct{ Estimator }{m.estimator}) }
