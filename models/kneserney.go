package models

import (
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

// KN returns interpolated modified Kneser-Ney, as KenLM's lmplz estimates it, at
// any order up to the corpus's. An order of 0 means the corpus's.
func KN(c *store.Corpus, order int) (*Model, error) {
	return usable(newCounted(c, order, Spec{Kind: "kn"}, smoothKN))
}

func smoothKN(n *ngram, _ Spec) error {
	var kn kneserNey
	for i, d := range Discounts(n.corpus, n.order) {
		kn[i] = [4]float64{0, d.D1, d.D2, d.D3}
	}
	n.formula, n.rawFrom = &kn, n.order-1
	return nil
}

// A Discount is what Kneser-Ney takes from the counts of one order.
type Discount struct {
	D1, D2, D3 float64 // from counts of 1, of 2, and of 3 or more
	// Fallback says that the data left them undefined or out of range.
	Fallback bool
}

// Discounts returns the discounts of each order, from 1, in a Kneser-Ney model
// of the given order.
func Discounts(c *store.Corpus, order int) []Discount {
	all := make([]Discount, max(0, order))
	for i := range all {
		stats := c.Stats(i + 1)
		if all[i] = estimateDiscount(stats.Adjusted); i+1 == order {
			all[i] = estimateDiscount(stats.Raw)
		}
	}
	return all
}

// estimateDiscount is equation 26 of Chen and Goodman (1998).
func estimateDiscount(n trie.Spectrum) Discount {
	y := float64(n[1]) / float64(n[1]+2*n[2])
	var d [4]float64
	for count := 1; count <= 3; count++ {
		d[count] = float64(count) - float64(count+1)*y*float64(n[count+1])/float64(n[count])
		// A discount of 0 could leave a context nothing for unseen words.
		if n[count] == 0 || !(d[count] > 1e-9) {
			return Discount{0.5, 1, 1.5, true}
		}
	}
	return Discount{D1: d[1], D2: d[2], D3: d[3]}
}

// kneserNey holds the discounts by depth.
type kneserNey [trie.MaxOrder]discounts

func (kn *kneserNey) terms(depth int, l *trie.Level) (discount, direct, weight float64) {
	return kn[depth].terms(l)
}

// discounts are those of one depth, by count.
type discounts [4]float64

// terms is just small enough to be inlined. Signed numbers convert faster, and the
// last conversions keep its results from being fused into a caller's arithmetic.
func (d *discounts) terms(l *trie.Level) (discount, direct, weight float64) {
	count, scale := int64(l.Count), 1/float64(int64(l.Sum))
	discount = d[(count|(3-count)>>63)&3] // min(count, 3), which would branch
	return discount, float64((float64(count) - discount) * scale),
		float64((d[1]*float64(int64(l.N1)) + d[2]*float64(int64(l.N2)) + d[3]*float64(int64(l.N3))) * scale)
}

// lengthenAll is the inner loop of ngram.predict, without its call for each word.
func (d *discounts) lengthenAll(out *[trie.Lanes]Prediction, depth int, lanes []uint8, levels *[trie.Lanes]trie.Level) {
	for _, lane := range lanes {
		if level := &levels[lane%trie.Lanes]; level.Sum > 0 {
			_, direct, weight := d.terms(level)
			lengthen(&out[lane%trie.Lanes], depth, level, direct, weight)
		}
	}
}
