package family

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/gramdb/gramdb/store/text"
)

// Options are the settings of a model or a training. Each method returns one, or its
// fallback if it is absent or wrong; Err then reports the first wrong one. A
// fallback that is not zero is recorded in Values, which SHOW MODELS lists.
type Options struct {
	Kind   string
	Values map[string]any // numbers, strings, booleans and slices of them
	err    error
}

// Err returns the first fault among the options asked for.
func (o *Options) Err() error { return o.err }

// Has reports whether an option is set.
func (o *Options) Has(name string) bool { return o.Values[name] != nil }

// Set records an option that training chose.
func (o *Options) Set(name string, value any) {
	if o.Values == nil {
		o.Values = map[string]any{}
	}
	o.Values[name] = value
}

func get[T comparable](o *Options, name string, fallback T, need string, convert func(any) (T, bool)) T {
	var zero T
	if !o.Has(name) {
		if fallback != zero {
			o.Set(name, fallback)
		}
		return fallback
	}
	v, ok := convert(o.Values[name])
	if !ok {
		o.reject(name, need)
		return fallback
	}
	return v
}

func (o *Options) reject(name, need string) {
	if o.err != nil {
		return
	}
	given := o.Values[name]
	if s, ok := given.(string); ok {
		given = fmt.Sprintf("%q", s)
	}
	o.err = fmt.Errorf("the option %s of %s must be %s, not %v", name, o.Kind, need, given)
}

// Within returns a value that is a number of any type, from least to most.
func Within(value any, least, most float64) (f float64, ok bool) {
	v := reflect.ValueOf(value)
	if !v.CanInt() && !v.CanUint() && !v.CanFloat() {
		return 0, false
	}
	f = v.Convert(reflect.TypeFor[float64]()).Float()
	return f, f >= least && f <= most
}

// List returns the elements of any slice, or else the value alone.
func List(value any) (list []any, isSlice bool) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice {
		return []any{value}, false
	}
	for i := range v.Len() {
		list = append(list, v.Index(i).Interface())
	}
	return list, true
}

func whole(value any, least, most int) (int, bool) {
	f, ok := Within(value, float64(least), float64(most))
	return int(f), ok && f == math.Trunc(f)
}

// Number returns a number from least to most.
func (o *Options) Number(name string, fallback, least, most float64) float64 {
	need := fmt.Sprintf("a number from %g to %g", least, most)
	return get(o, name, fallback, need, func(v any) (float64, bool) { return Within(v, least, most) })
}

// Positive returns a number above 0, up to most.
func (o *Options) Positive(name string, fallback, most float64) float64 {
	need := fmt.Sprintf("a number above 0 and at most %g", most)
	return get(o, name, fallback, need, func(v any) (float64, bool) { return Within(v, math.SmallestNonzeroFloat64, most) })
}

// Int returns a whole number from least to most.
func (o *Options) Int(name string, fallback, least, most int) int {
	need := fmt.Sprintf("a whole number from %d to %d", least, most)
	return get(o, name, fallback, need, func(v any) (int, bool) { return whole(v, least, most) })
}

// Ints returns a list of distinct whole numbers from least to most. One alone is a list too.
func (o *Options) Ints(name string, least, most int) (list []int) {
	if !o.Has(name) {
		return nil
	}
	items, _ := List(o.Values[name])
	for _, item := range items {
		n, ok := whole(item, least, most)
		if !ok || slices.Contains(list, n) {
			o.reject(name, fmt.Sprintf("a list of different whole numbers from %d to %d", least, most))
			return nil
		}
		list = append(list, n)
	}
	return list
}

// Bool returns true or false.
func (o *Options) Bool(name string, fallback bool) bool {
	return get(o, name, fallback, "true or false", func(v any) (b, ok bool) { b, ok = v.(bool); return })
}

// Text returns one of the choices, or any text if there are none.
func (o *Options) Text(name, fallback string, choices ...string) string {
	need := "text"
	if choices != nil {
		need = fmt.Sprintf("one of %q", choices)
	}
	return get(o, name, fallback, need, func(v any) (string, bool) {
		s, ok := v.(string)
		return s, ok && (choices == nil || slices.Contains(choices, s))
	})
}

// Rules returns the options tokens, lowercase and prose, which are as a corpus has them.
func (o *Options) Rules() text.Rules {
	rules, err := text.Rules{Tokens: text.Tokenizer(o.Text("tokens", "")), Lowercase: o.Bool("lowercase", false), Prose: o.Bool("prose", false)}.Resolve()
	if o.err == nil {
		o.err = err
	}
	return rules
}
