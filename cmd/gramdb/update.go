package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/changes"
	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
	"github.com/gramdb/gramdb/store"
)

// An update is the flags and the work that add and remove share.
type update struct {
	*app
	remove      bool
	once, force bool
	corpus      corpusFlags
	input       inputFlags
	output      outputFlag
}

func (u *update) declare(cmd *cobra.Command) {
	cmd.Args, cmd.RunE = expectStoreThenFiles(2, unlimited), u.run
	u.corpus.declare(cmd)
	if u.remove {
		u.input.declare(cmd, append([]string{"conll"}, tableFormats...)...)
		u.input.declareYears(cmd)
	} else {
		u.input.declare(cmd, "conll")
	}
	u.input.declareWeight(cmd)
	u.output.declare(cmd)
	declareToken(cmd)
}

func (u *update) run(cmd *cobra.Command, args []string) error {
	if isURL(args[0]) {
		return u.runRemote(cmd, args)
	}
	u.noteServer(args[0])
	db, err := u.open(args[0], !u.remove)
	if err != nil {
		return err
	}
	isModel, err := changes.IsModel(db, u.corpus.name, u.input.format, cmd.Flags().Changed, "--")
	if err != nil {
		return err
	}
	if err := u.corpus.check(cmd, db); err != nil {
		return err
	}
	sources, err := u.input.sources(args[1:])
	if err != nil {
		return err
	}
	if err := awaitServer(cmd.Context(), db, lockWait); err != nil {
		return err
	}
	target := store.Update{Corpus: u.corpus.name, Settings: u.corpus.Settings, Once: u.once, Force: u.force}
	change, err := changes.Text{Update: target, Remove: u.remove, OfModel: isModel, Sources: sources}.Commit(cmd.Context(), db)
	if err != nil {
		return err
	}
	return u.report(&u.output, change)
}

// report shows committed changes.
func (a *app) report(out *outputFlag, made ...store.Change) error {
	columns, rows := changes.Report(a.status.notice, made...)
	return a.showCommitted(out, columns, rows)
}

func (a *app) showCommitted(out *outputFlag, columns []string, rows [][]any) error {
	a.status.clear()
	if err := writeResult(out.writer(), columns, rows...); err != nil {
		return fmt.Errorf("the store was updated, but %w", err)
	}
	return nil
}

func (u *update) runRemote(cmd *cobra.Command, args []string) error {
	c := &u.corpus
	if err := c.checkOrder(cmd); err != nil {
		return err
	}
	request := server.Request{Corpus: c.name, Order: c.Order, Tokens: string(c.Tokens), Once: u.once, Force: u.force, Output: u.output.chosen()}
	if cmd.Flags().Changed("lowercase") {
		request.Lowercase = &c.Lowercase
	}
	if cmd.Flags().Changed("prose") {
		request.Prose = &c.Prose
	}
	return u.send(cmd, args, &u.input, request)
}
