package query

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gramdb/gramdb/models"
)

// A value is nil, or a string, int64, float64, bool, time.Time, models.Spec,
// untyped, blend, *record, or a []any of values other than lists.

// untyped is a string parameter. A command line has only strings, so it also
// serves as the number or boolean that it spells.
type untyped string

// typed returns the number or boolean that u spells, or else its text.
func (u untyped) typed() any {
	s := strings.TrimSpace(string(u))
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(s, 64); err == nil && strings.Trim(s, "0123456789+-.eE") == "" {
		return f
	}
	if truth := strings.EqualFold(s, "true"); truth || strings.EqualFold(s, "false") {
		return truth
	}
	return string(u)
}

// typed settles an untyped value, preferably not as text.
func typed(v any) any {
	if u, ok := v.(untyped); ok {
		return u.typed()
	}
	return v
}

// asTyped settles an untyped value as text.
func asTyped(v any) any {
	if u, ok := v.(untyped); ok {
		return string(u)
	}
	return v
}

// A record is a row as a value.
type record struct {
	*table
	cells []any
}

// index finds a column whatever its case, or returns -1.
func (t *table) index(name string) int {
	if i := slices.Index(t.columns, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.columns, func(column string) bool { return strings.EqualFold(column, name) })
}

// fromCell turns a row's cell into a value.
func fromCell(cell any) any {
	switch n := cell.(type) {
	case int:
		return int64(n)
	case uint8:
		return int64(n)
	case uint64:
		return int64(n) // the store keeps counts below 2^63
	}
	return cell
}

// fromGo turns a parameter into a value.
func fromGo(param any, inList bool) (any, error) {
	switch param.(type) {
	case nil, int64, float64, bool, time.Time, models.Spec:
		return param, nil
	}
	switch v := reflect.ValueOf(param); {
	case v.Kind() == reflect.String:
		return untyped(v.String()), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint()), nil
	case v.CanFloat():
		return v.Float(), nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return string(v.Bytes()), nil
	case v.Kind() == reflect.Slice && !inList:
		list := make([]any, v.Len())
		for i := range list {
			var err error
			if list[i], err = fromGo(v.Index(i).Interface(), true); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return nil, fmt.Errorf("a parameter cannot hold this %T; give text, a number, true, false or a flat list of those", param)
}

func toFloat(v any) (float64, bool) {
	switch n := typed(v).(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// sizeOf estimates the bytes that a value holds.
func sizeOf(v any) int64 {
	size := int64(24)
	switch v := v.(type) {
	case string:
		size += int64(len(v))
	case untyped:
		size += int64(len(v))
	case *record:
		size += sizeOf(v.cells)
	case blend:
		size = sizeOf(models.Spec(v))
	case models.Spec:
		for _, part := range v.Parts {
			size += 80 + sizeOf(part)
		}
		for _, option := range v.Options {
			size += sizeOf(option)
		}
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	}
	return size
}

// compare orders two values of one sort, text by its bytes, and reports whether
// they are of one sort.
func compare(x, y any) (int, bool) {
	switch x := x.(type) {
	case string:
		if _, isTime := y.(time.Time); isTime {
			c, ok := compare(y, x)
			return -c, ok
		}
		y, ok := y.(string)
		return strings.Compare(x, y), ok
	case int64:
		if y, ok := y.(int64); ok {
			return cmp.Compare(x, y), true
		}
	case bool:
		y, ok := y.(bool)
		return strings.Compare(strconv.FormatBool(x), strconv.FormatBool(y)), ok
	case time.Time:
		if s, ok := y.(string); ok {
			y = parseTime(s)
		}
		y, ok := y.(time.Time)
		return x.Compare(y), ok
	}
	a, ok := toFloat(x)
	b, also := toFloat(y)
	return cmp.Compare(a, b), ok && also
}

// parseTime returns the time that s spells, by default in UTC, or else nil.
func parseTime(s string) any {
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, s); err == nil {
			return t
		}
	}
	return nil
}

// format writes a value as a script would.
func format(v any) string {
	switch v := asTyped(v).(type) {
	case nil:
		return "null"
	case string:
		return `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
	case time.Time:
		return v.Format(time.RFC3339)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = format(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(v)
}

// describe names a value in a message.
func describe(v any) string {
	sort := ""
	switch v.(type) {
	case string, untyped:
		sort = "the text "
	case int64, float64:
		sort = "the number "
	case models.Spec, blend:
		sort = "the model "
	case []any:
		return "a list"
	case *record:
		return "a row"
	}
	return sort + brief(v)
}

// brief is format, cut to fit in a message.
func brief(v any) string {
	s := format(v)
	if len(s) > 80 {
		s = strings.ToValidUTF8(s[:80], "") + "..."
	}
	return s
}
