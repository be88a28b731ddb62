package main

import (
	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
)

func (a *app) scoreCommand() *cobra.Command {
	var (
		flags scoringFlags
		out   outputFlag
		words bool
	)
	cmd := &cobra.Command{
		Use:   "score DB [FILE...]",
		Short: "Score each line or record, or each word",
		Long: `Score each line or record of the files, or of standard input.

Rows come in input order, and keep the record's other fields. Lines sent through
a pipe one at a time are answered one at a time.`,
		Example: `  gramdb score news.db test.txt
  gramdb score news.db shard.jsonl.zst --output json --using 'kn(order=3)'
  echo 'the cat sat' | gramdb score news.db --words`,
		Args: expectStoreThenFiles(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			if isURL(args[0]) {
				return a.scoreRemote(cmd, args, &flags, &out, words)
			}
			a.noteServer(args[0])
			job, err := flags.job(cmd.Context(), a, args)
			if err != nil {
				return err
			}
			w, err := out.writer()
			if err != nil {
				return err
			}
			return records.Score(cmd.Context(), job, words, w)
		},
	}
	flags.declare(cmd)
	out.declare(cmd)
	declareToken(cmd)
	cmd.Flags().BoolVar(&words, "words", false, "give a row for each token")
	return cmd
}
