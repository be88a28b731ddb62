package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gramdb/gramdb/trie/paged"
)

// The root of a store is the index of its catalog, a map to JSON values. Its
// keys are a prefix and a name.
const (
	corpusPrefix   = "corpus/"
	artefactPrefix = "artefact/"
	filePrefix     = "file/"    // corpus, NUL, content hash: how often it is in
	historyPrefix  = "history/" // batch and part, in 12 and 8 hex digits
	historyLength  = "batches"
)

type catalog struct {
	paged.Map
	// edits are a statement's changes so far, nil for a deletion. Only get
	// sees them.
	edits map[string][]byte
}

func (c *catalog) get(key string, value any) (found bool, err error) {
	data, edited := c.edits[key]
	if !edited {
		data, err = c.Get(key)
	}
	if data == nil {
		return false, err
	}
	return true, decode(key, data, value)
}

func decode(key string, data []byte, value any) error {
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%w: catalog entry %q: %v", ErrCorrupt, key, err)
	}
	return nil
}

// each visits the entries under a prefix, in byte order of their names.
func each[T any](c *catalog, prefix string, visit func(name string, value T) error) (err error) {
	scanErr := c.Scan(prefix, func(key, data []byte) bool {
		var value T
		if err = decode(string(key), data, &value); err == nil {
			err = visit(string(key[len(prefix):]), value)
		}
		return err == nil
	})
	if scanErr != nil {
		return scanErr
	}
	return err
}

func (c *catalog) names(prefix string) (names []string, err error) {
	err = c.Scan(prefix, func(key, _ []byte) bool {
		names = append(names, string(key[len(prefix):]))
		return true
	})
	return names, err
}

// find gets a corpus or an artefact, or says which there are.
func (c *catalog) find(what, prefix, name string, value any) error {
	found, err := c.get(prefix+name, value)
	if found || err != nil {
		return err
	}
	known, err := c.names(prefix)
	if err != nil {
		return err
	}
	return &NotFoundError{what, name, known}
}

func (c *catalog) set(key string, value any) (err error) {
	c.edits[key], err = json.Marshal(value)
	return err
}

func (c *catalog) delete(key string) { c.edits[key] = nil }

// write applies the edits, and returns the new root.
func (c *catalog) write(pages paged.Writer, pageSize int) (paged.Index, error) {
	keys := slices.Sorted(maps.Keys(c.edits))
	return c.Update(pages, pageSize, len(keys), func(i int) (string, []byte) { return keys[i], c.edits[keys[i]] })
}

// claim checks a name for a corpus or an artefact. They share one set of names,
// so it must not be in use under the other prefix.
func (c *catalog) claim(name, otherPrefix, other string) error {
	if name == "" || len(name) > 255 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%q cannot be a name: give 1 to 255 bytes of text without control characters", name)
	}
	taken, err := c.Get(otherPrefix + name)
	if taken != nil {
		return fmt.Errorf("%q is already the name of a %s; choose another", name, other)
	}
	return err
}
