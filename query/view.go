package query

import (
	"io"
	"time"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
)

// maxBuiltModels bounds the models that a view keeps for later statements.
const maxBuiltModels = 32

// A view is a snapshot with the models built on it. It is shared by the session
// and the statements at work, since a FOR may still be reading an old state when
// its body has made a new one.
type view struct {
	*store.Snapshot
	built   map[string]*models.Model // by spec
	holders int
}

func (v *view) release() {
	if v == nil {
		return
	}
	if v.holders--; v.holders == 0 {
		v.Close()
	}
}

func (v *view) build(spec models.Spec) (*models.Model, error) {
	key := spec.String()
	if m := v.built[key]; m != nil {
		return m, nil
	}
	m, err := models.Build(v.Snapshot, spec)
	if err != nil {
		return nil, err
	}
	if len(v.built) >= maxBuiltModels {
		clear(v.built)
	}
	v.built[key] = m
	return m, nil
}

// snapshot returns the state that the statement at work sees: the newest when it
// first asked.
func (r *run) snapshot() (*view, error) {
	if r.view != nil {
		return r.view, nil
	}
	if r.latest != nil && r.tx == nil && r.loops == 0 && r.input.due() && !r.latest.Current() {
		r.Release()
	}
	if r.latest == nil {
		v := &view{built: map[string]*models.Model{}, holders: 1}
		var err error
		if r.tx != nil {
			v.Snapshot = r.tx.Snapshot()
		} else if v.Snapshot, err = r.db.Snapshot(); err != nil {
			return nil, err
		}
		r.latest = v
	}
	r.view = r.latest
	r.view.holders++
	return r.view, nil
}

// An input is a script as it arrives. Looking for a newer commit costs more than
// a simple statement, so statements that were read together share one look for a
// moment. Each still sees every commit made before it was read.
type input struct {
	io.Reader
	looked time.Time
}

const sharedLook = time.Millisecond

func (in *input) Read(p []byte) (int, error) {
	in.looked = time.Time{}
	return in.Reader.Read(p)
}

// due reports whether to look for a newer commit, which it takes as done.
func (in *input) due() bool {
	if in == nil {
		return true
	}
	if time.Since(in.looked) < sharedLook {
		return false
	}
	in.looked = time.Now()
	return true
}

// letGo ends the statement's hold on its snapshot.
func (r *run) letGo() {
	r.view.release()
	r.view = nil
}
