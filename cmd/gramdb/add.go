package main

import "github.com/spf13/cobra"

func (a *app) addCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add DB FILE...",
		Short: "Count text into a corpus, creating the store and the corpus if needed",
		Long: `Count text into a corpus, creating the store and the corpus if needed.

A line is a sentence, unless the corpus has --prose. FILE may be compressed, a
folder, or - for standard input. All the files are added, or none.

--order, --tokens, --lowercase and --prose are fixed when a corpus is created,
and apply to all later text and to every query.`,
		Example: `  gramdb add news.db train.txt
  gramdb add books.db novels/ --prose --lowercase --order 4
  gramdb add news.db today.jsonl.gz --field body --once`,
	}
	u := &update{app: a}
	u.declare(cmd)
	cmd.Flags().BoolVar(&u.once, "once", false, "skip a file whose content is already in the corpus")
	return cmd
}
