package memm

import (
	"fmt"
	"strings"

	"github.com/gramdb/gramdb/models/internal/conll"
	"github.com/gramdb/gramdb/models/internal/tagging"
	"github.com/gramdb/gramdb/trie"
)

// The views of a token. Those of its feature columns follow.
const (
	label = iota - 1 // which is not read, but decided
	exact
	lower
	shape
	prefix       // of 1 character, and then of each length up to affixes
	suffix       = prefix + affixes
	firstFeature = suffix + affixes

	affixes = 4
)

// A term is a view of the token at an offset.
type term struct{ view, offset int }

// A template makes one feature of each token, from up to three terms.
type template []term

// A feature is a template's number, and then the values of its terms: labels,
// or atoms with trie.Begin beyond the sentence.
type feature [4]uint32

// templates returns those that only read the sentence, and then those with
// previous labels. Stored models depend on the list.
func templates(features, order int) (all []template, observed int) {
	all = []template{{}, {{exact, 0}}, {{lower, -1}, {lower, 0}}, {{lower, 0}, {lower, 1}}, {{suffix + 2, -1}}, {{suffix + 2, 1}}}
	for n := range affixes {
		all = append(all, template{{prefix + n, 0}}, template{{suffix + n, 0}})
	}
	for at := -2; at <= 2; at++ {
		if all = append(all, template{{lower, at}}); at >= -1 && at <= 1 {
			all = append(all, template{{shape, at}})
		}
	}
	history := []template{{{label, -1}}, {{label, -1}, {lower, 0}}, {{label, -1}, {lower, -1}}}
	for f := firstFeature; f < firstFeature+features; f++ {
		for at := -2; at <= 2; at++ {
			all = append(all, template{{f, at}})
			if at <= 1 {
				all = append(all, template{{f, at}, {f, at + 1}})
			}
			if at <= 0 {
				all = append(all, template{{f, at}, {f, at + 1}, {f, at + 2}})
			}
		}
		all = append(all, template{{lower, 0}, {f, -1}}, template{{lower, 0}, {f, 0}}, template{{lower, 0}, {f, 1}},
			template{{lower, -1}, {f, 0}}, template{{lower, 1}, {f, 0}}, template{{lower, 1}, {f, 1}}, template{{f, -1}, {f, 1}})
		history = append(history, template{{label, -1}, {f, 0}}, template{{label, -1}, {f, -1}, {f, 0}}, template{{label, -1}, {f, 0}, {f, 1}})
	}
	switch observed = len(all); order {
	case 2:
		all = append(all, history...)
	case 3:
		all = append(append(all, history...), template{{label, -2}, {label, -1}})
	}
	return all, observed
}

// A page is a sentence's views, as atoms.
type page struct {
	atoms []trie.Word
	width int
}

func (m *model) read(p *page, s *conll.Sentence, atom func([]byte) trie.Word) {
	p.atoms, p.width = p.atoms[:0], firstFeature+len(m.layout.Inputs)-1
	var spelling []byte
	add := func(view string) {
		spelling = append(append(spelling[:0], '='), view...) // so that none is a marker
		p.atoms = append(p.atoms, atom(spelling))
	}
	for i := range s.Len() {
		token := s.Token(i)[:len(m.layout.Inputs)]
		folded := strings.ToLower(token[0])
		add(token[0])
		add(folded)
		add(tagging.Shape(token[0]))
		letters := []rune(folded)
		for n := range affixes {
			add(string(letters[:min(n+1, len(letters))]))
		}
		for n := range affixes {
			add(string(letters[max(0, len(letters)-n-1):]))
		}
		for _, value := range token[1:] {
			add(value)
		}
	}
}

// feature applies a template to token i, after two labels.
func (m *model) feature(p *page, template, i, earlier, last int) feature {
	f := feature{uint32(template)}
	for j, t := range m.templates[template] {
		switch at := (i + t.offset) * p.width; {
		case t == term{label, -1}:
			f[1+j] = uint32(last)
		case t.view == label:
			f[1+j] = uint32(earlier)
		case at < 0 || at >= len(p.atoms):
			f[1+j] = trie.Begin
		default:
			f[1+j] = p.atoms[at+t.view]
		}
	}
	return f
}

// describe spells a feature, as in "word[-1]=the tag[-1]=DT".
func (m *model) describe(f feature) string {
	var terms []string
	for j, t := range m.templates[f[0]] {
		name, value := "", "=<s>"
		if t.offset > 0 {
			value = "=</s>"
		}
		if t.view != label && f[1+j] != trie.Begin {
			value = string(m.atoms.Word(f[1+j]))
		} else if t.view == label && int(f[1+j]) < len(m.labels) {
			value = "=" + m.labelName(int(f[1+j]))
		}
		switch {
		case t.view >= firstFeature:
			name = fmt.Sprint("column", m.layout.Inputs[1+t.view-firstFeature])
		case t.view >= suffix:
			name = fmt.Sprint("suffix", 1+t.view-suffix)
		case t.view >= prefix:
			name = fmt.Sprint("prefix", 1+t.view-prefix)
		default:
			name = [...]string{"tag", "exact", "word", "shape"}[1+t.view]
		}
		terms = append(terms, fmt.Sprintf("%s[%d]%s", name, t.offset, value))
	}
	if terms == nil {
		return "always"
	}
	return strings.Join(terms, " ")
}
