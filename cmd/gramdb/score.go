package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
)

func (a *app) scoreCommand() *cobra.Command {
	var (
		flags                scoringFlags
		out                  outputFlag
		words, written, slor bool
	)
	cmd := &cobra.Command{
		Use:   "score DB [FILE...]",
		Short: "Score each line or record, or each word",
		Long: `Score each line or record of the files, or of standard input.

Rows come in input order, and keep the record's other fields. Lines sent through
a pipe one at a time are answered one at a time.`,
		Example: `  gramdb score news.db test.txt
  gramdb score news.db shard.jsonl.zst --output json --using 'kn(order=3)'
  echo 'the cat sat' | gramdb score news.db --words
  gramdb score news.db stimuli.csv --field sentence --as-written --output csv`,
		Args: expectStoreThenFiles(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			if isURL(args[0]) {
				request := server.Request{Corpus: flags.corpus, Using: flags.using, Words: words, AsWritten: written, SLOR: slor, NoEnd: flags.noEnd, Output: out.chosen()}
				// A server has few places for live requests, and a file needs none.
				request.Live = isStdin(args[1:]) && !isRegular(os.Stdin)
				return a.send(cmd, args, &flags.input, request)
			}
			a.noteServer(args[0])
			job, err := flags.job(cmd.Context(), a, args)
			if err != nil {
				return err
			}
			job.SLOR = slor
			defer a.status.busyStreaming("scoring", args[1:])()
			if written {
				return records.ScoreWritten(cmd.Context(), job, out.writer())
			}
			return records.Score(cmd.Context(), job, words, out.writer())
		},
	}
	flags.declare(cmd)
	out.declare(cmd)
	declareToken(cmd)
	cmd.Flags().BoolVar(&words, "words", false, "give a row for each token")
	cmd.Flags().BoolVar(&written, "as-written", false, "give a row for each word between spaces, as written, with the sum of its tokens")
	cmd.Flags().BoolVar(&slor, "slor", false, "add each record's SLOR, which allows for length and for rare words")
	cmd.MarkFlagsMutuallyExclusive("slor", "words")
	cmd.MarkFlagsMutuallyExclusive("slor", "as-written")
	return cmd
}
