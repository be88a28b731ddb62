package server

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// fields names those of a Request that an endpoint uses. JSON strings are decoded
// already, so they have no encoding, and score takes each whole.
type fields struct{ always, withFiles string }

const changeOptions = "corpus output format field skip_bad_lines order tokens lowercase prose once"

var (
	queryFields  = fields{always: "query params corpus using output"}
	scoreFields  = fields{"corpus using params output words as_written no_end", "name encoding format field skip_bad_lines live"}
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
