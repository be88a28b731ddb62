package trie

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/gramdb/gramdb/trie/paged"
)

// A checker checks subtrees, depth first. Look-ups rely on much that enumerating
// passes over. So it decodes each node, leaf and bucket with bounds checks, encodes
// the result again, and accepts nothing but the same bytes.
type checker struct {
	*checkJob
	ctx    context.Context
	path   [MaxOrder]Word
	levels [MaxOrder]struct {
		implied digest // what the node's children add up to
		rows    []row  // of the leaf being read
		data    []byte
	}
	stats   [MaxOrder]Stats
	balance balance

	records []record
	encoded []byte
}

// These are far above what a merge writes, and bound the work on a malformed page.
const (
	maxLeafBytes   = 1 << 20
	maxBucketBytes = 2 << 10
)

func unpad(page []byte) (_ []byte, ok bool) {
	var zeros [padding]byte
	return bytes.CutSuffix(page, zeros[:])
}

func (k *checker) fault(depth int, what string) error {
	return fmt.Errorf("the node for the reversed context %v %s", k.path[:depth], what)
}

// child checks a child of the node at a depth.
func (k *checker) child(depth int, word Word, subtree []byte) error {
	if k.leftmost(k.path[:depth]) {
		return k.fault(depth, "can have no children")
	}
	k.path[depth] = word
	if k.kind != Derived {
		if err := k.visit(word); err != nil {
			return err
		}
	}
	if isNode(subtree) {
		return k.node(subtree, depth+1)
	}
	return k.bucket(subtree, depth+1)
}

func (k *checker) node(n node, depth int) (err error) {
	if err := k.ctx.Err(); err != nil {
		return err
	}
	if len(n) > math.MaxUint16 || n.head().followersAt() > uint(len(n)) {
		return k.fault(depth, "is malformed")
	}
	followers, children := n.tables()
	if len(followers.bytes)+len(children.bytes) == 0 || depth == 0 && !children.paged {
		return k.fault(depth, "is malformed")
	}
	var found summary
	if depth == 0 {
		found.children, err = k.shareChildren(children)
	} else {
		err = k.table(children, depth, true, func(r *row, subtree []byte) error {
			found.children++
			return k.child(depth, r.Key, subtree)
		})
	}
	if err == nil {
		err = k.followers(followers, depth, &found)
	}
	if err != nil {
		return err
	}
	k.encoded = appendNode(k.encoded[:0], found, depth > 0 && k.path[depth-1] == Begin, followers, children)
	if !bytes.Equal(k.encoded, n) {
		return k.fault(depth, "has a tag or totals that its tables do not give")
	}
	return nil
}

// followers compares a node's followers with what its children imply, and sums them up.
func (k *checker) followers(t table, depth int, found *summary) error {
	var stated digest
	leftmost := k.leftmost(k.path[:depth])
	err := k.table(t, depth, false, func(r *row, _ []byte) error {
		word, c := r.Key, Counts{r.A, r.B}
		if c == (Counts{}) {
			return k.fault(depth, fmt.Sprintf("has no count for follower %d", word))
		}
		derived := c.Raw * one(k.kind == Derived && !leftmost)
		stated.addFollower(k.seed, word, change{int64(derived), int64(c.Continuation)})
		if k.summarise(found, word, c, 1); leftmost {
			k.weigh(k.path[:depth], word, c.Raw)
		}
		if !k.count(depth, word, c, leftmost, depth > 0) {
			return ErrOverflow
		}
		// In text, every word follows the root.
		if k.kind == Derived && depth > 0 {
			return nil
		}
		return k.visit(word)
	})
	if err == nil && stated != k.levels[depth].implied {
		return k.fault(depth, "has followers or counts that its children do not give")
	}
	k.levels[depth].implied = digest{}
	return err
}

