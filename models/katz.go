package models

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/trie"
)

const (
	goodTuringLimit = 7 // higher counts are taken as they are
	// A context's weight costs a pass over its followers. Those with at least
	// worthKeeping are remembered for the snapshot, mostKept at a time.
	worthKeeping = 48
	mostKept     = 1 << 16
)

// katz backs off from Good-Turing estimates (Katz, 1987).
type katz struct {
	*ngram
	// kept is, by depth and count, the share of a count that stays with its word.
	kept    [trie.MaxOrder][goodTuringLimit + 2]float64
	readers sync.Pool // of *katzReader
	known   *katzMemo
	root    katzNode
}

// A katzNode is how a context shares out its probability: a follower gets its
// kept count over total, and any other word weight times its lower order's.
type katzNode struct{ total, weight float64 }

type katzMemo struct {
	sync.RWMutex
	nodes    map[State]katzNode
	unigrams atomic.Pointer[[]uint64] // the counts, by word
}

// A katzReader works out nodes, and keeps the last one of each depth.
type katzReader struct {
	*trie.Cursor
	contexts [trie.MaxOrder]State
	nodes    [trie.MaxOrder]katzNode
	kept     []Word // the followers of the context at hand that keep a count
}

func smoothKatz(n *ngram, _ Spec) error {
	k := &katz{ngram: n}
	for depth := range n.order {
		k.kept[depth] = goodTuring(n.corpus.Stats(depth+1).Raw, depth+1)
	}
	k.readers.New = func() any { return &katzReader{Cursor: n.corpus.Cursor()} }
	// A word without a count is given 1.
	unigrams := n.corpus.Stats(1)
	k.root.total = float64(unigrams.Total) + float64(int64(n.corpus.Size())-unigrams.Raw.Distinct())
	var err error
	k.known, err = store.Memo(n.corpus, (*katzMemo)(nil), func() (*katzMemo, error) { return &katzMemo{nodes: map[State]katzNode{}}, nil })
	n.rule = k
	return err
}

// goodTuring leaves whole the unigrams, and any count whose estimate is out of
// range. It drops n-grams of order 3 and above that were seen once.
func goodTuring(n trie.Spectrum, order int) (kept [goodTuringLimit + 2]float64) {
	common := (goodTuringLimit + 1) * float64(n[goodTuringLimit+1]) / float64(n[1])
	for count := 1; count < len(kept); count++ {
		if kept[count] = 1; order > 1 && count <= goodTuringLimit {
			ratio := float64(count+1) * float64(n[count+1]) / (float64(count) * float64(n[count]))
			if share := (ratio - common) / (1 - common); common < 1 && share > 1e-9 && ratio < 1 {
				kept[count] = share
			}
		}
	}
	if order >= 3 {
		kept[1] = 0
	}
	return kept
}

func (k *katz) keep(depth int, count uint64) float64 {
	return float64(count) * k.kept[depth][min(count, goodTuringLimit+1)]
}

func (k *katz) terms(context []Word, _ bool, l *trie.Level) (discount, direct, weight float64) {
	depth := len(context)
	kept := k.keep(depth, l.Count)
	discount = float64(l.Count) - kept
	switch {
	case depth == 0: // <unk> can have no count, as can any word of a count table
		return 0, max(kept, 1) / k.root.total, 0
	case l.Sum == 0, depth >= 2 && l.N2+l.N3 == 0:
		return discount, 0, 1
	case kept == 0:
		return discount, 0, k.node(context, l).weight
	case k.leavesSome(depth, l.Totals):
		return discount, kept / float64(l.Sum), 0
	}
	return discount, kept / k.node(context, l).total, 0
}

// leavesSome tells from its totals alone that a context has mass left over, and a
// word to take it. Its node's total is then their Sum.
func (k *katz) leavesSome(depth int, t trie.Totals) bool {
	return t.N1 > 0 && k.kept[depth][1] < 1 && t.Distinct() < uint64(k.corpus.Size())
}

