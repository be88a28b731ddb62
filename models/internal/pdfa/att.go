package pdfa

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gramdb/gramdb/models/internal/family"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

const (
	attLine  = `a line is "from to label [cost]" or "state [cost]"`
	arcBytes = 200 // about what a line takes in memory, besides its spelling
)

// An attReader makes an acceptor of the lines of AT&T text.
type attReader struct {
	*acceptor
	numbers map[string]int32 // of states
	lines   map[arc]int      // by source and word alone
}

func readATT(ctx context.Context, job *family.Job, source text.Source, rules text.Rules) (*acceptor, error) {
	r := attReader{&acceptor{}, map[string]int32{}, map[arc]int{}}
	r.Words = family.NewWords(rules)
	var held int64
	err := job.Fields(ctx, source, rules, func(fields []string, line int) error {
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			return nil
		}
		if err := r.read(fields, line); err != nil {
			return err
		}
		held += arcBytes
		for _, field := range fields {
			held += int64(len(field))
		}
		return job.Afford(held)
	})
	switch {
	case err != nil:
		return nil, err
	case len(r.states) == 0:
		return nil, fmt.Errorf("%s holds no acceptor; %s", source.Name, attLine)
	case !r.live()[0]:
		return nil, fmt.Errorf("the acceptor in %s accepts nothing: no final state can be reached from %s, the first line's state; put each final state on a line of its own", source.Name, r.states[0])
	}
	r.index()
	return r.acceptor, nil
}

func (r *attReader) read(fields []string, line int) (err error) {
	if len(fields) > 3 && fields[2] == fields[3] { // a transducer that changes nothing
		fields = slices.Delete(fields, 3, 4)
	}
	switch {
	case len(fields) > 4:
		return fmt.Errorf("this has %d fields, but %s; if it is a transducer, project it onto one side first", len(fields), attLine)
	case fields[0] == "--":
		return errors.New("a second automaton begins here; keep each in a file of its own")
	}
	a := arc{word: trie.End}
	if a.from, err = r.state(fields[0]); err != nil {
		return err
	}
	if len(fields)%2 == 0 {
		cost, err := strconv.ParseFloat(fields[len(fields)-1], 64)
		if err != nil || math.IsNaN(cost) {
			return fmt.Errorf("%.60q is not a cost; %s, and a transducer must be projected onto one side first", fields[len(fields)-1], attLine)
		}
		if math.IsInf(cost, 1) { // the way to write that there is no such arc
			return nil
		}
	}
	if len(fields) > 2 {
		if a.word, err = r.label(fields[2]); err != nil {
			return err
		}
	}
	earlier, repeated := r.lines[a]
	switch {
	case repeated && a.word == trie.End:
		return nil
	case repeated:
		return fmt.Errorf("the acceptor is not deterministic: state %s has an arc for %.60q already, on line %d; determinise it first, as with fstdeterminize", fields[0], r.Words.Spelling(a.word), earlier)
	}
	if r.lines[a] = line; a.word != trie.End {
		a.to, err = r.state(fields[1])
	}
	r.arcs = append(r.arcs, a)
	return err
}

// state numbers a state, which is a number or a name.
func (r *attReader) state(name string) (int32, error) {
	if n, err := strconv.ParseUint(name, 10, 64); err == nil {
		name = strconv.FormatUint(n, 10)
	} else if strings.ContainsAny(name, `,;"`) || name[0] == '#' || name == "--" {
		return 0, fmt.Errorf("%.60q is not a state; %s, with tabs or spaces between and no quotes", name, attLine)
	}
	state, ok := r.numbers[name]
	if !ok {
		state, r.states = int32(len(r.states)), append(r.states, name)
		r.numbers[name] = state
	}
	return state, nil
}

func (r *attReader) label(label string) (trie.Word, error) {
	rules := r.Words.Rules()
	switch label {
	case "<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@":
		return trie.None, fmt.Errorf("%s is an epsilon arc, which a deterministic acceptor cannot have; remove those first, as with fstrmepsilon", label)
	case text.BeginMarker, text.EndMarker:
		return trie.None, fmt.Errorf("%s cannot be a label: a string begins in the first line's state, and ends in a final one", label)
	case "@_SPACE_@", "<space>":
		if rules.Tokens == text.Chars {
			label = " "
		}
	}
	tokens, err := rules.Split(label)
	if err != nil {
		return trie.None, err
	}
	if len(tokens) != 1 || tokens[0] == text.BeginMarker || tokens[0] == text.EndMarker {
		return trie.None, fmt.Errorf("the label %.60q is not one symbol under tokens=%q, so no text could match it; change the label or the tokeniser", label, rules.Tokens)
	}
	return r.Words.Add([]byte(tokens[0])), nil
}