// table visits the rows of a table of the node at a depth, each once its leaf has passed.
func (k *checker) table(t table, depth int, children bool, visit func(r *row, subtree []byte) error) error {
	if len(t.bytes) == 0 {
		return nil
	}
	each := func(leaf []byte) (low, high Word, err error) {
		ok := true
		if t.paged {
			leaf, ok = unpad(leaf)
		}
		if !ok || !k.readRows(leaf, depth, children) {
			return 0, 0, k.fault(depth, "has a malformed table")
		}
		rows := k.levels[depth].rows
		if children {
			for i, r := 0, readLeaf(leaf); err == nil && r.next(); i++ {
				err = visit(&rows[i], r.data())
			}
		} else {
			for i := 0; err == nil && i < len(rows); i++ {
				err = visit(&rows[i], nil)
			}
		}
		return rows[0].Key, rows[len(rows)-1].Key, err
	}
	if t.paged {
		return paged.CheckIndex(k.checkJob, t.bytes, each)
	}
	_, _, err := each(t.bytes)
	return err
}

// readRows decodes a leaf into the level at a depth, and reports whether it is well formed.
func (k *checker) readRows(leaf []byte, depth int, children bool) bool {
	if len(leaf) == 0 || len(leaf) > maxLeafBytes {
		return false
	}
	l, previous := &k.levels[depth], None
	l.rows, l.data = l.rows[:0], l.data[:0]
	for r := readLeaf(leaf); r.next(); previous = r.key {
		var c Counts
		if !children {
			c = r.counts()
		} else if subtree := r.data(); len(subtree) > 0 {
			l.data = append(l.data, subtree...)
		} else {
			return false
		}
		if r.key <= previous || len(l.data)+len(l.rows) > len(leaf) {
			return false
		}
		l.rows = append(l.rows, row{Key: r.key, End: uint32(len(l.data)), A: c.Raw, B: c.Continuation})
	}
	k.encoded = appendLeaf(k.encoded[:0], l.rows, l.data)
	return bytes.Equal(k.encoded, leaf)
}

func (k *checker) bucket(bucket []byte, depth int) (err error) {
	if len(bucket) > maxBucketBytes || k.kind == Derived && gridAt(addrOf(bucket[:2])).followers().end() > uint(len(bucket)) {
		return k.fault(depth, "has a malformed bucket")
	}
	k.records = k.readBucket(k.records[:0], bucket, k.path[:depth])
	records := k.records
	if len(records) > k.bucketSize() {
		return k.fault(depth, "has a malformed bucket")
	}
	for i := range records {
		r := &records[i]
		context := r.key[:k.length(r)]
		if !k.possible(context, depth) || r.key[k.last] == None || r.count <= 0 || i > 0 && !k.less(&records[i-1], r, depth) {
			return k.fault(depth, "has an impossible n-gram")
		}
		k.weigh(context, r.key[k.last], uint64(r.count))
		if k.kind != Derived {
			for _, word := range r.key[depth : k.last+1] {
				if err == nil && word != None {
					err = k.visit(word)
				}
			}
		}
	}
	order := k.byFollower(records)
	if k.encoded = k.appendBucket(k.encoded[:0], records, &order, depth); !bytes.Equal(k.encoded, bucket) {
		return k.fault(depth, "has a malformed bucket")
	}
	k.derive(records, &order, depth, func(d int, r *record, c Counts) {
		if !k.count(d, r.key[k.last], c, d == k.last || r.key[d-1] == Begin, d == depth) {
			err = ErrOverflow
		}
	})
	return err
}

// possible reports whether a bucket at a depth can have a record with a reversed context.
func (k *checker) possible(context []Word, depth int) bool {
	if len(context) < depth {
		return false
	}
	for _, word := range context[depth-1 : len(context)-1] {
		if word <= Begin {
			return false
		}
	}
	return k.kind != Derived || k.leftmost(context)
}

// count adds an n-gram to the statistics and, if asked, to its node's parent. It
// reports false on an overflow.
func (k *checker) count(depth int, word Word, c Counts, leftmost, inform bool) bool {
	k.tally(&k.stats, depth, word, c, leftmost, 1)
	if inform && k.kind != Opaque {
		k.levels[depth-1].implied.addFollower(k.seed, word, k.inherited(int64(c.Raw), 1))
	}
	return int64(c.Raw)|k.stats[depth].Total >= 0
}

// weigh adds a record to the balance, if the trie has one.
func (k *checker) weigh(context []Word, follower Word, count uint64) {
	if k.kind == Derived && k.last > 0 {
		k.balance.add(k.seed, k.last, context, follower, count)
	}
}
