package server

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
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
	SLOR      bool `json:"slor,omitempty"`
	NoEnd     bool `json:"no_end,omitempty"`
	Live      bool `json:"live,omitempty"` // score the body as it arrives

	Name         string `json:"name,omitempty"` // of a body that is one file
	Format       string `json:"format,omitempty"`
	Field        string `json:"field,omitempty"`
	Weight       string `json:"weight,omitempty"`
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
		"words": &q.Words, "as_written": &q.AsWritten, "slor": &q.SLOR, "no_end": &q.NoEnd, "live": &q.Live,
		"name": &q.Name, "format": &q.Format, "field": &q.Field, "weight": &q.Weight,
		"encoding": &q.Encoding, "skip_bad_lines": &q.SkipBadLines, "years": &q.Years,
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

// fields names those of a Request that an endpoint uses. JSON strings are decoded
// already, so they have no encoding, and score takes each whole.
type fields struct{ always, withFiles string }

const changeOptions = "corpus output format field weight skip_bad_lines order tokens lowercase prose once"

var (
	queryFields  = fields{always: "query params corpus using output"}
	scoreFields  = fields{"corpus using params output words as_written slor no_end", "name encoding format field skip_bad_lines live"}
	addFields    = fields{changeOptions, "name encoding"}
	removeFields = fields{changeOptions + " force years", "name encoding"}
)

// refuseOthers fails if the request has a field that is in none of the lists, and
// so would not do what the client expects.
func (x *exchange) refuseOthers(when string, lists ...string) error {
	given := slices.Collect(maps.Keys(x.givenOptions()))
	for name, is := range map[string]bool{"query": x.Query != "", "params": len(x.Params) > 0, "text": x.Text != nil, "texts": x.Texts != nil} {
		if is {
			given = append(given, name)
		}
	}
	taken := strings.Fields(strings.Join(lists, " "))
	if given = slices.DeleteFunc(given, func(name string) bool { return slices.Contains(taken, name) }); len(given) == 0 {
		return nil
	}
	return refusal(http.StatusBadRequest, "%s does not take %q%s; it takes %s", x.r.URL.Path, slices.Min(given), when, strings.Join(taken, ", "))
}
