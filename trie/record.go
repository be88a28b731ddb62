package trie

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
