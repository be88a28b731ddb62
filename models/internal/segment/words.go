package segment

import (
	"cmp"
	"context"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Words returns the bytes of the joined chunks at which words begin, under a model
// of words. A word lies within one chunk and splits no character. An unknown one
// has the probability of <unk> times that of its spelling.
func Words[S comparable](ctx context.Context, m Model[S], d *Dictionary, chunks []string) ([]int, error) {
	w := wordSearch[S]{search: search[S]{Model: m}, Dictionary: d, fronts: map[int]*front[S]{}}
	w.at(0).offer(path[S]{state: m.Start})
	offset := 0
	for _, chunk := range chunks {
		if chunk == text.UnknownMarker {
			for _, p := range w.leave(offset) {
				w.at(offset + len(chunk)).offer(w.step(p, trie.Unknown))
			}
		} else {
			w.read(ctx, offset, []byte(chunk))
		}
		if offset += len(chunk); w.err != nil {
			return nil, w.err
		}
	}
	return w.finish(w.at(offset))
}

type wordSearch[S comparable] struct {
	search[S]
	*Dictionary
	fronts map[int]*front[S] // of paths whose last word ends at a byte still to come
	leader struct {          // the best of those that reach furthest
		at    int
		score float64
	}
}

func (w *wordSearch[S]) at(offset int) *front[S] {
	if w.fronts[offset] == nil {
		w.fronts[offset] = &front[S]{}
	}
	return w.fronts[offset]
}

// leave returns the paths that begin a word at a byte.
func (w *wordSearch[S]) leave(offset int) []path[S] {
	paths := w.at(offset).best(w.Beam)
	delete(w.fronts, offset)
	// Scores only fall, so a path that is further on is a rival too.
	if w.leader.at > offset {
		paths = above(paths, w.leader.score)
	}
	for i := range paths {
		paths[i].cuts = &cut{offset, paths[i].cuts}
	}
	return paths
}

// arrive offers a path whose last word ends at a byte.
func (w *wordSearch[S]) arrive(offset int, p path[S]) {
	w.at(offset).offer(p)
	if offset > w.leader.at || offset == w.leader.at && p.score > w.leader.score {
		w.leader.at, w.leader.score = offset, p.score
	}
}

func (w *wordSearch[S]) read(ctx context.Context, offset int, chunk []byte) {
	edges := []int{0}
	for chars := graphemes.FromBytes(chunk); chars.Next(); {
		edges = append(edges, chars.End())
	}
	// A path that has spelled what no known word begins with can end its word
	// anywhere, whatever its length. Those merge in strayed, from the edge at
	// which each left the dictionary.
	var strayed front[S]
	straying := map[int][]path[S]{}
	for i := 1; i < len(edges) && w.err == nil; i++ {
		start, end := edges[i-1], edges[i]
		if paths := w.leave(offset + start); len(paths) > 0 {
			at, unknown := w.follow(paths, offset, chunk, edges[i-1:])
			straying[at] = append(straying[at], unknown...)
		}
		for _, p := range strayed.best(w.Beam) {
			p.score += w.spell(chunk[start-1], chunk[start:end])
			strayed.offer(p)
		}
		for _, p := range straying[end] {
			strayed.offer(p)
		}
		delete(straying, end)
		w.endUnknown(strayed.paths, offset+end, chunk[end-1])
		w.err = cmp.Or(w.err, ctx.Err())
	}
}

// follow extends paths by each word that begins at the first edge, for as long
// as some known word does. It returns the edge where none does, and the paths
// that are in an unknown word there.
func (w *wordSearch[S]) follow(paths []path[S], offset int, chunk []byte, edges []int) (at int, unknown []path[S]) {
	for _, p := range paths {
		unknown = append(unknown, w.step(p, trie.Unknown))
	}
	found, last := span{0, len(w.words)}, byte(0)
	for i, end := range edges[1:] {
		char := chunk[edges[i]:end]
		spelled := w.spell(last, char)
		for j := range unknown {
			unknown[j].score += spelled
		}
		if found, last = w.narrow(found, edges[i]-edges[0], char), chunk[end-1]; found.from == found.to {
			return end, unknown
		}
		if word := w.words[found.from]; len(w.spelling(found.from)) == end-edges[0] {
			for _, p := range paths {
				w.arrive(offset+end, w.step(p, word))
			}
		} else {
			w.endUnknown(unknown, offset+end, last)
		}
	}
	return 0, nil
}

func (w *wordSearch[S]) endUnknown(paths []path[S], offset int, last byte) {
	for _, p := range paths {
		p.score += float64(w.after[last][0])
		w.at(offset).offer(p)
	}
}
