package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// readJSON fills x.Request from the body, which waits for memory if it is large.
func (x *exchange) readJSON() error {
	most, size := x.server.budget.json, x.r.ContentLength
	tooLarge := func() error {
		return refusal(http.StatusRequestEntityTooLarge, "a JSON body may have %d bytes; send less at a time, or send text as a file", most)
	}
	if size > most {
		return tooLarge()
	} else if size < 0 {
		size = most
	}
	if size > smallBuffer {
		if err := x.acquire(x.server.bodies, bodyCost*size); err != nil {
			return err
		}
		x.renewRead()
	}
	body := bytes.NewBuffer(make([]byte, 0, max(x.r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(x.r.Body, most+1)); err != nil {
		return x.brokenBody(err)
	}
	if int64(body.Len()) > most {
		return tooLarge()
	}
	if values := countValues(body.Bytes()); values > x.server.budget.values {
		return refusal(http.StatusRequestEntityTooLarge, "a JSON body may have %d values; send fewer at a time", x.server.budget.values)
	} else if values*valueCost > smallBuffer {
		if err := x.acquire(x.server.values, values); err != nil {
			return err
		}
	}
	return x.Request.decodeJSON(body.Bytes())
}

// countValues counts what is inside a JSON text without decoding it, and a map,
// which is large, as several values.
func countValues(body []byte) (values int64) {
	for i, quoted := 0, false; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == ',' || c == '[':
			values++
		case c == '{':
			values += 6
		}
	}
	return values
}

func (q *Request) decodeJSON(body []byte) error {
	if !utf8.Valid(body) { // which the decoder would alter without a word
		return refusal(http.StatusBadRequest, "the body is not UTF-8, as JSON must be")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(q)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return refusal(http.StatusBadRequest, "%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if ok || err == io.EOF {
		return refusal(http.StatusBadRequest, "the body must be a JSON object")
	} else if err != nil {
		return refusal(http.StatusBadRequest, "cannot read the body as JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); err != io.EOF {
		return refusal(http.StatusBadRequest, "the body must be one JSON object; send JSON Lines as application/x-ndjson")
	}
	for name, value := range q.Params {
		if list, _ := value.([]any); isObject(value) || slices.ContainsFunc(list, isNested) {
			return refusal(http.StatusBadRequest, "the parameter %q cannot hold a JSON object or a list in a list; give text, a number, true, false or a flat list of those", name)
		}
		q.Params[name] = fromJSON(value)
	}
	return nil
}

func isObject(value any) bool {
	_, is := value.(map[string]any)
	return is
}

func isNested(item any) bool {
	_, isList := item.([]any)
	return isList || isObject(item)
}

// fromJSON keeps whole numbers exact.
func fromJSON(value any) any {
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		number, _ := value.Float64() // infinite if out of range
		return number
	case []any:
		for i, item := range value {
			value[i] = fromJSON(item)
		}
	}
	return value
}
