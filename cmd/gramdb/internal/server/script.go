package server

import (
	"strings"
	"sync"

	"github.com/gramdb/gramdb/query"
)

// A script is parsed statements, and what can be told from their first words.
// When in doubt both are false, which costs only time.
type script struct {
	*query.Prepared
	traceless bool // there is no LET or USE, which would outlast the request
	oneChange bool // it is one ADD or REMOVE, which can share a commit
}

func parse(source string) (*script, error) {
	prepared, err := query.Prepare(source)
	if err != nil {
		return nil, err
	}
	// A statement begins the source, or follows a semicolon, a brace or a comment.
	// Those within strings only add to the places that are looked at.
	s, starts := &script{Prepared: prepared, traceless: true}, 0
	for start := range strings.FieldsFuncSeq(source, func(r rune) bool { return strings.ContainsRune(";{}\r\n", r) }) {
		if start = strings.ToUpper(strings.TrimSpace(start)); start == "" {
			continue
		}
		starts++
		plain := start[0] >= 'A' && start[0] <= 'Z' && !strings.HasPrefix(start, "LET") && !strings.HasPrefix(start, "USE") && !strings.HasPrefix(start, "FOR")
		s.traceless = s.traceless && (plain || strings.HasPrefix(start, "--"))
		s.oneChange = starts == 1 && (strings.HasPrefix(start, "ADD") || strings.HasPrefix(start, "REMOVE"))
	}
	return s, nil
}

// scripts remembers short ones, since parsing costs more than a look-up.
type scripts struct {
	mu     sync.Mutex
	parsed map[string]*script
}

const smallScript, keptScripts = 512, 128

func (c *scripts) prepare(source string) (*script, error) {
	if len(source) > smallScript {
		return parse(source)
	}
	c.mu.Lock()
	s := c.parsed[source]
	c.mu.Unlock()
	if s != nil {
		return s, nil
	}
	s, err := parse(source)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parsed == nil || len(c.parsed) == keptScripts {
		c.parsed = map[string]*script{}
	}
	c.parsed[source] = s
	return s, nil
}
