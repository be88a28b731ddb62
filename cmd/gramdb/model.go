package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
	"github.com/gramdb/gramdb/models"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// modelFlags choose the default corpus and model.
type modelFlags struct{ corpus, using string }

func (f *modelFlags) declare(cmd *cobra.Command) {
	declareCorpus(cmd, &f.corpus)
	cmd.Flags().StringVar(&f.using, "using", "", "the `model`, such as 'kn(order=3)' or a saved one's name (default 'kn()')")
}

// session starts a session with those defaults, which lasts until the command ends.
func (f *modelFlags) session(ctx context.Context, a *app, db *store.DB, opts query.Options, params query.Params) (*query.Session, error) {
	if opts.Notice == nil {
		opts.Notice = a.status.notice
	}
	session := query.NewSession(db, opts)
	a.cleanup = append(a.cleanup, func() error { session.Close(); return nil })
	session.UseCorpus(f.corpus)
	if f.using == "" {
		return session, nil
	}
	return session, session.UseModel(ctx, f.using, params)
}

// model returns the chosen model, valid until the command ends.
func (f *modelFlags) model(ctx context.Context, a *app, db *store.DB) (*models.Model, error) {
	session, err := f.session(ctx, a, db, query.Options{ReadOnly: true}, nil)
	if err != nil {
		return nil, err
	}
	return session.Model(ctx, "")
}

// scoringFlags are those that score and filter share.
type scoringFlags struct {
	modelFlags
	input inputFlags
	noEnd bool
}

func (f *scoringFlags) declare(cmd *cobra.Command) {
	f.modelFlags.declare(cmd)
	f.input.declare(cmd)
	cmd.Flags().BoolVar(&f.noEnd, "no-end", false, "do not score each sentence's end, </s>")
}

// job makes sense of the flags and of the arguments DB [FILE...].
func (f *scoringFlags) job(ctx context.Context, a *app, args []string) (job records.Job, _ error) {
	db, err := a.open(args[0], false)
	if err != nil {
		return job, err
	}
	job = records.Job{NoEnd: f.noEnd, Options: db.Options()}
	if job.Sources, err = f.input.sources(args[1:]); err != nil {
		return job, err
	}
	job.Model, err = f.model(ctx, a, db)
	return job, err
}
