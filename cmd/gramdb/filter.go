package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
)

// defaultMaxOOV goes with --max-perplexity, because a model with a trained <unk>
// finds gibberish very likely.
const defaultMaxOOV = 0.5

func (a *app) filterCommand() *cobra.Command {
	var (
		flags  scoringFlags
		limits records.Limits
		survey bool
		out    outputFlag
	)
	cmd := &cobra.Command{
		Use:   "filter DB [FILE...]",
		Short: "Pass on the lines or records whose scores are within limits",
		Long: `Pass on, unchanged, the lines or records whose scores are within limits.

Records without words are dropped. How many were kept and dropped, and why, goes
to standard error. To choose --max-perplexity, run --survey first.`,
		Example: `  gramdb filter wiki.db crawl.jsonl.gz --survey
  gramdb filter wiki.db crawl.jsonl.gz --max-perplexity 1000 > clean.jsonl`,
		Args: expectStoreThenFiles(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !survey && out.format != "" {
				return usagef("--output is only for --survey; records are passed on in the format that they have")
			}
			if err := completeLimits(&limits, survey, cmd.Flags().Changed); err != nil {
				return err
			}
			job, err := flags.job(cmd.Context(), a, args)
			if err != nil {
				return err
			}
			if survey {
				return a.survey(cmd.Context(), job, limits, &out)
			}
			defer a.status.busyStreaming("scoring", args[1:])()
			tally, err := records.Filter(cmd.Context(), job, limits, stdout{})
			if err == nil {
				a.status.notice(describeTally(tally, limits))
			}
			return err
		},
	}
	flags.declare(cmd)
	cmd.Flags().Float64Var(&limits.MaxPerplexity, "max-perplexity", 0, "drop records whose perplexity is above this `number`")
	cmd.Flags().Float64Var(&limits.MinPerplexity, "min-perplexity", 0, "drop records whose perplexity is below this `number`")
	cmd.Flags().Float64Var(&limits.MaxOOV, "max-oov", 0,
		fmt.Sprintf("drop records with a larger `share` of unknown words, from 0 to 1 (default %v with --max-perplexity)", defaultMaxOOV))
	cmd.Flags().BoolVar(&survey, "survey", false, "pass on nothing, but show how many records each --max-perplexity would keep")
	cmd.MarkFlagsMutuallyExclusive("survey", "max-perplexity")
	out.declare(cmd)
	return cmd
}

func (a *app) survey(ctx context.Context, job records.Job, limits records.Limits, out *outputFlag) error {
	stop := a.status.busy("scoring")
	thresholds, tally, err := records.Survey(ctx, job, limits)
	if stop(); err != nil {
		return err
	}
	rows := make([][]any, len(thresholds))
	for i, t := range thresholds {
		rows[i] = []any{t.MaxPerplexity, t.Kept, float64(t.Kept) / float64(tally.Kept+tally.Dropped())}
	}
	err = writeResult(out.writer(), []string{"max_perplexity", "kept", "share"}, rows...)
	if err == nil && tally.Dropped() > 0 {
		a.status.notice("dropped under any --max-perplexity: " + describeDrops(tally, limits))
	}
	return err
}

func completeLimits(limits *records.Limits, survey bool, given func(flag string) bool) error {
	if !survey && !given("max-perplexity") && !given("min-perplexity") && !given("max-oov") {
		return usagef("give a limit: --max-perplexity, --min-perplexity or --max-oov; --survey helps to choose one")
	}
	if !given("max-oov") {
		if limits.MaxOOV = 1; survey || given("max-perplexity") {
			limits.MaxOOV = defaultMaxOOV
		}
	}
	if !given("max-perplexity") {
		limits.MaxPerplexity = math.Inf(1)
	}
	switch { // negated, so that NaN fails
	case !(limits.MaxOOV >= 0 && limits.MaxOOV <= 1):
		return usagef("--max-oov is a share from 0 to 1, not %v", limits.MaxOOV)
	case !(limits.MinPerplexity >= 0 && limits.MaxPerplexity > 0):
		return usagef("a limit on perplexity must be a positive number")
	case limits.MinPerplexity > limits.MaxPerplexity:
		return usagef("--min-perplexity is above --max-perplexity, so nothing would be kept")
	}
	return nil
}

func describeTally(t records.Tally, limits records.Limits) string {
	message := fmt.Sprintf("kept %d, dropped %d", t.Kept, t.Dropped())
	if t.Dropped() > 0 {
		message += ": " + describeDrops(t, limits)
	}
	return message
}

func describeDrops(t records.Tally, limits records.Limits) string {
	var reasons []string
	add := func(n int64, format string, args ...any) {
		if n > 0 {
			reasons = append(reasons, fmt.Sprint(n, " ", fmt.Sprintf(format, args...)))
		}
	}
	add(t.Blank, "without words")
	add(t.Unknown, "over --max-oov %v", limits.MaxOOV)
	add(t.Above, "over --max-perplexity %v", limits.MaxPerplexity)
	add(t.Below, "under --min-perplexity %v", limits.MinPerplexity)
	return strings.Join(reasons, ", ")
}
