package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Request is what a client may say. Each endpoint takes some of the fields, as
// members of a JSON body or in the URL's query string.
type Request struct {
	Query  string         `json:"query,omitempty"`
	Params map[string]any `json:"params,omitempty"`
	Text   *string        `json:"text,omitempty"`
	Texts  []string       `json:"texts,omitempty"`

	Corpus string `json:"corpus,omitempty"`
	Using  string `json:"using,omitempty"`
	Output string `json:"output,omitempty"` // a format of the command line, in place of rows

	Words     bool `json:"words,omitempty"`
	AsWritten bool `json:"as_written,omitempty"`
	NoEnd     bool `json:"no_end,omitempty"`
	Live      bool `json:"live,omitempty"` // score the body as it arrives

	Name         string `json:"name,omitempty"` // of a body that is one file
	Format       string `json:"format,omitempty"`
	Field        string `json:"field,omitempty"`
	Encoding     string `json:"encoding,omitempty"`
	SkipBadLines bool   `json:"skip_bad_lines,omitempty"`
	Years        string `json:"years,omitempty"`

	Order     int    `json:"order,omitempty"`
	Tokens    string `json:"tokens,omitempty"`
	Lowercase *bool  `json:"lowercase,omitempty"`
	Prose     *bool  `json:"prose,omitempty"`
	Once      bool   `json:"once,omitempty"`
	Force     bool   `json:"force,omitempty"`
}

// options are the fields that a URL can carry.
func (q *Request) options() map[string]any {
	return map[string]any{
		"corpus": &q.Corpus, "using": &q.Using, "output": &q.Output,
		"words": &q.Words, "as_written": &q.AsWritten, "no_end": &q.NoEnd, "live": &q.Live,
		"name": &q.Name, "format": &q.Format, "field": &q.Field, "encoding": &q.Encoding, "skip_bad_lines": &q.SkipBadLines, "years": &q.Years,
		"order": &q.Order, "tokens": &q.Tokens, "lowercase": &q.Lowercase, "prose": &q.Prose, "once": &q.Once, "force": &q.Force,
	}
}

func (q *Request) encodeOptions() string { return q.givenOptions().Encode() }

func (q *Request) givenOptions() url.Values {
	values := url.Values{}
	for name, field := range q.options() {
		switch field := field.(type) {
		case *string:
			if *field != "" {
				values.Set(name, *field)
			}
		case *int:
			if *field != 0 {
				values.Set(name, strconv.Itoa(*field))
			}
		case *bool:
			if *field {
				values.Set(name, "true")
			}
		case **bool:
			if *field != nil {
				values.Set(name, strconv.FormatBool(**field))
			}
		}
	}
	return values
}

func (q *Request) decodeOptions(encoded string) error {
	if encoded == "" {
		return nil
	}
	values, err := url.ParseQuery(encoded)
	if err != nil {
		return refusal(http.StatusBadRequest, "cannot read the URL's options: %v", err)
	}
	options := q.options()
	for name := range values {
		switch value := values.Get(name); field := options[name].(type) {
		case *string:
			*field = value
		case *int:
			if *field, err = strconv.Atoi(value); err != nil {
				return refusal(http.StatusBadRequest, "%s takes a whole number, not %q", name, value)
			}
		case *bool:
			*field, err = parseBool(name, value)
		case **bool:
			*field = new(bool)
			**field, err = parseBool(name, value)
		default:
			return refusal(http.StatusBadRequest, "a URL has no option %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(options)), ", "))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseBool takes an option without a value, as in ?once, to be true.
func parseBool(name, value string) (bool, error) {
	is, err := strconv.ParseBool(value)
	if err != nil && value != "" {
		return false, refusal(http.StatusBadRequest, "%s takes true or false, not %q", name, value)
	}
	return is || value == "", nil
}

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

// brokenBody explains a failure to read from the client.
func (x *exchange) brokenBody(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refusal(http.StatusRequestTimeout, "the server waited %v for the body, which is the limit", x.server.config.Stall)
	}
	return refusal(http.StatusBadRequest, "cannot read the body: %v", err)
}
