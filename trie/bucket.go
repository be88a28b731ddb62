package trie

// Most long contexts occur once, and nodes for them would repeat each other. So
// a subtree with few n-grams is stored as a bucket: just those records, from
// which the counts of every node in it are derived when it is read.
//
// A record is its follower and then its context from the bucket's depth on.
// Records are sorted in that order, so one pass can total a context's followers.
//
//	control  high 4 bits: how many words it shares with the record before
//	         low 4 bits: in a derived trie the count, or 0 if that is over 15;
//	         otherwise how many words are not shared
//	words    varints; in a derived trie up to Begin or the trie's order
//	count    a varint, unless the control byte held it
//
// The first record shares nothing, which tells a bucket from a node.

const maxBucket = 16

// bucketSize is the most records that a bucket holds. An explicit trie has a
// record for every order, and so needs more to cover the same contexts.
func (s shape) bucketSize() int {
	if s.kind == Derived {
		return 8
	}
	return maxBucket
}

// A record is an n-gram with its count or a change to it. The key is the
// context, most recent word first and filled up with None, then the follower.
type record struct {
	key   [MaxOrder]Word
	count int64
	// shared is how many words of key it has in common with the record before
	// it in a sorted stream.
	shared int
}

// length is that of a record's context.
func (s shape) length(r *record) int {
	n := s.last
	for n > 0 && r.key[n-1] == None {
		n--
	}
	return n
}

// mismatch returns the first position from which two keys differ, or last+1.
func (s shape) mismatch(a, b *record, from int) int {
	for from <= s.last && a.key[from] == b.key[from] {
		from++
	}
	return from
}

func (s shape) less(a, b *record, from int) bool {
	at := s.mismatch(a, b, from)
	return at <= s.last && a.key[at] < b.key[at]
}

// ngram returns a record's words in the order of the text.
func (s shape) ngram(dst []Word, r *record) []Word {
	for i := s.length(r) - 1; i >= 0; i-- {
		dst = append(dst, r.key[i])
	}
	return append(dst, r.key[s.last])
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
	var previous *record
	for _, i := range order[:len(records)] {
		r := &records[i]
		length, from, shared := s.length(r), depth, 0
		if previous != nil && previous.key[s.last] == r.key[s.last] {
			from = s.mismatch(previous, r, depth)
			shared = 1 + from - depth
		}
		low := 1 + length - depth - shared
		if s.kind == Derived {
			low = int(r.count) * int(one(r.count < 16))
		}
		dst = append(dst, byte(shared<<4|low))
		if shared == 0 {
			dst = appendVarint(dst, uint64(r.key[s.last]))
		}
		for _, w := range r.key[from:length] {
			dst = appendVarint(dst, uint64(w))
		}
		if s.kind != Derived || low == 0 {
			dst = appendVarint(dst, uint64(r.count))
		}
		previous = r
	}
	return dst
}

// A bucketReader steps through the records of a bucket.
type bucketReader struct {
	at       uint
	follower Word
	// The record's context is context[depth:length]. It agrees with the record
	// before up to context[agreed], or has another follower if agreed is -1.
	context        [MaxOrder]Word
	length, agreed int
	count          uint64
}

func (b *bucketReader) next(bucket []byte, s shape, depth int, leftmost bool) bool {
	at := b.at
	if at >= uint(len(bucket)) {
		return false
	}
	shared, low := int(bucket[at]>>4), int(bucket[at]&15)
	at++
	n := depth + shared - 1
	b.agreed = n
	if shared == 0 {
		b.follower, at = wordAt(bucket, at)
		n, b.agreed = depth, -1
	}
	end := s.last
	if s.kind != Derived {
		end = depth + shared + low - 1
	} else if leftmost {
		end = depth
	}
	for n < end {
		var w Word
		w, at = wordAt(bucket, at)
		b.context[n&(MaxOrder-1)] = w
		if n++; w == Begin {
			break
		}
	}
	b.length, b.count = n, uint64(low)
	if s.kind != Derived || low == 0 {
		b.count, at = varintAt(bucket, at)
	}
	b.at = at
	return true
}

// readBucket appends the records of the bucket at path to dst, in key order.
func (s shape) readBucket(dst []record, bucket []byte, path []Word) []record {
	depth, first := len(path), len(dst)
	var b bucketReader
	copy(b.context[:], path)
	for leftmost := s.leftmost(path); b.next(bucket, s, depth, leftmost); {
		r := record{key: b.context, count: int64(b.count)}
		clear(r.key[b.length:s.last])
		r.key[s.last] = b.follower
		i := len(dst)
		for dst = append(dst, r); i > first && s.less(&r, &dst[i-1], depth); i-- {
			dst[i-1], dst[i] = r, dst[i-1]
		}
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
