package trie

// Most long contexts occur once, and nodes for them would repeat each other. So
// a subtree with few n-grams is stored as a bucket: just those records, from
// which the counts of every node in it are derived when it is read.
//
// A bucket's records are sorted by follower, and then by their contexts from the
// bucket's depth on, so each follower's are together. A derived trie keeps them
// as a grid, which is quick to search. The others have a record for every order,
// which would fill a grid with repeats, and keep them as a list.

const maxBucket = 16

// bucketSize is the most records that a bucket holds.
func (s shape) bucketSize() int {
	if s.kind == Derived {
		return gridRows
	}
	return maxBucket
}

// A bucketOrder lists records by follower, and within that as they were.
type bucketOrder [maxBucket]uint8

func (s shape) byFollower(records []record) (order bucketOrder) {
	for i := range records {
		j := i
		for ; j > 0 && records[order[j-1]].key[s.last] > records[i].key[s.last]; j-- {
			order[j] = order[j-1]
		}
		order[j] = uint8(i)
	}
	return order
}

// appendBucket encodes records, which are in key order, as a subtree at depth.
func (s shape) appendBucket(dst []byte, records []record, order *bucketOrder, depth int) []byte {
	switch {
	case len(records) == 0:
		return dst
	case s.kind == Derived:
		return s.appendGrid(dst, records, order, depth)
	}
	return s.appendList(dst, records, order, depth)
}

// readBucket appends the records of the bucket at path to dst, in key order.
func (s shape) readBucket(dst []record, bucket []byte, path []Word) []record {
	depth, first := len(path), len(dst)
	var r record
	copy(r.key[:], path)
	insert := func() {
		i := len(dst)
		for dst = append(dst, r); i > first && s.less(&r, &dst[i-1], depth); i-- {
			dst[i-1], dst[i] = r, dst[i-1]
		}
	}
	if s.kind == Derived {
		g := checkedGrid(bucket)
		for i := range g.rows {
			g.read(i, r.key[depth:s.last+1], uint(len(bucket)))
			r.count = int64(g.count(i))
			insert()
		}
		return dst
	}
	for l := (listReader{context: r.key}); l.next(bucket, depth); insert() {
		r.key, r.count = l.context, int64(l.count)
		clear(r.key[l.length:s.last])
		r.key[s.last] = l.follower
	}
	return dst
}

// derive visits every n-gram of the subtree at depth that holds just records.
func (s shape) derive(records []record, order *bucketOrder, depth int, visit func(depth int, r *record, c Counts)) {
	var open [MaxOrder + 1]Counts // of the n-grams that the current record extends
	for i := range records {
		r := &records[order[i]]
		length, agreed := s.length(r), depth-1
		if i+1 < len(records) {
			if next := &records[order[i+1]]; next.key[s.last] == r.key[s.last] {
				agreed = s.mismatch(r, next, depth)
			}
		}
		open[length].Raw += uint64(r.count)
		for d := length; d > agreed; d-- {
			c := open[d]
			open[d] = Counts{}
			visit(d, r, c)
			if d > depth {
				up := s.inherited(int64(c.Raw), 1)
				open[d-1].Raw += uint64(up.raw)
				open[d-1].Continuation += uint64(up.continuation)
			}
		}
	}
}
