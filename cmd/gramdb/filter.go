package main

import (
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
	)
	cmd := &cobra.Command{
		Use:   "filter DB [FILE...]",
		Short: "Pass on the lines or records whose scores are within limits",
		Long: `Pass on, unchanged, the lines or records whose scores are within limits.

Records without words are dropped. How many were kept and dropped, and why, goes
to standard error.`,
		Example: "  gramdb filter wiki.db crawl.jsonl.gz --max-perplexity 1000 > clean.jsonl",
		Args:    expectStoreThenFiles(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := completeLimits(&limits, cmd.Flags().Changed); err != nil {
				return err
			}
			job, err := flags.job(cmd.Context(), a, args)
			if err != nil {
				return err
			}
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
	return cmd
}

func completeLimits(limits *records.Limits, given func(flag string) bool) error {
	if !given("max-perplexity") && !given("min-perplexity") && !given("max-oov") {
		return usagef("give a limit: --max-perplexity, --min-perplexity or --max-oov")
	}
	if !given("max-oov") {
		if limits.MaxOOV = 1; given("max-perplexity") {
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
	var reasons []string
	var dropped int64
	add := func(n int64, format string, args ...any) {
		if dropped += n; n > 0 {
			reasons = append(reasons, fmt.Sprint(n, " ", fmt.Sprintf(format, args...)))
		}
	}
	add(t.Blank, "without words")
	add(t.Unknown, "over --max-oov %v", limits.MaxOOV)
	add(t.Above, "over --max-perplexity %v", limits.MaxPerplexity)
	add(t.Below, "under --min-perplexity %v", limits.MinPerplexity)
	message := fmt.Sprintf("kept %d, dropped %d", t.Kept, dropped)
	if dropped > 0 {
		message += ": " + strings.Join(reasons, ", ")
	}
	return message
}
