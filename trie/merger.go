package trie

import (
	"context"

	"github.com/gramdb/gramdb/trie/paged"
)

// A merger applies a sorted stream of records to subtrees, depth first. It holds
// one node for each depth, and writes that node's tables out as they fill, so a
// subtree may be of any size. Each subtree passes the changes in its followers
// up to its parent, from which the parent's counts follow.
type merger struct {
	shape
	job    *mergeJob
	ctx    context.Context
	levels []level
	path   [MaxOrder]Word
	stats  [MaxOrder]Stats // changes to the trie's

	// window[head:] are the next records, and enough of them to fill a bucket.
	// At the end of the input comes one whose shared is -1.
	input  *runMerger
	window []record
	head   int
	// onPath is how many words of path the next record has. It belongs in the
	// current subtree if that is at least the depth.
	onPath int
	err    error

	unpacked, summed []record
}

// A level is the node being rewritten at one depth.
type level struct {
	followers followerEditor
	children  childEditor
	// carried are the records of a bucket that has burst, yet to be placed.
	carried []record
	summary summary
	tables  []byte
}

// open starts on a node, which may be nil, and returns its children.
func (l *level) open(old node) (children table) {
	if l.summary = (summary{}); old != nil {
		l.summary = old.summary()
		_, children = old.tables()
	}
	return children
}

func (job *mergeJob) newMerger(ctx context.Context) *merger {
	m := &merger{shape: job.shape, job: job, ctx: ctx, levels: make([]level, job.last+1)}
	out := paged.Builder[Word]{Pages: job.pages, PageSize: job.PageSize, RowSize: 3, Encode: appendPage}
	for depth := range m.levels {
		m.levels[depth].followers = followerEditor{merger: m, depth: depth, out: out}
		m.levels[depth].followers.out.RowSize++ // which keeps any node under 64 KiB
		m.levels[depth].children = childEditor{merger: m, depth: depth, out: out}
	}
	return m
}

func (m *merger) start(input *runMerger) {
	if m.window == nil {
		m.window = make([]record, 0, 256)
	}
	m.input, m.window, m.head = input, m.window[:0], 0
	m.skip(0)
	m.onPath = min(m.onPath, 0)
}

// skip moves past n records.
func (m *merger) skip(n int) {
	if m.head += n; len(m.window)-m.head <= maxBucket+1 && m.input != nil {
		m.refill()
	}
	m.onPath = m.window[m.head].shared
}

func (m *merger) refill() {
	kept := copy(m.window, m.window[m.head:])
	fresh := m.window[kept:cap(m.window)]
	n := m.input.read(fresh)
	if m.job.Subtract {
		for i := range n {
			fresh[i].count = -fresh[i].count
		}
	}
	if m.err = m.input.err; m.err == nil {
		m.err = m.ctx.Err()
	}
	if m.err != nil {
		kept, n = 0, 0
	}
	if m.window, m.head = m.window[:kept+n], 0; n < len(fresh) {
		m.window, m.input = append(m.window, record{shared: -1}), nil
	}
}

// mergeSubtree appends to dst what becomes of old, the subtree at path[:depth]:
// nothing, if no n-gram is left in it.
func (m *merger) mergeSubtree(dst, old []byte, depth int, carried []record) ([]byte, error) {
	if !isNode(old) {
		if len(old) > 0 {
			// Take the old bucket out of all counts, and add its records anew.
			m.unpacked = m.readBucket(m.unpacked[:0], old, m.path[:depth])
			carried, old = m.unpacked, nil
			order := m.byFollower(carried)
			m.account(carried, &order, depth, -1)
		}
		records, fits, err := m.takeBucket(carried, depth)
		if err != nil {
			return nil, err
		}
		if fits {
			order := m.byFollower(records)
			m.account(records, &order, depth, 1)
			return m.appendBucket(dst, records, &order, depth), nil
		}
	}
	l := &m.levels[depth]
	l.carried = carried
	m.takeOwn(depth)
	if err := update(&l.children.out, l.open(old), &l.children); err != nil {
		return nil, err
	}
	return m.finishNode(dst, old, depth)
}

// takeBucket consumes the subtree's records if, with carried, they fit a bucket.
func (m *merger) takeBucket(carried []record, depth int) (records []record, fits bool, err error) {
	n, size := 0, m.bucketSize()
	if m.onPath >= depth {
		for n = 1; m.window[m.head+n].shared >= depth; n++ {
			if n == size {
				return nil, false, nil
			}
		}
	}
	records = m.summed[:0]
	for fresh := m.window[m.head:][:n]; len(fresh) > 0 || len(carried) > 0; {
		if len(fresh) == 0 || len(carried) > 0 && m.less(&carried[0], &fresh[0], depth) {
			records, carried = append(records, carried[0]), carried[1:]
			continue
		}
		records = append(records, fresh[0])
		r := &records[len(records)-1]
		if fresh = fresh[1:]; len(carried) > 0 && !m.less(r, &carried[0], depth) {
			r.count, carried = r.count+carried[0].count, carried[1:]
		}
		if r.count < 0 {
			return nil, false, &NegativeError{m.ngram(nil, r), uint64(-r.count)}
		} else if r.count == 0 {
			records = records[:len(records)-1]
		}
	}
	if m.summed = records; len(records) > size {
		return nil, false, nil
	}
	if n > 0 {
		m.skip(n)
	}
	return records, true, nil
}

