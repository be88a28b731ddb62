package trie

import "math/bits"

// A grid is a bucket of a Derived trie, with a row for each record:
//
//	widths    a byte: 2 bits each, less 1, for the bytes in a follower, in a word of
//	          the first context column, and in one of a later column; 64 if more
//	more      a byte, left out for one row with a count of 1: rows less 1 (3 bits),
//	          different words in the first context column less 1 (3), and which of
//	          countWidths a count has (2)
//	counts    if they are not all 1
//	columns   the followers, then the contexts' words at each depth that any reaches
//
// A column has the lowest byte of every row's word, then the next byte of each,
// and so on. So a few loads compare a word with all the rows, without a branch.
// A context that ends at Begin goes on with None.

const (
	gridRows = 8
	gridMore = 64
)

var countWidths = [4]uint8{0, 1, 3, 8}

type grid struct {
	addr
	widths, more, rows uint
}

func gridAt(a addr) grid {
	header := a.short(0)
	more := header >> 8 & -(header / gridMore & 1)
	return grid{a, header, more, more&7 + 1}
}

// checkedGrid is gridAt with a bounds check that stands for those of its counts
// and followers.
func checkedGrid(bucket []byte) grid {
	g := gridAt(addrOf(bucket[:2]))
	_ = bucket[:g.followers().end()]
	return g
}

func (g grid) children() uint64 { return uint64(g.more>>3&7 + 1) }
func (g grid) countWidth() uint { return uint(countWidths[g.more>>6&3]) }

func (g grid) count(row uint) uint64 {
	width := g.countWidth()
	return g.load(2+row*width)&lowBytes[width%16] | one(width == 0)
}

// A column is one of a grid's, or lies past its end.
type column struct{ at, rows, width uint }

func (g grid) followers() column {
	return column{1 + g.widths/gridMore&1 + g.rows*g.countWidth(), g.rows, g.widths&3 + 1}
}

func (c column) end() uint               { return c.at + c.rows*c.width }
func (g grid) first(after column) column { return column{after.end(), g.rows, g.widths>>2&3 + 1} }
func (g grid) later(after column) column { return column{after.end(), g.rows, g.widths>>4&3 + 1} }

func (g grid) word(c column, row uint) (w Word) {
	for i := range c.width {
		w |= Word(g.plus(c.at+i*c.rows+row).byte()) << (8 * i & 31)
	}
	return w
}

// read fills in the end of a row's key, from a grid of a size.
func (g grid) read(row uint, key []Word, size uint) {
	c, last := g.followers(), len(key)-1
	key[last] = g.word(c, row)
	c = g.first(c)
	for i := range key[:last] {
		if key[i] = None; c.end() <= size {
			key[i] = g.word(c, row)
		}
		c = g.later(c)
	}
}

// A rowSet has a bit for each row of a grid.
type rowSet uint8

func (g grid) all() rowSet { return rowSet(lowBits[g.rows%64]) }

// compare returns the rows that have a word in a column, and those that have
// what the row before has. The bits past the last row mean nothing.
func (g grid) compare(c column, word Word) (equal, repeated rowSet) {
	second, third := -one(c.width > 1), -one(c.width > 2)
	a, b, d := g.load(c.at), g.load(c.at+c.rows)&second, g.load(c.at+2*c.rows)&third
	w := uint64(word)
	differs := (a ^ w&255*eachByte) | (b ^ w>>8&255*eachByte) | (d ^ w>>16&255*eachByte)
	changes := (a ^ a<<8) | (b ^ b<<8) | (d ^ d<<8)
	if uint64(c.width>>2)|w>>24 != 0 {
		top := g.load(c.at+3*c.rows) & -one(c.width > 3)
		differs, changes = differs|(top^w>>24*eachByte), changes|(top^top<<8)
	}
	const gather = 0x0002040810204081 // takes each byte's top bit to the top byte
	return rowSet(zeroBytes(differs) * gather >> 56), rowSet(zeroBytes(changes)*gather>>56) &^ 1
}

func (s shape) appendGrid(dst []byte, records []record, order *bucketOrder, depth int) []byte {
	var followers, firsts, laters Word
	var counts uint64
	length, children := depth, 0
	for i := range records {
		r := &records[i]
		length, followers, counts = max(length, s.length(r)), followers|r.key[s.last], max(counts, uint64(r.count))
		if depth < s.last {
			firsts |= r.key[depth]
			children += int(one(i > 0 && r.key[depth] != records[i-1].key[depth]))
			for _, w := range r.key[depth+1 : s.last] {
				laters |= w
			}
		}
	}
	code := func(largest Word) int { return (bits.Len32(largest|1) - 1) / 8 }
	widths := code(followers) | code(firsts)<<2 | code(laters)<<4
	rows := order[:len(records)]
	if len(rows) == 1 && counts == 1 {
		dst = append(dst, byte(widths))
	} else {
		countCode := one(counts > 1) + one(counts >= 1<<8) + one(counts >= 1<<24)
		dst = append(dst, byte(widths|gridMore), byte((len(rows)-1)|children<<3|int(countCode)<<6))
		for _, i := range rows {
			dst = le.AppendUint64(dst, uint64(records[i].count))[:len(dst)+int(countWidths[countCode])]
		}
	}
	column := func(at, code int) {
		for shift := 0; shift <= 8*code; shift += 8 {
			for _, i := range rows {
				dst = append(dst, byte(records[i].key[at]>>shift))
			}
		}
	}
	column(s.last, widths&3)
	for d, code := depth, widths>>2&3; d < length; d, code = d+1, widths>>4 {
		column(d, code)
	}
	return dst
}
