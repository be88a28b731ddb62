package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Limits on what a Tx accepts.
const (
	MaxPageSize = 64 << 20
	MaxRootSize = 64 << 10
)

// A Tx is the one open change to a store. It is a series of statements, each
// some calls of Put and Free and then Step or Undo. Page, Put and Free may be
// called from many goroutines at once, but not during any other method.
type Tx struct {
	store  *Store
	lock   *writeLock // nil once the Tx has ended
	budget int64      // for the pages of past statements, and again for this one's

	base      manifest // what is on disk
	st        state    // as of the last Step
	held      tally    // st.memory, freed pages included
	changed   bool
	postponed bool // upkeep has failed, and the user has been told

	mu       sync.Mutex // guards the statement
	next     uint64
	put      []page
	putTotal tally
	stream   *writer // takes over from put when that outgrows the budget
	freed    []uint64
	failure  error // a Put that failed spoils its statement
}

// Begin waits for the write lock and starts a transaction on the newest commit.
func (s *Store) Begin(ctx context.Context) (*Tx, error) {
	// Leave no lock file in a folder that has stopped being a store.
	if _, err := s.readManifest(); err != nil {
		return nil, err
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	v, err := s.View()
	if err != nil {
		raw, unreadable := s.readManifest()
		lock.release(raw == nil && unreadable == nil)
		return nil, err
	}
	// The Tx takes over the View's references.
	tx := &Tx{store: s, lock: lock, budget: 16 << 20, base: v.manifest, st: v.state, next: v.next}
	if s.opts.Memory > 0 {
		tx.budget = min(tx.budget, s.opts.Memory/16)
	}
	s.sweep(true, &tx.base)
	if tx.base.generation == 0 {
		if err := s.markUnborn(); err != nil {
			tx.Rollback()
			return nil, err
		}
	}
	return tx, nil
}

// View returns the state as of the last Step, which outlives the Tx. The caller
// closes it. Once the Tx has ended, the View returned is already closed.
func (tx *Tx) View() *View {
	v := tx.store.newView(&tx.st)
	v.closed.Store(tx.lock == nil)
	return v
}

// Page returns a page as of the last Step. It is valid until the next Step, or
// the end of the Tx.
func (tx *Tx) Page(id uint64) ([]byte, error) {
	if tx.lock == nil {
		return nil, ErrClosed
	}
	return tx.st.page(id)
}

// Put stores a copy of a page, which becomes readable at the next Step.
func (tx *Tx) Put(data []byte) (uint64, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.lock == nil {
		return 0, ErrClosed
	}
	if tx.failure == nil {
		tx.failure = tx.append(tx.next, data)
	}
	if tx.failure != nil {
		return 0, tx.failure
	}
	tx.next++
	return tx.next - 1, nil
}

func (tx *Tx) append(id uint64, data []byte) (err error) {
	if len(data) == 0 || len(data) > MaxPageSize {
		return fmt.Errorf("a page must have 1 to %d bytes, not %d", MaxPageSize, len(data))
	}
	if tx.stream != nil {
		return tx.stream.add(id, data)
	}
	tx.put = append(tx.put, page{id, bytes.Clone(data)})
	if tx.putTotal.add(data); tx.putTotal.footprint() <= tx.budget {
		return nil
	}
	// Earlier statements' pages have lower ids, so they lead the segment. They
	// also stay in memory until the Step, in case of an Undo.
	earlier, size := tx.st.liveMemory()
	tx.stream, err = tx.store.newWriter(tx.st.memoryStart(), size.footprint()+tx.putTotal.footprint(), int(tx.budget/2/batchSize))
	if err != nil {
		return err
	}
	pages := append(earlier, tx.put...)
	tx.put = nil
	return addPages(tx.stream, pages)
}

func addPages(w *writer, pages []page) error {
	for _, p := range pages {
		if err := w.add(p.id, p.data); err != nil {
			return err
		}
	}
	return nil
}

// Free drops a live page at the next Step. It stays readable until then.
func (tx *Tx) Free(id uint64) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.freed = append(tx.freed, id)
}

// Undo drops what was put and freed since the last Step.
func (tx *Tx) Undo() {
	if tx.stream != nil {
		tx.stream.abort()
	}
	tx.put, tx.putTotal, tx.stream, tx.freed, tx.failure = nil, tally{}, nil, nil, nil
}