func (k *katz) node(context []Word, l *trie.Level) katzNode {
	r := k.readers.Get().(*katzReader)
	defer k.readers.Put(r)
	node := k.recall(r, context, l.Distinct())
	if err := r.Err(); err != nil {
		k.fail(err)
	}
	return node
}

func (k *katz) recall(r *katzReader, context []Word, followers uint64) katzNode {
	depth := len(context)
	if depth == 0 {
		return k.root
	}
	if last := &r.contexts[depth]; r.nodes[depth].total > 0 && slices.Equal(last.words[:depth], context) {
		return r.nodes[depth]
	}
	key := stateOf(context)
	var node katzNode
	if followers >= worthKeeping {
		k.known.RLock()
		node = k.known.nodes[key]
		k.known.RUnlock()
	}
	if node.total == 0 {
		if node = k.compute(r, context, followers); followers >= worthKeeping && r.Err() == nil {
			k.known.Lock()
			if len(k.known.nodes) == mostKept {
				clear(k.known.nodes)
			}
			k.known.nodes[key] = node
			k.known.Unlock()
		}
	}
	r.contexts[depth], r.nodes[depth] = key, node
	return node
}

// unigrams returns each word's count, or nil until a context has so many followers
// that looking them up would cost about as much as reading all.
func (k *katz) unigrams(root *trie.Cursor, followers uint64) []uint64 {
	if counts := k.known.unigrams.Load(); counts != nil {
		return *counts
	}
	limit := int64(k.corpus.Limit())
	if int64(followers) < limit/16 || wordCost*limit > k.corpus.Snapshot().DB().Options().Memory {
		return nil
	}
	counts := make([]uint64, limit)
	for word, c := range root.Followers(0) {
		counts[word] = c.Raw
	}
	if root.Err() == nil {
		k.known.unigrams.Store(&counts)
	}
	return counts
}

func (k *katz) compute(r *katzReader, context []Word, followers uint64) katzNode {
	depth := len(context)
	var total, kept, keptBelow float64
	words := r.kept[:0]
	r.Seek(context)
	for word, counts := range r.Followers(0) {
		total += float64(counts.Raw)
		if c := k.keep(depth, counts.Raw); c > 0 {
			words, kept = append(words, word), kept+c
		}
	}
	if r.kept = words; len(words) == k.corpus.Size() {
		return katzNode{total: kept}
	}
	// In text, what is kept here is kept in the shorter context too, so that is
	// one look-up. A count table may have words that back off there.
	r.Seek(context[1:])
	below, _ := r.Totals()
	var unigrams []uint64
	if depth == 1 {
		unigrams = k.unigrams(r.Cursor, followers)
	}
	var missing []Word
	for _, word := range words {
		var lower float64
		if unigrams != nil {
			lower = float64(unigrams[word])
		} else {
			lower = k.keep(depth-1, r.Count(word))
		}
		if keptBelow += lower; lower == 0 {
			missing = append(missing, word)
		}
	}
	if kept == total {
		total++
	}
	totalBelow := float64(below.Sum)
	if !k.leavesSome(depth-1, below) {
		totalBelow = k.recall(r, context[1:], below.Distinct()).total
	}
	leftBelow := totalBelow - keptBelow
	for _, word := range missing {
		leftBelow -= totalBelow * k.prob(r, context[1:], word)
	}
	return katzNode{total, (total - kept) / total * totalBelow / leftBelow}
}

// prob follows a word's backoff path from a context that is in the trie.
func (k *katz) prob(r *katzReader, context []Word, word Word) float64 {
	r.Seek(context)
	all, _ := r.Totals()
	kept := k.keep(len(context), r.Count(word))
	switch node := k.recall(r, context, all.Distinct()); {
	case kept > 0:
		return kept / node.total
	case len(context) == 0:
		return 1 / node.total
	default:
		return node.weight * k.prob(r, context[1:], word)
	}
}
