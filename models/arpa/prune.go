package arpa

import (
	"math"

	"github.com/gramdb/gramdb/trie"
)

// A rest is the probability of the words that are not listed after a context: there,
// and after the next shorter context. Their ratio is the backoff weight.
type rest struct{ prob, lower float64 }

func (r rest) with(e *entry) rest { return rest{r.prob + e.prob, r.lower + e.lower} }

func (r rest) weight() float64 {
	if r.lower < 1e-12 { // only rounding is left, and no word to give it to
		return 1
	}
	return r.prob / r.lower
}

// loss is the relative entropy between a context's distribution and that without
// one of its entries: the bracket of equation 4 in Stolcke (1998).
func (r rest) loss(e *entry) float64 {
	weight := r.with(e).weight()
	loss := e.prob * math.Log(e.prob/(weight*e.lower))
	if r.prob > 0 {
		loss += r.prob * math.Log(r.weight()/weight)
	}
	return loss
}

// prune marks the entries to keep, and returns the backoff weight that makes the
// context sum to 1. Every suffix of what is kept is kept too, so an entry's lower
// is what the file will say, whatever else is pruned.
func (s *scanner) prune(entries []entry, depth int) (float64, error) {
	threshold, dropped := s.threshold(depth+1), false
	unlisted := rest{1, 1}
	for i := range entries {
		e := &entries[i]
		e.kept = e.needed || s.allowed[e.word] && (threshold == 0 || e.count > threshold)
		unlisted.prob -= e.prob
		unlisted.lower -= e.lower
		dropped = dropped || !e.kept
	}
	unlisted = rest{max(0, unlisted.prob), max(0, unlisted.lower)}
	var weight float64
	if f := &s.followers[0]; len(s.followers) > 1 {
		weight = unlisted.weight()
	} else {
		// A model's own weight has lost nothing to subtraction.
		if weight = 1; f.depth == depth {
			weight = f.frames[depth].weight
		}
		unlisted.prob = weight * unlisted.lower
	}
	if s.Entropy > 0 {
		chance, err := s.chance(depth)
		if err != nil {
			return 0, err
		}
		for i := range entries {
			if e := &entries[i]; e.kept && !e.needed && math.Expm1(chance*unlisted.loss(e)) < s.Entropy {
				e.kept, dropped = false, true
			}
		}
	}
	if !dropped {
		return weight, nil
	}
	empty := true
	for i := range entries {
		if e := &entries[i]; e.kept {
			empty = false
		} else {
			unlisted = unlisted.with(e)
		}
	}
	if empty {
		return 1, nil
	}
	return unlisted.weight(), nil
}

// chance returns how likely the path's context is.
func (s *scanner) chance(depth int) (sum float64, _ error) {
	for i := range s.followers {
		if f := &s.followers[i]; f.literal == depth {
			chance, err := f.Chance(f.cursor, f.context[trie.MaxOrder-depth:])
			if err != nil {
				return 0, err
			}
			sum += f.Share * chance
		}
	}
	return sum, nil
}
