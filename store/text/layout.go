package text

import "fmt"

// A layout is all that is needed to make sense of a source's chunks.
type layout struct {
	source  Source
	rules   Rules
	records bool
}

func newLayout(source Source, rules Rules, records bool) (*layout, error) {
	if source.Format != "" && source.Format != "text" {
		return nil, fmt.Errorf("unknown format %q: use text", source.Format)
	}
	return &layout{source: source, rules: rules, records: records}, nil
}

// check returns what is wrong with text, if anything.
func (l *layout) check(text []byte) error {
	return l.rules.split(string(text), l.source.LiteralMarkers, func(string) {})
}

func (l *layout) errorAt(line int, err error) error {
	return &LineError{Name: l.source.Name, Line: line, Err: err}
}
