package trie

// A list is a bucket of an Explicit or Opaque trie. Each record is
//
//	control  high 4 bits: how many words it shares with the record before
//	         low 4 bits: how many more it has
//	words    varints: the follower, then the context from the bucket's depth on
//	count    a varint
//
// The first record shares nothing, which tells a list from a node.

func (s shape) appendList(dst []byte, records []record, order *bucketOrder, depth int) []byte {
	var previous *record
	for _, i := range order[:len(records)] {
		r := &records[i]
		length, from, shared := s.length(r), depth, 0
		if previous != nil && previous.key[s.last] == r.key[s.last] {
			from = s.mismatch(previous, r, depth)
			shared = 1 + from - depth
		}
		if dst = append(dst, byte(shared<<4|(1+length-depth-shared))); shared == 0 {
			dst = appendVarint(dst, uint64(r.key[s.last]))
		}
		for _, w := range r.key[from:length] {
			dst = appendVarint(dst, uint64(w))
		}
		dst, previous = appendVarint(dst, uint64(r.count)), r
	}
	return dst
}

// A listReader steps through the records of a list.
type listReader struct {
	at       uint
	follower Word
	// The record's context is context[depth:length]. It agrees with the record
	// before up to context[agreed], or has another follower if agreed is -1.
	context        [MaxOrder]Word
	length, agreed int
	count          uint64
}

func (l *listReader) next(list []byte, depth int) bool {
	at := l.at
	if at >= uint(len(list)) {
		return false
	}
	n := depth + int(list[at]>>4) - 1
	l.agreed, l.length = n, n+int(list[at]&15)
	if at++; n < depth {
		l.follower, at = wordAt(list, at)
		n, l.agreed = depth, -1
	}
	for ; n < l.length; n++ {
		l.context[n&(MaxOrder-1)], at = wordAt(list, at)
	}
	l.count, l.at = varintAt(list, at)
	return true
}
