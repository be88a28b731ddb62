package store

import (
	"cmp"
	"fmt"

	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// DefaultOrder is the order of a corpus for which none is given.
const DefaultOrder = 5

// Settings are fixed when a corpus is created, and apply to all later text and
// every query. A zero field stands for the default, or for whatever an existing
// corpus has.
type Settings struct {
	Order int // the length of the longest n-grams counted, from 1 to 16
	text.Rules
}

// String gives the settings as CREATE CORPUS takes them.
func (s Settings) String() string {
	return fmt.Sprintf("order=%d, %s", s.Order, s.Describe())
}

// resolve fills in the defaults for a new corpus.
func (s Settings) resolve() (_ Settings, err error) {
	if s.Order = cmp.Or(s.Order, DefaultOrder); s.Order < 1 || s.Order > trie.MaxOrder {
		return s, fmt.Errorf("the order must be from 1 to %d, not %d", trie.MaxOrder, s.Order)
	}
	s.Rules, err = s.Rules.Resolve()
	return s, err
}

// agree reports an error if s asks for what an existing corpus does not have.
func (s Settings) agree(name string, have Settings) error {
	var asked string
	switch {
	case s.Order != 0 && s.Order != have.Order:
		asked = fmt.Sprint("order=", s.Order)
	case s.Tokens != "" && s.Tokens != have.Tokens:
		asked = fmt.Sprintf("tokens=%q", s.Tokens)
	case s.Lowercase && !have.Lowercase:
		asked = "lowercase"
	case s.Prose && !have.Prose:
		asked = "prose"
	default:
		return nil
	}
	return fmt.Errorf("corpus %q was created with %v, and cannot change to %s; leave that out, or name a new corpus", name, have, asked)
}
