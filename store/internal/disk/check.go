package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Check verifies every file, page and tally, bypassing the cache, and calls
// visit, if it is not nil, for each live id in order.
func (v *View) Check(ctx context.Context, visit func(id uint64) error) error {
	if err := v.Err(); err != nil {
		return err
	}
	if visit == nil {
		visit = func(uint64) error { return nil }
	}
	dead, err := v.freedSince(0)
	if err != nil {
		return err
	}
	for _, p := range v.parts {
		if err := v.checkPart(ctx, p, dead, visit); err != nil {
			return err
		}
	}
	memory, _ := v.liveMemory()
	for _, p := range memory {
		if err := visit(p.id); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (v *View) checkPart(ctx context.Context, p part, freed idSet, visit func(id uint64) error) error {
	// Open the files afresh, to see them as the next process will.
	g := &segment{name: p.name, first: p.first, end: p.end, files: p.files}
	if err := g.open(v.dir, true); err == nil {
		defer g.release()
	} else if v.retired(p, err) {
		g = p.segment
	} else {
		return err
	}
	if _, err := g.read(freedID); err != nil {
		return err
	}
	var live, dead tally
	err := g.scan(func(id uint64, read func() ([]byte, error)) error {
		data, err := read()
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case id < p.first || id >= p.end:
			return corrupt(p.path, "page %d is outside the segment's range", id)
		case freed.has(id):
			dead.add(data)
			return nil
		}
		live.add(data)
		return visit(id)
	})
	if err == nil && (live != p.live || dead != p.dead) {
		return corrupt(p.path, "it holds %d live and %d dead bytes, but the manifest says %d and %d",
			live.bytes, dead.bytes, p.live.bytes, p.dead.bytes)
	}
	return err
}

// retired reports whether p failed to open because the store no longer uses it.
func (v *View) retired(p part, failure error) bool {
	if _, err := os.Stat(p.path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(failure, errPinned) {
		return false
	}
	path := filepath.Join(v.dir, manifestName)
	raw, err := os.ReadFile(path)
	if err != nil {
		return v.generation == 0
	}
	m, err := decodeManifest(path, raw)
	return err == nil && m.indexOf(p.name) < 0
}
