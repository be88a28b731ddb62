package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// enough is the seconds of trials after which a cell is not tried again.
const enough = 0.04

// every times each task through each interface, on each store, warm and cold.
// A failed cell is reported at the end, and does not stop the others.
func (b *bench) every() (faults error) {
	var chosen []task
	for _, t := range tasks {
		if wanted(b.tasks, t.names()...) {
			chosen = append(chosen, t)
		}
	}
	for _, s := range shapes {
		if !wanted(b.stores, s.names()...) {
			continue
		}
		b.say("building %s", s)
		f, err := b.newFixture(s, chosen)
		if err == nil && b.report.Floors == nil {
			err = b.measureFloors(f)
		}
		if err != nil {
			return errors.Join(faults, err)
		}
		// Writes come last, so that all the reads meet the store as it was built.
		for _, writes := range []bool{false, true} {
			part := slices.DeleteFunc(slices.Clone(chosen), func(t task) bool { return t.writes != writes })
			faults = errors.Join(faults, b.timeTasks(f, part))
		}
		if err := errors.Join(b.ctx.Err(), os.RemoveAll(f.dir)); err != nil {
			return err
		}
	}
	return faults
}

// names returns what --tasks may call a task.
func (t task) names() []string { return []string{t.name, strings.Fields(t.name)[0]} }

// names returns what --stores may call a store.
func (s shape) names() []string { return []string{s.String(), s.size, s.kind} }

// measureFloors times what a process and a request cost when they do nothing.
func (b *bench) measureFloors(f *fixture) error {
	nothing := task{many: quick, statement: "PRINT 1"}
	s, err := warmTurns(quickRuns, b.job(b.ours("version")), func() (sample, error) {
		s, a, err := b.throughServer(f, nothing)
		return s.per(a.operands), err
	})
	if err == nil {
		b.report.Floors = &floors{Process: timing(s[0]), Request: timing(s[1])}
	}
	return err
}

func (b *bench) timeTasks(f *fixture, chosen []task) (faults error) {
	answers := map[string]answer{} // Go's, by task
	for _, cache := range caches {
		if len(chosen) == 0 || !wanted(b.caches, cache) {
			continue
		}
		b.say("%s, %s: %d tasks from %s on", f.shape, cache, len(chosen), chosen[0].name)
		if cache == warm {
			if err := preload(f.dir); err != nil {
				return err
			}
		}
		for _, t := range chosen {
			for _, r := range routes {
				// A pass over a large store is too long to repeat for Go, which differs by one process.
				spare := t.whole && f.size == "large" && r.name == "go" && wanted(b.interfaces, "cli")
				if !r.takes(t) || !wanted(b.interfaces, r.name) || spare || b.ctx.Err() != nil {
					continue
				}
				if err := b.timeCell(f, t, r, cache, answers); err != nil {
					faults = errors.Join(faults, fmt.Errorf("%s through %s on %s, %s: %w", t.name, r.name, f.shape, cache, err))
				}
			}
		}
	}
	return faults
}

// timeCell reports the median cost of an operand, and checks each trial's answer.
func (b *bench) timeCell(f *fixture, t task, r route, cache string, answers map[string]answer) error {
	if r.name == "cli" {
		t.many = 1
	}
	var trials []sample
	for spent := 0.0; len(trials) < b.runs && spent < enough; {
		err := errors.Join(os.RemoveAll(f.operands[0]["new"]), b.untimed(f, t, t.setup))
		if err == nil && cache == cold {
			err = evict(f.db)
		}
		if err != nil {
			return err
		}
		s, got, err := r.trial(b, f, t)
		if err == nil {
			err = b.untimed(f, t, t.undo)
		}
		if want, known := answers[t.name]; err == nil && known {
			err = want.matches(got, t.command != "")
		} else if err == nil && r.name == "go" {
			answers[t.name] = got
		}
		if err != nil {
			return err
		}
		trials, spent = append(trials, s.per(got.operands)), spent+s.wall
	}
	where := place{Task: t.name, Interface: r.name, Store: f.shape.String(), Cache: cache}
	b.report.Cells = append(b.report.Cells, cell{where, max(t.many, 1), t.whole, timing(trials)})
	return nil
}

// untimed runs a task's setup or undo.
func (b *bench) untimed(f *fixture, t task, statement string) error {
	if statement == "" {
		return nil
	}
	return inSession(f.db, func(_ *store.DB, session *query.Session) error {
		return session.Exec(b.ctx, "BEGIN;"+strings.Join(f.statements(t, statement), ";")+";COMMIT", nil)
	})
}