// Step ends a statement: its pages and root become readable through the Tx and
// its Views. If Step fails, the statement is undone and the Tx can go on.
func (tx *Tx) Step(ctx context.Context, root []byte) error {
	if tx.lock == nil {
		return ErrClosed
	}
	defer tx.Undo()
	if err := errors.Join(tx.failure, ctx.Err()); err != nil {
		return err
	}
	if len(root) > MaxRootSize {
		return fmt.Errorf("a root may have %d bytes, not %d", MaxRootSize, len(root))
	}
	d := tx.newDraft()
	defer func() { d.release() }()
	d.root, d.next = bytes.Clone(root), tx.next
	if err := d.apply(ctx); err != nil {
		return err
	}
	wrote := d.wrote
	tx.st, d.state, tx.held, tx.changed = d.state, tx.st, d.held, true
	if wrote {
		tx.store.sweep(true, &tx.base, &tx.st.manifest)
	}
	return nil
}

// apply adds the Tx's statement to the draft.
func (d *draft) apply(ctx context.Context) error {
	tx := d.tx
	slices.Sort(tx.freed)
	tx.freed = slices.Compact(tx.freed)
	if w := tx.stream; w != nil {
		tx.stream = nil
		p, err := w.finish(d.next, slices.Sorted(slices.Values(slices.Concat(d.freedOnDisk(), tx.freed))))
		if err != nil {
			return err
		}
		d.replace(len(d.parts), len(d.parts), p)
		d.clearMemory()
		if err := d.bury(ctx, tx.freed); err != nil {
			return err
		}
		return d.upkeep(ctx)
	}
	d.memory = append(d.memory, tx.put...)
	d.freed = append(d.freed, tx.freed...)
	d.held = tally{d.held.pages + tx.putTotal.pages, d.held.bytes + tx.putTotal.bytes}
	if err := d.bury(ctx, tx.freed); err != nil || d.held.footprint() <= tx.budget {
		return err
	}
	d.memory, d.held = d.liveMemory()
	d.freed = d.freedOnDisk()
	if d.held.footprint() <= tx.budget/2 {
		return nil
	}
	return d.flush(ctx)
}

// Commit makes every Step durable and visible, or none, and ends the Tx.
func (tx *Tx) Commit(ctx context.Context) error {
	if tx.lock == nil {
		return ErrClosed
	}
	defer tx.Rollback()
	if tx.stream != nil || len(tx.put)+len(tx.freed) > 0 || tx.failure != nil {
		return errors.Join(errors.New("cannot commit in the middle of a statement"), tx.failure)
	}
	if !tx.changed && tx.base.generation > 0 {
		return nil
	}
	return tx.commit(ctx, (*draft).flush)
}

// commit publishes the state once finish has put all of it in segments.
func (tx *Tx) commit(ctx context.Context, finish func(*draft, context.Context) error) error {
	s, d := tx.store, tx.newDraft()
	defer func() { d.release() }()
	if err := finish(d, ctx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	d.generation++
	raw := d.encode()
	if err := s.publish(raw, tx.base.generation == 0); err != nil {
		return err
	}
	tx.base = d.manifest
	s.adopt(d.state, raw)
	if err := s.syncFolder(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnsynced, err)
	}
	s.sweep(false, &tx.base)
	return nil
}

// Rollback ends the Tx and deletes what it wrote. After Commit it does nothing.
func (tx *Tx) Rollback() {
	if tx.lock == nil {
		return
	}
	tx.Undo()
	tx.st.release()
	noStore := tx.store.sweep(true, &tx.base) && tx.base.generation == 0
	if noStore {
		tx.store.discard(firstDraftName)
	}
	tx.lock.release(noStore)
	tx.lock, tx.st = nil, state{}
}

// Compact rewrites the store as one segment without dead pages.
func (s *Store) Compact(ctx context.Context) error {
	tx, err := s.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if parts := tx.st.parts; len(parts) == 0 || len(parts) == 1 && parts[0].dead.pages == 0 {
		return nil
	}
	return tx.commit(ctx, func(d *draft, ctx context.Context) error { return d.merge(ctx, 0, len(d.parts)) })
}
