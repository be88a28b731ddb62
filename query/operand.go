package query

import (
	"fmt"
	"math"

	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
)

// The methods here evaluate a statement's operands. In each, what names the
// operand's keyword or option for errors, and a nil expression is an absent clause.

func mismatch(e syntax.Expr, what, need string, got any) *Error {
	return e.Pos().Errorf("%s needs %s, not %s", what, need, describe(got))
}

// text evaluates to text, or to "" if absent.
func (r *run) text(e syntax.Expr, what string) (string, error) {
	if e == nil {
		return "", nil
	}
	v, err := r.value(e)
	if err != nil {
		return "", err
	}
	switch v := v.(type) {
	case string:
		return v, nil
	case untyped:
		return string(v), nil
	}
	fault := mismatch(e, what, "text", v)
	if _, ok := e.(*syntax.Literal); ok {
		fault.Hint = "put it in quotes"
	}
	return "", fault
}

// number evaluates to a number.
func (r *run) number(e syntax.Expr, what string, absent float64) (float64, error) {
	if e == nil {
		return absent, nil
	}
	v, err := r.value(e)
	if err != nil {
		return 0, err
	}
	n, ok := toFloat(v)
	if !ok || math.IsNaN(n) {
		return 0, mismatch(e, what, "a number", v)
	}
	return n, nil
}

// whole evaluates to a whole number from least up.
func (r *run) whole(e syntax.Expr, what string, least, absent int) (int, error) {
	if e == nil {
		return absent, nil
	}
	v, err := r.value(e)
	if err != nil {
		return 0, err
	}
	v = typed(v)
	if f, ok := v.(float64); ok && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		v = int64(f)
	}
	if n, ok := v.(int64); ok && n >= int64(least) {
		return int(min(n, math.MaxInt)), nil
	}
	return 0, mismatch(e, what, fmt.Sprintf("a whole number from %d up", least), v)
}

// truth evaluates a condition.
func (r *run) truth(e syntax.Expr, what string) (bool, error) {
	v, err := r.value(e)
	if err != nil {
		return false, err
	}
	truth, ok := typed(v).(bool)
	if !ok {
		return false, mismatch(e, what, "true or false", v)
	}
	return truth, nil
}

// name returns a bare word as it is written, and evaluates anything else to text.
// It is "" only if absent.
func (r *run) name(e syntax.Name) (string, error) {
	if word, ok := e.(*syntax.Ident); ok && !word.Bracketed {
		return word.Name, nil
	}
	name, err := r.text(e, "a name")
	if e != nil && err == nil && name == "" {
		return "", e.Pos().Errorf("a name cannot be empty")
	}
	return name, err
}

// corpusName is name, with the corpus of USE if absent.
func (r *run) corpusName(e syntax.Name) (string, error) {
	if e == nil {
		return r.defaultCorpus, nil
	}
	return r.name(e)
}

// corpus returns a corpus in the statement's snapshot, or the default if absent.
func (r *run) corpus(e syntax.Name) (*store.Corpus, error) {
	name, err := r.corpusName(e)
	if err != nil {
		return nil, err
	}
	v, err := r.snapshot()
	if err != nil {
		return nil, err
	}
	c, err := v.Corpus(name)
	if _, isVariable := r.find(name); err != nil && isVariable && e != nil {
		return nil, e.Pos().Errorf("%w", err).WithHint("to use the variable, write (" + name + ")")
	}
	return c, at(e, err)
}

// An option is a name=value that a statement takes, and where its value goes:
// a *string, *bool or *int.
type option struct {
	name string
	into any
}

func (r *run) options(given []*syntax.Option, known ...option) (err error) {
	for _, o := range given {
		var names []string
		var into any
		for _, k := range known {
			if names = append(names, k.name); k.name == o.Name {
				into = k.into
			}
		}
		switch into := into.(type) {
		case *string:
			*into, err = r.text(o.Value, o.Name)
		case *bool:
			*into, err = r.truth(o.Value, o.Name)
		case *int:
			*into, err = r.whole(o.Value, o.Name, 1, 0)
		default:
			err = unknown(o.Pos(), "option", o.Name, names)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
