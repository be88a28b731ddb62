package server

import (
	"errors"
	"net/http"
	"strings"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/changes"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func (s *Server) add(x *exchange) error    { return s.changeText(x, addFields, false) }
func (s *Server) remove(x *exchange) error { return s.changeText(x, removeFields, true) }

func (s *Server) changeText(x *exchange, takes fields, remove bool) error {
	if !s.config.Write {
		return errReadOnly
	}
	sources, size, err := x.readInput(takes)
	if err != nil {
		return err
	}
	if x.Texts != nil {
		if x.Once {
			return refusal(http.StatusBadRequest, "once needs a file, since the history keeps no trace of a string's content")
		}
		sources = []text.Source{x.describe(text.String(strings.Join(x.Texts, betweenTexts)))}
	}
	sink, err := x.newSink()
	if err != nil {
		return err
	}
	defer sink.drain()
	isModel, err := changes.IsModel(s.db, x.Corpus, x.Format, x.givenOptions().Has, "")
	if err != nil {
		return err
	}
	if err := changes.CheckDenied(s.db, x.Corpus, isFalse(x.Lowercase), isFalse(x.Prose)); err != nil {
		return err
	}
	u := store.Update{Corpus: x.Corpus, Once: x.Once, Force: x.Force}
	u.Settings = store.Settings{Order: x.Order, Rules: text.Rules{Tokens: text.Tokenizer(x.Tokens), Lowercase: isTrue(x.Lowercase), Prose: isTrue(x.Prose)}}
	t := changes.Text{Update: u, Remove: remove, OfModel: isModel, Sources: sources}

	var change store.Change
	keep := func(made store.Change, err error) error {
		change = made
		return x.inText(err)
	}
	if size <= smallWrite {
		err = submit(x, s.writer.texts, func(tx *store.Tx) error { return keep(t.In(x.ctx, tx)) })
	} else {
		err = submit(x, s.writer.alone, func(struct{}) error { return keep(t.Commit(x.ctx, s.db)) })
	}
	if err != nil {
		return err
	}
	columns, rows := changes.Report(sink.notice, change)
	if err := sink.Columns(columns); err != nil {
		return err
	}
	return sink.Row(rows[0])
}

// A blank line ends a sentence in prose too.
const betweenTexts = "\n\n"

// inText moves an error from a line of the joined texts to the line of one.
func (x *exchange) inText(err error) error {
	bad, ok := errors.AsType[*text.LineError](err)
	if !ok {
		return err
	}
	line := bad.Line
	for i, t := range x.Texts {
		t += betweenTexts
		lines := strings.Count(t, "\n") + strings.Count(t, "\r") - strings.Count(t, "\r\n")
		if line <= lines {
			return &text.LineError{Name: x.textName(i), Line: line, Err: bad.Err}
		}
		line -= lines
	}
	return err
}

func isTrue(b *bool) bool  { return b != nil && *b }
func isFalse(b *bool) bool { return b != nil && !*b }
