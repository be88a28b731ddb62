package trie

import "math/bits"

// A digest stands for a table of counts: it is the sum of each count times a hash
// of its key. So tables are added up and compared in constant memory. The hashes
// are seeded afresh for each check, and different tables all but never agree.
type digest struct{ high, low uint64 }

func (d *digest) add(hash, count uint64) {
	high, low := bits.Mul64(hash, count)
	d.merge(digest{high, low})
}

func (d *digest) merge(o digest) {
	var carry uint64
	d.low, carry = bits.Add64(d.low, o.low, 0)
	d.high += o.high + carry
}

// mixIn returns the hash of a key that is one word longer.
func mixIn(hash uint64, word Word) uint64 {
	hash ^= uint64(word)
	high, low := bits.Mul64(hash^0xA0761D6478BD642F, hash*0x9E3779B97F4A7C15)
	return high ^ low
}

// addFollower adds both of a follower's counts.
func (d *digest) addFollower(seed uint64, word Word, c change) {
	hash := mixIn(seed, word)
	d.add(hash, uint64(c.raw))
	d.add(mixIn(hash, None), uint64(c.continuation))
}

// A balance weighs the records of a Derived trie. A Walker takes an n-gram's counts
// from the node that has it as a context, which is right if each context is left
// as often as it is entered, as in whole sentences.
type balance struct{ entered, left digest }

// add takes a record with a reversed context, in a trie whose longest has last words.
func (b *balance) add(seed uint64, last int, context []Word, follower Word, count uint64) {
	before, after := seed, mixIn(seed, follower)
	for i, word := range context {
		if before = mixIn(before, word); i+1 < last {
			after = mixIn(after, word)
		}
	}
	b.left.add(before, count*one(context[0] != Begin))
	b.entered.add(after, count*one(follower != End))
}
