package store

import (
	"fmt"
	"time"
)

// An Event is one entry in a store's history.
type Event struct {
	// Batch numbers the changes from 1. The files of one change share a number.
	Batch  int64     `json:"batch"`
	Time   time.Time `json:"time"`
	Action string    `json:"action"` // add, remove, merge, import, save, create or drop
	Corpus string    `json:"corpus"` // or model
	// Source is a file's name, a merged corpus, a saved model's kind, or "text"
	// for a string, of which nothing but the size is kept.
	Source    string `json:"source,omitempty"`
	Bytes     int64  `json:"bytes,omitempty"`
	Sentences int64  `json:"sentences,omitempty"`
	Tokens    int64  `json:"tokens,omitempty"`
	Hash      string `json:"hash,omitempty"` // SHA-256 of a file's decompressed content, in hex
}

// History visits the events, oldest first, until visit returns an error.
func (s *Snapshot) History(visit func(Event) error) error {
	defer s.Hold().Release()
	return each(&s.catalog, historyPrefix, func(_ string, e Event) error { return visit(e) })
}

// log appends the events of one change to the history.
func (c *catalog) log(corpus string, events ...Event) error {
	var batch int64
	if _, err := c.get(historyLength, &batch); err != nil {
		return err
	}
	batch++
	now := time.Now().UTC().Truncate(time.Second)
	for i, e := range events {
		e.Batch, e.Time, e.Corpus = batch, now, corpus
		if err := c.set(eventKey(batch, i), e); err != nil {
			return err
		}
	}
	return c.set(historyLength, batch)
}

// unlog takes the last change, which had one event, out of the history.
func (c *catalog) unlog() error {
	var batch int64
	if _, err := c.get(historyLength, &batch); err != nil {
		return err
	}
	c.delete(eventKey(batch, 0))
	return c.set(historyLength, batch-1)
}

func eventKey(batch int64, i int) string { return fmt.Sprintf("%s%012x%08x", historyPrefix, batch, i) }

func fileKey(corpus, hash string) string { return filePrefix + corpus + "\x00" + hash }
