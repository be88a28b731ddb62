package arpa

import (
	"cmp"
	"context"
	"slices"

	"github.com/gramdb/gramdb/trie"
)

// A scanner visits, depth first, every context that any part has or that a longer
// n-gram needs, and sets aside the rows of some orders. It is one thread's.
type scanner struct {
	*export
	ctx       context.Context
	low, top  int
	followers []follower
	path      [trie.MaxOrder]trie.Word // most recent word first
	needs     []*trie.Sorted           // n-grams of the top order that must be listed
	shelves   [trie.MaxOrder + 1]shelf // by order
	children  [trie.MaxOrder][]trie.Word
	entries   []entry
	visits    uint
}

func (e *export) newScanner(ctx context.Context, low, top int) *scanner {
	s := &scanner{export: e, ctx: ctx, low: low, top: top, followers: make([]follower, len(e.parts))}
	for i := range e.parts {
		s.followers[i] = follower{part: &e.parts[i], Reader: e.parts[i].NewReader(), cursor: e.parts[i].Corpus.Cursor()}
	}
	for order := range s.shelves {
		s.shelves[order] = shelf{export: e, order: order}
	}
	return s
}

// scanShare visits one share of the root's children.
func (s *scanner) scanShare(share int) (err error) {
	if s.needs = s.needs[:0]; s.top < s.order {
		section := &s.sections[s.top]
		s.needs = append(s.needs, section.contexts.Sorted(s.shares[share]), section.suffixes.Sorted(s.shares[share]))
	}
	for order := range s.shelves {
		s.shelves[order].share = share
	}
	for word := s.shares[share]; word < s.shares[share+1] && err == nil; word++ {
		err = s.descend(0, word)
	}
	for order := s.low; order <= s.top; order++ {
		err = cmp.Or(err, s.shelves[order].flush())
	}
	for _, need := range s.needs {
		err = cmp.Or(err, need.Err())
	}
	for i := range s.followers {
		err = cmp.Or(err, s.followers[i].cursor.Err())
	}
	return err
}

// descend visits a child of the context at depth.
func (s *scanner) descend(depth int, word trie.Word) error {
	if !s.allowed[word] {
		return nil
	}
	s.path[depth] = word
	for i := range s.followers {
		f := &s.followers[i]
		if own := f.own(word); f.depth == depth && depth+1 < f.Order && f.cursor.Down(own) {
			if f.literal == depth && (own != trie.Unknown || word == trie.Unknown) {
				f.literal++
			}
			if err := f.enter(own); err != nil {
				return err
			}
		}
	}
	err := s.visit(depth + 1)
	for i := range s.followers {
		if f := &s.followers[i]; f.depth > depth {
			f.cursor.Up()
			f.depth, f.literal = depth, min(f.literal, depth)
		}
	}
	return err
}

func (s *scanner) visit(depth int) error {
	if s.visits++; s.visits%(1<<12) == 0 && s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	if depth+1 >= s.low {
		if kept, err := s.list(depth); err != nil || kept == 0 || depth+1 == s.top {
			return err // with none kept here, no longer context has any to keep
		}
	}
	if f := &s.followers[0]; len(s.followers) == 1 && len(s.needs) == 0 {
		if f.depth < depth {
			return nil
		}
		// The cursor's own way down saves finding each child again.
		for word := range f.cursor.Children(0) {
			if !s.allowed[word] {
				continue
			}
			s.path[depth], f.literal = word, depth+1
			err := f.enter(word)
			if err == nil {
				err = s.visit(depth + 1)
			}
			if f.depth, f.literal = depth, depth; err != nil {
				return err
			}
		}
		return nil
	}
	return s.visitUnion(depth)
}

// visitUnion visits the children that any part has, or any needed n-gram.
func (s *scanner) visitUnion(depth int) error {
	children := s.children[depth][:0]
	for i := range s.followers {
		if f := &s.followers[i]; f.literal == depth && depth+1 < f.Order {
			for own := range f.cursor.Children(0) {
				children = append(children, f.inModel(own))
			}
		}
	}
	slices.Sort(children)
	s.children[depth], children = children, slices.Compact(children)
	for {
		word := s.needed(depth)
		if len(children) > 0 && (word == trie.None || children[0] <= word) {
			word, children = children[0], children[1:]
		}
		if word == trie.None {
			return nil
		}
		if err := s.descend(depth, word); err != nil {
			return err
		}
	}
}

// needed returns the lowest word that comes after the path in a needed key, or None.
func (s *scanner) needed(depth int) (word trie.Word) {
	for _, need := range s.needs {
		if key := need.Key(); key != nil && slices.Equal(key[:depth], s.path[:depth]) && (word == trie.None || key[depth] < word) {
			word = key[depth]
		}
	}
	return word
}

// gather returns the words that any part lists after the path, or that are needed.
func (s *scanner) gather(depth int) []entry {
	if f := &s.followers[0]; len(s.followers) == 1 && f.depth == depth && (len(s.needs) == 0 || s.needed(depth) == trie.None) {
		return f.frames[depth].entries
	}
	all := s.entries[:0]
	for _, need := range s.needs {
		for key := need.Key(); key != nil && slices.Equal(key[:depth], s.path[:depth]); key = need.Key() {
			all = append(all, entry{word: key[depth], needed: true})
			need.Next()
		}
	}
	for i := range s.followers {
		if f := &s.followers[i]; f.literal == depth {
			for _, e := range f.frames[depth].entries {
				all = append(all, entry{word: f.inModel(e.word), count: e.count})
			}
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.word, b.word) })
	s.entries = all[:0]
	for _, e := range all {
		if n := len(s.entries); n > 0 && s.entries[n-1].word == e.word {
			last := &s.entries[n-1]
			last.needed, last.count = last.needed || e.needed, max(last.count, e.count)
			continue
		}
		for i := range s.followers {
			f := &s.followers[i]
			own, share := f.own(e.word), f.share(e.word)
			e.prob += share * f.prob(depth, own)
			e.lower += share * f.prob(depth-1, own)
		}
		s.entries = append(s.entries, e)
	}
	return s.entries
}

// list sets aside the rows of the path's context and its backoff, and returns the
// number of rows.
func (s *scanner) list(depth int) (kept int, _ error) {
	entries, out, path := s.gather(depth), &s.shelves[depth+1], s.path[:depth]
	weight, err := s.prune(entries, depth)
	if err != nil {
		return 0, err
	}
	for i := range entries {
		if e := &entries[i]; e.kept {
			out.addRow(path, e.word, e.prob)
			kept++
		}
	}
	if kept > 0 || weight != 1 {
		out.endContext(path, weight, kept == 1 && entries[0].count == 1)
	}
	return kept, out.err
}
