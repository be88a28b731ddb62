package models_test

import (
	"strings"
	"testing"

	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func TestReplacingCannotBreakDependants(t *testing.T) {
	w := newWorld(t, 2).add("a", "a b")
	tx := must(w.db.Begin(ctx))
	defer tx.Rollback()
	train := func(kind string, on text.Source, options ...any) error {
		_, err := models.Train(ctx, w.db, models.Training{Name: "r", Kind: kind, Tx: tx, On: []text.Source{on},
			Options: spec(kind, "", append(options, "epochs", 1)...).Options})
		return err
	}
	words, unread := text.String("a b"), text.File("missing") // a refusal must come before reading
	check(train("rnn", words, "hidden", 8))
	check(models.Save(ctx, tx, "alias", models.Named("r")))
	check(models.Save(ctx, tx, "far", models.Spec{Kind: "adapt", Parts: []models.Spec{models.Named("alias")}}))
	refused := func(err error, user string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), `model "`+user+`" uses it`) {
			t.Errorf("got %v, want a refusal that names %s", err, user)
		}
	}
	refused(train("maxent", words), "far")
	refused(models.Save(ctx, tx, "r", spec("kn", "a")), "far")
	check(models.Save(ctx, tx, "ad", models.Spec{Kind: "adapt", Parts: []models.Spec{models.Named("r")}}))
	check(models.Save(ctx, tx, "both", mix(0.5, spec("kn", "a"), models.Named("r"))))
	refused(train("maxent", unread), "ad")
	refused(train("rnn", unread, "lowercase", true), "both")
	check(tx.Commit(ctx))
	w.refresh().build(models.Named("far"))
	check(w.db.Update(ctx, func(next *store.Tx) error { tx = next; return train("rnn", words, "hidden", 16) }))
}
