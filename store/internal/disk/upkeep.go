package disk

import (
	"context"
	"math"
	"slices"
)

const (
	maxSegments = 4
	// Dead pages may take a third of the live pages' room, and this much more.
	deadAllowance = 256 << 10
	// segmentCost is the fixed cost of writing a segment, as bytes copied.
	segmentCost = 64 << 10
)

// A draft is a private copy of a transaction's state, with its own references,
// so that a Step or Commit that fails halfway changes nothing.
type draft struct {
	state
	tx    *Tx
	held  tally
	wrote bool
}

func (tx *Tx) newDraft() *draft {
	d := &draft{state: tx.st, tx: tx, held: tx.held}
	d.parts = slices.Clone(d.parts)
	d.retain()
	return d
}

// replace puts p in place of parts[from:to].
func (d *draft) replace(from, to int, p part) {
	for _, old := range d.parts[from:to] {
		old.release()
	}
	d.parts, d.wrote = slices.Replace(d.parts, from, to, p), true
}

func (d *draft) clearMemory() { d.memory, d.freed, d.held = nil, nil, tally{} }

// freedOnDisk returns the freed ids that some segment still has to record.
func (st *state) freedOnDisk() idSet {
	return idSet(slices.Sorted(slices.Values(st.freed))).below(st.memoryStart())
}

// bury moves pages from their segments' live tallies to the dead ones.
func (d *draft) bury(ctx context.Context, ids []uint64) error {
	for _, id := range ids {
		if err := ctx.Err(); err != nil {
			return err
		}
		data, err := d.page(id)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(d.parts, func(p part) bool { return id < p.end }); i >= 0 {
			d.parts[i].live.remove(data)
			d.parts[i].dead.add(data)
		}
	}
	return nil
}

// flush writes what is in memory, together with the young segments that are due
// to be merged if it can, and alone if it cannot.
func (d *draft) flush(ctx context.Context) error {
	if _, live := d.liveMemory(); live.pages == 0 && len(d.freedOnDisk()) == 0 {
		d.clearMemory()
		return d.upkeep(ctx)
	}
	n := len(d.parts)
	from := d.chooseTail()
	err := d.merge(ctx, from, n+1)
	if cause := err; cause != nil && from < n && ctx.Err() == nil {
		if err = d.merge(ctx, n, n+1); err == nil {
			d.postpone(cause)
		}
	}
	if err != nil {
		return err
	}
	return d.upkeep(ctx)
}

// chooseTail returns the first of the segments to merge with a new one.
//
// While there is room for another segment, none is. Otherwise every segment
// earns the same credit, just enough for one of them to afford its own copying,
// and the oldest that can is merged with all that are younger. A large segment
// is thus copied only once as much has been spent on small ones, and sizes fall
// into tiers whatever the sizes of the store and its updates.
func (d *draft) chooseTail() int {
	if len(d.parts) < maxSegments {
		return len(d.parts)
	}
	from, least := 0, int64(math.MaxInt64)
	for i, p := range d.parts {
		if short := max(0, p.cost()-p.credit); short < least {
			from, least = i, short
		}
	}
	for i := range d.parts {
		d.parts[i].credit += least
	}
	return from
}

func (p part) cost() int64 { return p.live.footprint() + segmentCost }

// upkeep restores the bounds on segments and dead bytes. It is optional, so only
// cancellation is an error. Memory must be empty.
func (d *draft) upkeep(ctx context.Context) error {
	for {
		from, to := d.chooseUpkeep()
		if from == to {
			return nil
		}
		if err := d.merge(ctx, from, to); err != nil {
			if ctx.Err() == nil {
				d.postpone(err)
			}
			return ctx.Err()
		}
	}
}

// chooseUpkeep returns the cheapest neighbours if there are too many segments,
// or the most wasteful segment if there are too many dead bytes, or nothing.
func (d *draft) chooseUpkeep() (from, to int) {
	if len(d.parts) > maxSegments {
		pair := func(i int) int64 { return d.parts[i].cost() + d.parts[i+1].cost() }
		for i := range len(d.parts) - 1 {
			if pair(i) < pair(from) {
				from = i
			}
		}
		return from, from + 2
	}
	var live, dead int64
	waste := func(p part) float64 { return float64(p.dead.footprint()) / float64(p.cost()) }
	for i, p := range d.parts {
		live += p.live.footprint()
		dead += p.dead.footprint()
		if waste(p) > waste(d.parts[from]) {
			from = i
		}
	}
	if dead <= max(live, 0)/3+deadAllowance {
		return 0, 0
	}
	return from, from + 1
}

func (d *draft) postpone(cause error) {
	if !d.tx.postponed {
		d.tx.postponed = true
		d.tx.store.notice("putting off reclaiming space: %v", cause)
	}
}

// merge replaces parts[from:to] by one segment of their live pages. Memory
// counts as a last part, at index len(parts). On failure nothing changes.
func (d *draft) merge(ctx context.Context, from, to int) error {
	withMemory := to > len(d.parts)
	to = min(to, len(d.parts))
	run := d.parts[from:to]
	first, end := d.memoryStart(), d.next
	var memory []page
	var size tally
	var record []uint64 // freed ids that the run must go on recording
	if withMemory {
		memory, size = d.liveMemory()
		record = slices.Clone(d.freed)
	} else {
		end = run[len(run)-1].end
	}
	if len(run) > 0 {
		first = run[0].first
	}
	dead, err := d.freedSince(from)
	if err != nil {
		return err
	}
	room := size.footprint()
	for _, p := range run {
		room += p.live.footprint()
		if record, err = p.appendFreed(record); err != nil {
			return err
		}
	}
	slices.Sort(record)

	w, err := d.tx.store.newWriter(first, room, 1)
	if err != nil {
		return err
	}
	if err = eachLive(ctx, run, dead, w.add); err == nil {
		err = addPages(w, memory)
	}
	if err != nil {
		w.abort()
		return err
	}
	p, err := w.finish(end, idSet(record).below(first))
	if err != nil {
		return err
	}
	d.replace(from, to, p)
	if withMemory {
		d.clearMemory()
	}
	return nil
}

// eachLive verifies and visits, in order, the pages of parts that are not dead.
func eachLive(ctx context.Context, parts []part, dead idSet, visit func(id uint64, data []byte) error) error {
	for _, p := range parts {
		if p.live.pages == 0 {
			continue
		}
		err := p.scan(func(id uint64, read func() ([]byte, error)) error {
			if err := ctx.Err(); err != nil || dead.has(id) {
				return err
			}
			data, err := read()
			if err != nil {
				return err
			}
			return visit(id, data)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
