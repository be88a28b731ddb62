package trie

import "math/bits"

// A subtree is a bucket or a node. A node is
//
//	tag        128 + 8 × (width - 1), plus 1 if the followers are paged, 2 if the
//	           children are, and 4 if the context starts at Begin
//	length     16 bits: that of the table of children
//	summary    nine fields of width bytes: the number of children; sum, N1, N2 and
//	           N3 of the continuation counts; and the same of the raw counts
//	children   a table
//	followers  a table
//
// A context that starts at Begin has no children, and smoothing uses its raw counts
// for both kinds. So its summary has those in place of the zeros.
//
// A table is a leaf, or if paged the index of its leaves. Tables move to pages
// as they grow, so a node stays small and can live inside its parent's leaf.

const (
	pagedFollowers = 1
	pagedChildren  = 2
	begun          = 4
	nodeTag        = 128
	nodeHeader     = 3
	summaryFields  = 9
)

func isNode(subtree []byte) bool { return len(subtree) > 0 && isTag(uint(subtree[0])) }
func isTag(first uint) bool      { return first >= nodeTag }

// A summary is what a node knows without reading its tables.
type summary struct {
	children          uint64
	continuation, raw Totals
}

type table struct {
	bytes []byte
	paged bool
}

// A head is the start of a node.
type head struct {
	addr
	tag uint
}

func headAt(a addr) head { return head{a, a.byte()} }

func (h head) width() uint       { return h.tag>>3&7 + 1 }
func (h head) mask() uint64      { return lowBytes[h.width()] }
func (h head) childrenAt() uint  { return nodeHeader + summaryFields*h.width() }
func (h head) followersAt() uint { return h.childrenAt() + h.short(1) }

func (h head) fieldAt(i uint) addr { return h.plus(nodeHeader + i*h.width()) }
func (h head) field(i uint) uint64 { return h.fieldAt(i).load(0) & h.mask() }

// totalsField is the first of the totals of the continuation counts (0) or of the
// raw counts (1).
func totalsField(raw uint64) uint { return uint(1 + 4*raw) }

func (t *Totals) read(a addr, width uint, mask uint64) {
	t.Sum, t.N1, t.N2, t.N3 = a.load(0)&mask, a.load(width)&mask, a.load(2*width)&mask, a.load(3*width)&mask
}

type node []byte

func (n node) head() head { return headAt(addrOf(n[:nodeHeader+summaryFields*uint(n[0]>>3&7+1)+8])) }

func (n node) summary() (s summary) {
	h := n.head()
	if h.tag&begun == 0 {
		s.children = h.field(0)
		s.continuation.read(h.fieldAt(totalsField(0)), h.width(), h.mask())
	}
	s.raw.read(h.fieldAt(totalsField(1)), h.width(), h.mask())
	return s
}

func (n node) tables() (followers, children table) {
	h := n.head()
	return table{n[h.followersAt():], h.tag&pagedFollowers != 0}, table{n[h.childrenAt():h.followersAt()], h.tag&pagedChildren != 0}
}

func appendNode(dst []byte, s summary, atBegin bool, followers, children table) []byte {
	if atBegin {
		s.children, s.continuation = s.raw.Sum, s.raw
	}
	width := (bits.Len64(s.raw.Sum|s.continuation.Sum|s.children|1) + 7) / 8
	dst = append(dst, byte(uint64(nodeTag+8*(width-1))+begun*one(atBegin)+pagedFollowers*one(followers.paged)+pagedChildren*one(children.paged)))
	dst = le.AppendUint16(dst, uint16(len(children.bytes)))
	c, r := s.continuation, s.raw
	for _, v := range [summaryFields]uint64{s.children, c.Sum, c.N1, c.N2, c.N3, r.Sum, r.N1, r.N2, r.N3} {
		dst = le.AppendUint64(dst, v)[:len(dst)+width]
	}
	return append(append(dst, children.bytes...), followers.bytes...)
}
