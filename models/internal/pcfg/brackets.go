package pcfg

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gramdb/gramdb/store/text"
)

const (
	emptyElement = "-NONE-" // the tag of traces
	banner       = "*x*"    // begins the lines of the notice that heads some treebank files
)

// A bracketReader turns the lines of Penn brackets into rules. It keeps only the
// brackets that are open, so a tree may have any size and layout.
type bracketReader struct {
	rules     text.Rules
	functions bool
	use       func(*tree) error

	open      []bracket
	wantLabel bool
	tree      tree
}

// A tree is the rules that derive one sentence.
type tree struct {
	line    int
	rules   []string
	words   int64
	wrapped bool // it is inside a bracket without a label
}

type bracket struct {
	label    string
	children []string // as in a rule
	filled   bool     // it has children, if only empty elements
}

func (r *bracketReader) read(fields []string, number int) error {
	if len(r.open) == 0 && len(fields) > 0 && strings.HasPrefix(fields[0], banner) {
		return nil
	}
	for _, field := range fields {
		for field != "" {
			size := strings.IndexAny(field, "()")
			if size < 0 {
				size = len(field)
			}
			token := field[:max(size, 1)]
			if err := r.take(token, number); err != nil {
				return err
			}
			field = field[len(token):]
		}
	}
	return nil
}

func (r *bracketReader) take(token string, line int) error {
	wantLabel := r.wantLabel
	r.wantLabel = token == "("
	switch {
	case token == "(" && len(r.open) == 0:
		r.tree = tree{line: line, rules: r.tree.rules[:0]}
		r.open = append(r.open, bracket{})
	case token == "(" && wantLabel && len(r.open) > 1:
		return fmt.Errorf(`only a tree's outermost bracket may lack a label; give this one a label, or add the ")" that the tree on line %d lacks`, r.tree.line)
	case token == "(":
		r.open = append(r.open, bracket{})
	case len(r.open) == 0 && token == ")":
		return errors.New(`this ")" closes nothing; take it out, or write -RRB- if it is a word`)
	case len(r.open) == 0:
		return fmt.Errorf("%.40q is outside any bracket; a tree looks like (S (NP (N time)) (VP (V flies)))", token)
	case token == ")":
		return r.close()
	case wantLabel:
		r.open[len(r.open)-1].label = r.category(token)
	default:
		return r.word(token)
	}
	return nil
}

func (r *bracketReader) word(token string) error {
	b := &r.open[len(r.open)-1]
	if b.filled = true; b.label == emptyElement {
		return nil
	}
	if r.rules.Tokens == text.Chars || r.rules.Tokens == text.Words {
		typed := strings.ReplaceAll(strings.ReplaceAll(token, "-LRB-", "("), "-RRB-", ")")
		if parts, err := r.rules.Split(typed); err != nil {
			return err
		} else if len(parts) != 1 {
			return fmt.Errorf("the word %.40q is %d tokens under tokens=%q, so no sentence could have it; put spaces between them, or leave that option out", token, len(parts), r.rules.Tokens)
		}
	}
	if token = r.rules.Normalize(token); token == text.BeginMarker || token == text.EndMarker {
		return fmt.Errorf("%s cannot be a word of a tree, which is a whole sentence already; take it out", token)
	}
	b.children = append(b.children, wordMark+token)
	r.tree.words++
	return nil
}

func (r *bracketReader) close() error {
	b := r.open[len(r.open)-1]
	if r.open = r.open[:len(r.open)-1]; !b.filled {
		return fmt.Errorf("(%.40s) is empty; a bracket holds a label and then words or brackets, and a bracket that is a word is written -LRB- or -RRB-", b.label)
	}
	if len(b.children) > 0 {
		r.tree.rules = append(r.tree.rules, b.label+" "+strings.Join(b.children, " "))
	}
	if len(r.open) > 0 {
		parent := &r.open[len(r.open)-1]
		if parent.filled = true; len(b.children) > 0 {
			parent.children = append(parent.children, b.label)
		}
		return nil
	}
	if len(b.children) == 0 {
		return nil
	}
	if r.tree.wrapped = b.label == root; !r.tree.wrapped {
		r.tree.rules = append(r.tree.rules, root+" "+b.label)
	}
	return r.use(&r.tree)
}

// category takes the indexes off a label such as NP-SBJ-1 or NP=2, and unless
// they are wanted the function tags too. One such as -LRB- stays whole.
func (r *bracketReader) category(label string) string {
	if label[0] == '-' {
		return label
	}
	for {
		at := strings.LastIndexAny(label, "-=")
		if at <= 0 || r.functions && strings.Trim(label[at+1:], "0123456789") != "" {
			return label
		}
		label = label[:at]
	}
}