// account counts a bucket in (sign 1) or out (-1) of its parent and the statistics.
func (m *merger) account(records []record, order *bucketOrder, depth int, sign int64) {
	m.derive(records, order, depth, func(d int, r *record, c Counts) {
		follower := r.key[m.last]
		m.tally(&m.stats, d, follower, c, d == m.last || r.key[d-1] == Begin, sign)
		if d == depth {
			m.inform(depth-1, follower, int64(c.Raw)*sign, sign)
		}
	})
}

// inform tells the node at depth of a change to a follower of its child.
func (m *merger) inform(depth int, follower Word, raw, appears int64) {
	if m.kind == Opaque {
		return
	}
	changes := &m.levels[depth].followers.changes
	changes.add(follower, m.inherited(raw, appears))
	// Every thread meets most words. Only the shared set should grow that large.
	if depth == 0 && len(changes.keys) >= 1<<17 {
		m.report()
	}
}

// takeOwn consumes the records whose context is exactly the node's.
func (m *merger) takeOwn(depth int) {
	l := &m.levels[depth]
	own := func(r *record) bool { return depth == m.last || r.key[depth] == None }
	for ; len(l.carried) > 0 && own(&l.carried[0]); l.carried = l.carried[1:] {
		l.followers.changes.add(l.carried[0].key[m.last], change{raw: l.carried[0].count})
	}
	for ; m.onPath >= depth && own(&m.window[m.head]); m.skip(1) {
		r := &m.window[m.head]
		l.followers.changes.add(r.key[m.last], change{raw: r.count})
	}
}

func update(out *paged.Builder[Word], old table, e paged.Editor[Word]) error {
	if old.paged {
		return out.Update(paged.Whole[Word](old.bytes), e)
	}
	return e.Edit(old.bytes, paged.Bound[Word]{})
}

// finishNode updates the followers, the children being done, and appends the node.
func (m *merger) finishNode(dst []byte, old node, depth int) ([]byte, error) {
	if m.err != nil {
		return nil, m.err
	}
	l := &m.levels[depth]
	if err := l.followers.apply(old); err != nil {
		return nil, err
	}
	if m.job.Subtract && depth > 0 {
		if records, ok := m.shrunk(depth); ok {
			l.followers.out.Reset()
			l.children.out.Reset()
			order := m.byFollower(records)
			return m.appendBucket(dst, records, &order, depth), nil
		}
	}
	var tables [2]table
	l.tables = l.tables[:0]
	for i, out := range [...]*paged.Builder[Word]{&l.followers.out, &l.children.out} {
		start := len(l.tables)
		if rows, small := out.Held(m.job.PageSize / 2); small && depth > 0 {
			l.tables = appendLeaf(l.tables, rows, out.Data)
			out.Reset()
		} else {
			var err error
			if l.tables, err = out.Finish(l.tables); err != nil {
				return nil, err
			}
			tables[i].paged = true
		}
		tables[i].bytes = l.tables[start:]
	}
	if len(l.tables) == 0 {
		return dst, nil
	}
	return appendNode(dst, l.summary, depth > 0 && m.path[depth-1] == Begin, tables[0], tables[1]), nil
}

// shrunk returns the records of a node that has become small enough for a bucket.
func (m *merger) shrunk(depth int) ([]record, bool) {
	l := &m.levels[depth]
	followers, allFollowers := l.followers.out.Held(m.job.PageSize * 2)
	children, allChildren := l.children.out.Held(m.job.PageSize * 2)
	if !allFollowers || !allChildren || max(len(followers), len(children)) > m.bucketSize() {
		return nil, false
	}
	records := m.summed[:0]
	for _, f := range followers {
		if f.A > 0 && (m.kind != Derived || m.leftmost(m.path[:depth])) {
			r := record{count: int64(f.A)}
			copy(r.key[:], m.path[:depth])
			r.key[m.last] = f.Key
			records = append(records, r)
		}
	}
	data, start := padded(l.children.out.Data), uint32(0)
	for _, child := range children {
		subtree := data[start:child.End]
		if isNode(subtree) {
			return nil, false
		}
		m.path[depth], start = child.Key, child.End
		records = m.readBucket(records, subtree, m.path[:depth+1])
	}
	m.summed = records
	return records, len(records) <= m.bucketSize()
}
