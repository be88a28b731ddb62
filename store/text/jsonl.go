package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// parseJSON reads a line that holds a JSON object. It walks the members itself,
// to keep their order and spelling and to pass over the text only once.
func parseJSON(j *job, data []byte, record *Record) (size int, err error) {
	line, size := firstLine(data)
	if isBlank(line) {
		return size, errNoRecord
	}
	first := len(j.fields)
	if !j.readMembers(line) {
		return size, jsonError(line)
	}
	members := j.fields[first:]
	at := findField(members, j.field)
	for i, member := range members {
		if (i != at || member.Value[0] != '"') && !json.Valid(member.Value) {
			return size, jsonError(line)
		}
	}
	if at < 0 {
		return size, fmt.Errorf("no field %q (it has %s): name the one with the text with --field", j.field, quoteNames(members))
	}
	value := members[at].Value
	j.fields = slices.Delete(j.fields, first+at, first+at+1)
	if string(value) == "null" {
		return size, nil
	}
	if value[0] != '"' {
		return size, fmt.Errorf("the field %q is not a string: name the one with the text with --field", j.field)
	}
	var ok bool
	if record.Text, ok = j.unquoteJSON(value); !ok {
		return size, jsonError(line)
	}
	return size, nil
}

// findField prefers the exact name to one in another case. It returns -1 for neither.
func findField(fields []Field, name string) int {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

func quoteNames(fields []Field) string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return quoteSome(names)
}

// jsonError explains a line that is not a JSON object.
func jsonError(line []byte) error {
	const remedy = "write one whole JSON object a line"
	if skipBlanks(line)[0] == '[' {
		return errors.New("a JSON array, not JSON Lines: " + remedy + " (jq -c '.[]' does)")
	}
	if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
		return fmt.Errorf("invalid JSON (%w): %s", err, remedy)
	}
	return errors.New("not a JSON object: " + remedy)
}

// readMembers appends an object's members to j.fields. It checks all but their values.
func (j *job) readMembers(rest []byte) bool {
	take := func(c byte) bool {
		if rest = skipBlanks(rest); len(rest) == 0 || rest[0] != c {
			return false
		}
		rest = skipBlanks(rest[1:])
		return true
	}
	value := func() (v []byte) {
		n := jsonValueSize(rest)
		v, rest = rest[:n], rest[n:]
		return v
	}
	if !take('{') {
		return false
	}
	for first := true; !take('}'); first = false {
		if !first && !take(',') {
			return false
		}
		key := value()
		if len(key) == 0 || key[0] != '"' || !take(':') {
			return false
		}
		name, ok := j.unquoteJSON(key)
		member := Field{Name: j.name(name), Value: value(), JSON: true}
		if !ok || len(member.Value) == 0 {
			return false
		}
		j.fields = append(j.fields, member)
	}
	return len(rest) == 0
}

func (j *job) name(spelling []byte) string {
	const mostNames = 1024
	name, ok := j.names[string(spelling)]
	if !ok {
		if j.names == nil || len(j.names) == mostNames {
			j.names = map[string]string{}
		}
		name = string(spelling)
		j.names[name] = name
	}
	return name
}

func skipBlanks(data []byte) []byte {
	for len(data) > 0 && (data[0] == ' ' || data[0] == '\t') {
		data = data[1:]
	}
	return data
}

// jsonValueSize returns the length of the value with which data begins, or 0 if
// it does not end. It follows only quotes and brackets.
func jsonValueSize(data []byte) int {
	for i, depth := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for escaped := true; escaped; {
				n := bytes.IndexByte(data[i+1:], '"')
				if n < 0 {
					return 0
				}
				i, escaped = i+1+n, false
				for k := i - 1; data[k] == '\\'; k-- {
					escaped = !escaped
				}
			}
			if depth == 0 {
				return i + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',', ' ', '\t':
			if depth == 0 {
				return i
			}
		}
	}
	return 0
}

// unquoteJSON decodes a string that jsonValueSize has measured. Half of a
// surrogate pair becomes U+FFFD, as in encoding/json.
func (j *job) unquoteJSON(quoted []byte) (text []byte, ok bool) {
	rest, start := quoted[1:len(quoted)-1], len(j.decoded)
	if bytes.IndexByte(rest, '\\') < 0 {
		return rest, true
	}
	for len(rest) > 0 {
		if c, ok := unicodeEscape(rest); ok {
			rest = rest[6:]
			if utf16.IsSurrogate(c) {
				low, _ := unicodeEscape(rest)
				if c = utf16.DecodeRune(c, low); c != utf8.RuneError {
					rest = rest[6:]
				}
			}
			j.decoded = utf8.AppendRune(j.decoded, c)
			continue
		}
		n := bytes.IndexByte(rest, '\\')
		if n == 0 {
			i := strings.IndexByte(`"\/bfnrt`, rest[1])
			if i < 0 {
				return nil, false
			}
			j.decoded, rest = append(j.decoded, "\"\\/\b\f\n\r\t"[i]), rest[2:]
			continue
		}
		if n < 0 {
			n = len(rest)
		}
		j.decoded, rest = append(j.decoded, rest[:n]...), rest[n:]
	}
	return j.decoded[start:], true
}

// unicodeEscape decodes the \uXXXX with which data begins.
func unicodeEscape(data []byte) (c rune, ok bool) {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(data[2:6]), 16, 16)
	return rune(n), err == nil
}
