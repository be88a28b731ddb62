package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"
)

// A suite is a group of measurements. Each has a file of its own.
type suite struct {
	name, about string
	kenlm       bool // it needs KenLM
	run         func(*bench) error
}

// suites are run in this order, so that later ones reuse what build has timed.
var suites = []suite{
	{"build", "text to a queryable model, and its size", true, (*bench).build},
	{"agree", "the same totals, perplexities and per-word scores as KenLM", true, (*bench).agree},
	{"api", "the Go API on word numbers, on one thread", true, (*bench).api},
	{"score", "whole commands that score a file or one word, warm and cold", true, (*bench).score},
	{"update", "adding --extra, whole and a sentence at a time", true, (*bench).update},
	{"arpa", "writing and importing ARPA files, and agreement with KenLM on both", true, (*bench).arpa},
	{"tables", "a count table out and back in, and scoring of JSONL", false, (*bench).tables},
	{"serve", "requests to gramdb serve, with and without writes, and its batch scoring", false, (*bench).serve},
	{"every", "each statement and command, by interface, store and cache, and the worst gaps", false, (*bench).every},
	{"scale", "a generated corpus ten times as large, in bounded memory", false, (*bench).scale},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var o options
	started := false // the command line was accepted
	about := "Measure gramdb on a corpus, beside KenLM where that does the same job.\n\nSuites (* needs --kenlm):"
	for _, s := range suites {
		if s.kenlm {
			s.name += "*"
		}
		about += fmt.Sprintf("\n  %-8s %s", s.name, s.about)
	}
	cmd := &cobra.Command{
		Use: "gramdb-bench --train FILE --test FILE", Long: about,
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		RunE: func(*cobra.Command, []string) error {
			chosen, err := o.choose()
			if err != nil {
				return err
			}
			started = true
			return run(ctx, o, chosen, stdout, stderr)
		},
	}
	o.declare(cmd.Flags())
	cmd.AddCommand(chartCommand(&started))
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.SetArgs(args)
	cmd.SetOut(stdout)
	if err := cmd.Execute(); err != nil {
		fmt.Fprintln(stderr, "gramdb-bench:", err)
		if !started {
			return 2
		}
		return 1
	}
	return 0
}

// run prints what it has measured even if a suite fails, since that took long.
func run(ctx context.Context, o options, chosen []suite, stdout, stderr io.Writer) (err error) {
	b, err := newBench(ctx, o, stderr)
	if err != nil {
		return err
	}
	defer b.close()
	for _, s := range chosen {
		b.suite = s.name
		if err = s.run(b); err != nil {
			err = fmt.Errorf("%s: %w", s.name, err)
			break
		}
	}
	_, printErr := io.WriteString(stdout, b.report.markdown())
	if o.json != "" {
		err = errors.Join(err, b.report.save(o.json))
	}
	return errors.Join(err, printErr)
}
