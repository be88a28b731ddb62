package query

import (
	"fmt"
	"slices"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query/internal/syntax"
)

func (r *run) let(s *syntax.Let) error {
	v, err := r.eval(s.Value)
	if err != nil {
		return err
	}
	// A model keeps the corpus that is in use now, whatever USE says later.
	switch m := v.(type) {
	case models.Spec:
		v = over(r.defaultCorpus, m)
	case blend:
		v = blend(over(r.defaultCorpus, models.Spec(m)))
	}
	size := sizeOf(v)
	held := r.held + size - r.sizes[s.Name]
	if err := r.afford(held, "script's variables"); err != nil {
		return err
	}
	r.variables[s.Name], r.sizes[s.Name], r.held = v, size, held
	return nil
}

func (r *run) use(s *syntax.Use) error {
	if s.What == "MODEL" {
		return r.useModel(s.Value)
	}
	v, err := r.snapshot()
	if err != nil {
		return err
	}
	corpora, err := v.Corpora()
	if err != nil {
		return err
	}
	word, isWord := s.Value.(*syntax.Ident)
	if isWord && !word.Bracketed && (s.What == "CORPUS" || slices.Contains(corpora, word.Name)) {
		return r.useCorpus(s.Value, word.Name)
	}
	value, err := r.value(s.Value)
	if fault, ok := err.(*Error); ok && isWord {
		missing := word.Pos().Errorf("there is no corpus, model or variable named %q", word.Name)
		return missing.WithHint(fault.Hint).Suggest(word.Name, corpora)
	} else if err != nil {
		return err
	}
	name, isText := asTyped(value).(string)
	if s.What == "CORPUS" && !isText {
		return mismatch(s.Value, "USE CORPUS", "a name", value)
	}
	stored, err := v.Artefacts()
	if err != nil {
		return err
	}
	if isText && (s.What == "CORPUS" || !slices.Contains(stored, name)) {
		return r.useCorpus(s.Value, name)
	}
	return r.useValue(s.Value, value)
}

func (r *run) useCorpus(e syntax.Expr, name string) error {
	if _, err := r.view.Corpus(name); err != nil {
		return at(e, err)
	}
	r.defaultCorpus = name
	return nil
}

func (r *run) useModel(e syntax.Expr) error {
	v, err := r.value(e)
	if err != nil {
		return err
	}
	return r.useValue(e, v)
}

func (r *run) useValue(e syntax.Expr, v any) error {
	spec, err := toSpec(e, v)
	if err != nil {
		return err
	}
	if _, err := r.build(over(r.defaultCorpus, spec)); err != nil {
		return at(e, err)
	}
	r.defaultModel = &spec
	return nil
}

// print heads each column with its expression as written.
func (r *run) print(s *syntax.Print, out *result) (err error) {
	t, cells := table{columns: make([]string, len(s.Values))}, make([]any, len(s.Values))
	size := int64(0)
	for i, e := range s.Values {
		t.columns[i] = e.Pos().Text()
		if cells[i], err = r.cell(e); err != nil {
			return err
		}
		size += sizeOf(cells[i])
		if err := r.afford(size, "row"); err != nil {
			return at(e, err)
		}
	}
	return out.only(&t, cells...)
}

func (r *run) assert(s *syntax.Assert) error {
	holds, why, err := r.explain(s.Condition, "ASSERT")
	if err != nil || holds {
		return err
	}
	return s.Condition.Pos().Errorf("%w: %s", ErrAssertion, why)
}

// explain evaluates a condition, and also words the values that decided it.
func (r *run) explain(e syntax.Expr, what string) (holds bool, why string, err error) {
	b, ok := e.(*syntax.Binary)
	if not, isUnary := e.(*syntax.Unary); isUnary && not.Op == syntax.Not {
		holds, why, err = r.explain(not.X, "NOT")
		return !holds, why, err
	} else if !ok {
		holds, err = r.truth(e, what)
		return holds, fmt.Sprintf("%s is %t", e.Pos().Text(), holds), err
	}
	if b.Op == syntax.And || b.Op == syntax.Or {
		holds, first, err := r.explain(b.X, string(b.Op))
		if err != nil || holds == (b.Op == syntax.Or) {
			return holds, first, err
		}
		if holds, why, err = r.explain(b.Y, string(b.Op)); holds != (b.Op == syntax.Or) && len(first) < 200 {
			why = first + ", and " + why
		}
		return holds, why, err
	}
	x, y, err := r.sides(b)
	if err != nil {
		return false, "", err
	}
	v, err := r.apply(b, x, y)
	if holds, ok = v.(bool); err == nil && !ok {
		err = mismatch(e, what, "true or false", v)
	}
	return holds, fmt.Sprintf("%s %s %s is %t", brief(x), b.Op, brief(y), holds), err
}
