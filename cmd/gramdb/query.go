package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/shell"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// A querying is one run of the query command.
type querying struct {
	*app
	defaults modelFlags
	output   outputFlag
	script   string
	settings []string

	params query.Params
	sink   *sink
}

func (a *app) queryCommand() *cobra.Command {
	q := &querying{app: a}
	cmd := &cobra.Command{
		Use:   "query DB ['STATEMENTS' | -f SCRIPT]",
		Short: "Run statements, a script or a shell",
		Long: `Run statements from the argument, from a script, or else from standard input.
On a terminal that is a shell, where HELP lists the statements.

An argument or a script is checked for syntax before any of it runs. Standard
input is answered a statement at a time.`,
		Example: `  gramdb query news.db 'COUNT "of the"; NEXT "of the"'
  gramdb query news.db -f report.gq --set phrase='strong tea' --output csv
  gramdb query news.db`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 {
				return usagef(`the statements must be one argument; put single quotes around them, as in 'COUNT "of the"'`)
			}
			return expect(1, 2)(cmd, args)
		},
		RunE: q.run,
	}
	cmd.Flags().StringVarP(&q.script, "file", "f", "", "run the statements in this `script`")
	cmd.Flags().StringArrayVar(&q.settings, "set", nil, "bind $name, as `name=value`; may be repeated")
	q.defaults.declare(cmd)
	q.output.declare(cmd)
	declareToken(cmd)
	return cmd
}

func (q *querying) run(cmd *cobra.Command, args []string) (err error) {
	scripted := cmd.Flags().Changed("file")
	switch {
	case len(args) == 2 && scripted:
		return usagef("give statements or -f, not both")
	case len(args) == 2 && isFile(args[1]) && strings.Contains(args[1], "."):
		return usagef("%s is a file; to run it, try\n  gramdb query %s -f %s", args[1], shellQuote(args[0]), shellQuote(args[1]))
	}
	if q.params, err = parseSettings(q.settings); err != nil {
		return err
	}
	if isURL(args[0]) {
		return q.runRemote(cmd, args, scripted)
	}
	q.noteServer(args[0])
	q.sink = newSink(q.output.writer(), q.status)
	switch ctx := cmd.Context(); {
	case scripted:
		err = q.runScript(ctx, args[0])
	case len(args) == 2 && args[1] != "-":
		err = q.runArgument(ctx, args[0], args[1])
	case isTerminal(os.Stdin) && isTerminal(os.Stdout):
		err = q.runShell(ctx, args[0])
	default:
		err = q.runStream(ctx, args[0])
	}
	// Where a store might have been created, its absence shows as that of any corpus.
	if e, ok := errors.AsType[*store.NotFoundError](err); ok && e.What == "corpus" && len(e.Known) == 0 {
		if _, missing := q.open(args[0], false); missing != nil {
			err = missing
		}
	}
	// The results before an error still count.
	if flushErr := q.sink.Flush(); err == nil {
		err = flushErr
	}
	return err
}

func parseSettings(settings []string) (query.Params, error) {
	params := query.Params{}
	for _, setting := range settings {
		name, value, found := strings.Cut(setting, "=")
		if name = strings.TrimPrefix(strings.TrimSpace(name), "$"); !found || name == "" {
			return nil, usagef("--set takes name=value, not %q", setting)
		}
		params[norm.NFC.String(name)] = value
	}
	return params, nil
}

func (q *querying) session(ctx context.Context, db *store.DB, interactive bool) (*query.Session, error) {
	return q.defaults.session(ctx, q.app, db, query.Options{Interactive: interactive, Notice: q.sink.notice}, q.params)
}

// runChecked runs statements of which it is known whether any writes.
func (q *querying) runChecked(ctx context.Context, path string, writes bool, run func(*query.Session) error) error {
	db, err := q.open(path, writes)
	if err == nil && writes {
		err = awaitServer(ctx, db, lockWait)
	}
	if err != nil {
		return err
	}
	session, err := q.session(ctx, db, false)
	if err != nil {
		return err
	}
	if err = run(session); writes && isClosedPipe(err) {
		return errors.New("the output was closed before the script had ended, so some of its changes may not have been made")
	}
	return err
}

func (q *querying) runArgument(ctx context.Context, path, source string) error {
	statements, err := query.Prepare(source)
	if err != nil {
		return err
	}
	return q.runChecked(ctx, path, statements.Writes(), func(session *query.Session) error {
		return statements.Run(ctx, session, q.params, q.sink)
	})
}

// runScript reads the script twice, to check it and to run it, so as never to hold it whole.
func (q *querying) runScript(ctx context.Context, path string) error {
	name, file := "standard input", os.Stdin
	if q.script != "-" {
		var err error
		if file, err = openFile(q.script); err != nil {
			return err
		}
		defer file.Close()
		name = q.script
	}
	first := cancellable(ctx, file)
	if !isRegular(file) || file == os.Stdin {
		// A pipe can be read only once.
		var err error
		if file, err = os.CreateTemp("", "gramdb-script-"); err != nil {
			return err
		}
		if os.Remove(file.Name()) != nil { // Windows cannot remove an open file
			defer os.Remove(file.Name())
		}
		defer file.Close()
		first = io.TeeReader(first, file)
	}
	writes, err := query.Check(name, first)
	if err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return q.runChecked(ctx, path, writes, func(session *query.Session) error {
		return session.Run(ctx, name, file, q.params, q.sink)
	})
}

// runStream answers standard input as it comes. Whether that will write is not
// known, so a missing store is an error only once something is asked of it.
func (q *querying) runStream(ctx context.Context, path string) error {
	db, missing := q.open(path, false)
	if errors.Is(missing, store.ErrNoStore) {
		var err error
		if db, err = q.open(path, true); err != nil {
			return err
		}
	} else if missing != nil {
		return missing
	}
	session, err := q.session(ctx, db, false)
	if err != nil {
		return err
	}
	q.sink.check = func() error {
		if missing != nil && !session.InTransaction() {
			_, missing = q.open(path, false)
			return missing
		}
		return nil
	}
	input := &dialogue{in: cancellable(ctx, os.Stdin), flush: q.sink.Flush, rest: session.Release}
	if err := session.Run(ctx, "standard input", input, q.params, q.sink); err != nil {
		return err
	}
	return q.sink.check()
}

func (q *querying) runShell(ctx context.Context, path string) error {
	db, err := q.open(path, false)
	if err != nil {
		return err
	}
	session, err := q.session(ctx, db, true)
	if err != nil {
		return err
	}
	return shell.Run(ctx, shell.Config{Session: session, Params: q.params, Sink: q.sink, Notice: q.status.notice})
}
