// Gramdb-bench runs gramdb and KenLM in turn on a corpus, checks that they give
// the same answers, and prints medians and ratios as a Markdown table.
//
//	gramdb-bench --kenlm kenlm/build/bin --train train.txt.xz --test test.txt
//
// Times drift, so both sides of every row are measured in the same run. Memory
// and scratch disk are measured only on Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

type options struct {
	kenlm, gramdb, work, json string
	train, test, extra        string
	order, runs, adds         int
	suites                    []string
}

// A suite is a group of measurements. Each has a file of its own.
type suite struct {
	name, about string
	run         func(*bench) error
}

// suites are run in this order, so that later ones reuse what build has timed.
var suites = []suite{
	{"build", "text to a queryable model, and its size", (*bench).build},
	{"agree", "the same totals, perplexities and per-word scores as KenLM", (*bench).agree},
	{"score", "whole commands that score a file or one word", (*bench).score},
	{"api", "the Go API on word numbers, on one thread", (*bench).api},
	{"update", "adding --extra, whole and a sentence at a time", (*bench).update},
	{"arpa", "writing and importing ARPA files, and agreement with KenLM on both", (*bench).arpa},
	{"tables", "a count table out and back in, and scoring of JSONL", (*bench).tables},
	{"serve", "requests to gramdb serve, with and without writes, and its batch scoring", (*bench).serve},
	{"scale", "a generated corpus ten times as large, in bounded memory", (*bench).scale},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var o options
	failure := 2
	about := "Run gramdb and KenLM in turn on a corpus, and compare them.\n\nSuites:"
	for _, s := range suites {
		about += fmt.Sprintf("\n  %-7s %s", s.name, s.about)
	}
	cmd := &cobra.Command{
		Use: "gramdb-bench --kenlm DIR --train FILE --test FILE", Long: about,
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		RunE: func(*cobra.Command, []string) error {
			chosen, err := o.choose()
			if err != nil {
				return err
			}
			failure = 1
			return run(ctx, o, chosen, stdout, stderr)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.kenlm, "kenlm", "", "the `folder` of lmplz, build_binary, query and kenlm_benchmark")
	f.StringVar(&o.gramdb, "gramdb", "gramdb", "the gramdb `program`")
	f.StringVar(&o.train, "train", "", "the `file` to count, a sentence a line; may be compressed")
	f.StringVar(&o.test, "test", "", "the `file` to score")
	f.StringVar(&o.extra, "extra", "", "the `file` that the update suite adds")
	f.StringVar(&o.work, "work", "", "a `folder` to work in, which keeps KenLM's models for later runs (default: a temporary one)")
	f.StringVar(&o.json, "json", "", "also write every measurement to this `file`")
	f.IntVar(&o.order, "order", 5, "the models' order")
	f.IntVar(&o.runs, "runs", 3, "how many runs each median is of")
	f.IntVar(&o.adds, "adds", 2000, "how many one-sentence adds the update suite makes")
	f.StringSliceVar(&o.suites, "suites", []string{"build", "agree", "score", "api"}, "the suites to run, or all")
	cmd.SetArgs(args)
	cmd.SetOut(stdout)
	if err := cmd.Execute(); err != nil {
		fmt.Fprintln(stderr, "gramdb-bench:", err)
		return failure
	}
	return 0
}

// choose checks the options, and returns the suites that they ask for.
func (o *options) choose() (chosen []suite, _ error) {
	if o.kenlm == "" || o.train == "" || o.test == "" {
		return nil, errors.New("give --kenlm, --train and --test; see --help")
	}
	if o.order < 2 || o.runs < 1 || o.adds < 1 {
		return nil, errors.New("--order must be at least 2, as KenLM needs, and --runs and --adds at least 1")
	}
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
		if !slices.Contains(o.suites, s.name) && !slices.Contains(o.suites, "all") {
			continue
		}
		if s.name == "update" && o.extra == "" {
			return nil, errors.New("the update suite needs text to add; give --extra")
		}
		chosen = append(chosen, s)
	}
	for _, name := range o.suites {
		if name != "all" && !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no suite %q; choose from %s, or all", name, strings.Join(names, ", "))
		}
	}
	return chosen, nil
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
