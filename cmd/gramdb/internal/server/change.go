package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/changes"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A textChanger is a *store.DB or a *store.Tx.
type textChanger interface {
	Add(context.Context, store.Update, ...text.Source) (store.Change, error)
	Remove(context.Context, store.Update, ...text.Source) (store.Change, error)
}

func (s *Server) add(x *exchange) error    { return s.changeText(x, textChanger.Add) }
func (s *Server) remove(x *exchange) error { return s.changeText(x, textChanger.Remove) }

func (s *Server) changeText(x *exchange, apply func(textChanger, context.Context, store.Update, ...text.Source) (store.Change, error)) error {
	if !s.config.Write {
		return errReadOnly
	}
	sources, size, err := x.readInput(false)
	if err != nil {
		return err
	}
	if x.Texts != nil {
		if x.Once {
			return refusal(http.StatusBadRequest, "once needs a file, since the history keeps no trace of a string's content")
		}
		// A blank line ends a sentence in prose too.
		sources = []text.Source{x.describe(text.String(strings.Join(x.Texts, "\n\n")))}
	}
	sink, err := x.newSink()
	if err != nil {
		return err
	}
	defer sink.drain()
	if err := changes.CheckDenied(s.db, x.Corpus, isFalse(x.Lowercase), isFalse(x.Prose)); err != nil {
		return err
	}
	u := store.Update{Corpus: x.Corpus, Once: x.Once, Force: x.Force}
	u.Settings = store.Settings{Order: x.Order, Rules: text.Rules{Tokens: text.Tokenizer(x.Tokens), Lowercase: isTrue(x.Lowercase), Prose: isTrue(x.Prose)}}

	var change store.Change
	on := func(target textChanger) (err error) {
		change, err = apply(target, x.ctx, u, sources...)
		return err
	}
	if size <= smallWrite {
		err = submit(x, s.writer.texts, func(tx *store.Tx) error { return on(tx) })
	} else {
		err = submit(x, s.writer.alone, func(struct{}) error { return on(s.db) })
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

func isTrue(b *bool) bool  { return b != nil && *b }
func isFalse(b *bool) bool { return b != nil && !*b }
