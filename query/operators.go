package query

import (
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/gramdb/gramdb/query/internal/syntax"
)

// maxJoinedText bounds what + makes of two texts, which a loop could double without end.
const maxJoinedText = 1 << 20

func (r *run) unary(e *syntax.Unary) (any, error) {
	if e.Op == syntax.Not {
		truth, err := r.truth(e.X, "NOT")
		return !truth, err
	}
	v, err := r.value(e.X)
	if v == nil {
		return nil, err
	}
	if n, ok := typed(v).(int64); ok && n != math.MinInt64 {
		return -n, nil
	}
	if n, ok := toFloat(v); ok {
		return 0 - n, nil
	}
	return nil, mismatch(e.X, "-", "a number", v)
}

func (r *run) binary(e *syntax.Binary) (any, error) {
	if e.Op == syntax.And || e.Op == syntax.Or {
		truth, err := r.truth(e.X, string(e.Op))
		if err != nil || truth == (e.Op == syntax.Or) {
			return truth, err
		}
		return r.truth(e.Y, string(e.Op))
	}
	x, y, err := r.sides(e)
	if err != nil {
		return nil, err
	}
	return r.apply(e, x, y)
}

func (r *run) sides(e *syntax.Binary) (x, y any, err error) {
	if x, err = r.value(e.X); err == nil {
		y, err = r.value(e.Y)
	}
	return x, y, err
}

// apply applies any operator but AND and OR.
func (r *run) apply(e *syntax.Binary, x, y any) (any, error) {
	if e.Op == syntax.Matches {
		return r.matches(e, x, y)
	}
	// A parameter is text beside text, and otherwise what it spells.
	_, textX := x.(string)
	_, textY := y.(string)
	a, b := typed(x), typed(y)
	_, spellsTextX := a.(string)
	_, spellsTextY := b.(string)
	_, bothUntyped := x.(untyped)
	if _, ok := y.(untyped); textX || textY || ok && bothUntyped && (spellsTextX || spellsTextY) {
		a, b = asTyped(x), asTyped(y)
	}
	switch e.Op {
	case syntax.Plus, syntax.Minus, syntax.Times, syntax.Divide:
		return arithmetic(e, a, b)
	}
	return comparison(e, a, b)
}

// comparison is false of a missing value, whatever the operator.
func comparison(e *syntax.Binary, x, y any) (any, error) {
	if isMissing(x) || isMissing(y) {
		return false, nil
	}
	c, ok := compare(x, y)
	if !ok {
		return nil, e.OpPos.Errorf("cannot compare %s with %s", describe(x), describe(y))
	}
	switch e.Op {
	case syntax.Eq:
		return c == 0, nil
	case syntax.Ne:
		return c != 0, nil
	case syntax.Lt:
		return c < 0, nil
	case syntax.Le:
		return c <= 0, nil
	case syntax.Gt:
		return c > 0, nil
	}
	return c >= 0, nil
}

func isMissing(v any) bool {
	f, ok := v.(float64)
	return v == nil || ok && math.IsNaN(f)
}

func arithmetic(e *syntax.Binary, x, y any) (any, error) {
	if isModel(x) || isModel(y) {
		return blendModels(e, x, y)
	}
	if x == nil || y == nil {
		return nil, nil
	}
	if s, ok := x.(string); ok && e.Op == syntax.Plus {
		if t, ok := y.(string); ok {
			if len(s)+len(t) > maxJoinedText {
				return nil, e.OpPos.Errorf("the joined text would be longer than %d bytes", maxJoinedText)
			}
			return s + t, nil
		}
	}
	a, ok := toFloat(x)
	b, also := toFloat(y)
	if !ok || !also {
		return nil, e.OpPos.Errorf("cannot apply %s to %s and %s", e.Op, describe(x), describe(y))
	}
	i, whole := x.(int64)
	j, alsoWhole := y.(int64)
	switch e.Op {
	case syntax.Plus:
		a, i = a+b, i+j
	case syntax.Minus:
		a, i = a-b, i-j
	case syntax.Times:
		a, i = a*b, i*j
	default:
		if b == 0 {
			return nil, e.OpPos.Errorf("division by zero")
		}
		return a / b, nil
	}
	if whole && alsoWhole && math.Abs(a) < 1<<62 {
		return i, nil
	}
	return a, nil
}

func (r *run) matches(e *syntax.Binary, x, y any) (any, error) {
	pattern, ok := asTyped(y).(string)
	if !ok {
		return nil, mismatch(e.Y, "MATCHES", "a regular expression in quotes", y)
	}
	re := r.patterns[pattern]
	if re == nil {
		var err error
		if re, err = regexp.Compile(pattern); err != nil {
			return nil, at(e.Y, err)
		}
		if r.patterns == nil || len(r.patterns) >= 64 {
			r.patterns = map[string]*regexp.Regexp{}
		}
		r.patterns[pattern] = re
	}
	s, ok := asTyped(x).(string)
	if !ok && x != nil {
		return nil, mismatch(e.X, "MATCHES", "text", x)
	}
	return ok && re.MatchString(s), nil
}

// A function takes one number, or else one text.
type function struct {
	name     string
	ofNumber func(float64) float64
	ofText   func(string) any
}

var functions = []function{
	{name: "abs", ofNumber: math.Abs},
	{name: "exp", ofNumber: math.Exp},
	{name: "length", ofText: func(s string) any { return int64(utf8.RuneCountInString(s)) }},
	{name: "ln", ofNumber: math.Log},
	{name: "log10", ofNumber: math.Log10},
	{name: "log2", ofNumber: math.Log2},
	{name: "round", ofNumber: math.Round},
	{name: "sqrt", ofNumber: math.Sqrt},
}

func findFunction(name string) (function, bool) {
	if i := slices.IndexFunc(functions, func(f function) bool { return f.name == name }); i >= 0 {
		return functions[i], true
	}
	return function{}, false
}

func (r *run) call(e *syntax.Call, f function) (any, error) {
	if len(e.Args) != 1 || len(e.Options) > 0 {
		return nil, e.Pos().Errorf("%s takes one value", f.name)
	}
	v, err := r.value(e.Args[0])
	if v == nil {
		return nil, err
	}
	if f.ofText != nil {
		if s, ok := asTyped(v).(string); ok {
			return f.ofText(s), nil
		}
		return nil, mismatch(e.Args[0], f.name, "text", v)
	}
	n, ok := toFloat(v)
	if !ok {
		return nil, mismatch(e.Args[0], f.name, "a number", v)
	}
	if n = f.ofNumber(n); math.IsNaN(n) {
		return nil, e.Pos().Errorf("%s is undefined for %s", f.name, describe(v))
	}
	return n, nil
}
