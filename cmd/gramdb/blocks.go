package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
)

func (a *app) blocksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blocks COMMAND",
		Short: "Count on many machines: the stages that the Spark driver runs",
		Long: `Count on many machines. These are the stages that the Spark driver runs, and
any other scheduler can. They pass on blocks: sorted and summed n-grams, with
their spellings and a checksum. A block that is missing, repeated, cut or damaged
is an error at the next stage.`,
		Example: `  gramdb blocks map a.txt --job monday --part 0 --parts 2 > a.blocks
  gramdb blocks map b.txt --job monday --part 1 --parts 2 > b.blocks
  gramdb blocks reduce a.blocks b.blocks | gramdb blocks load news.db`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("name a stage: plan, map, reduce or load") },
	}
	cmd.AddCommand(a.planCommand(), a.mapCommand(), a.reduceCommand(), a.loadCommand())
	return cmd
}

func (a *app) planCommand() *cobra.Command {
	var (
		corpus corpusFlags
		out    outputFlag
	)
	cmd := &cobra.Command{
		Use:   "plan DB",
		Short: "Show the corpus and settings that add would use, and change nothing",
		Args:  expect(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := a.open(args[0], true)
			if err != nil {
				return err
			}
			if err := corpus.check(cmd, db); err != nil {
				return err
			}
			name, s, err := db.Target(corpus.name, corpus.Settings)
			if err != nil {
				return err
			}
			return writeResult(out.writer(), []string{"corpus", "order", "tokens", "lowercase", "prose"}, []any{name, s.Order, string(s.Tokens), s.Lowercase, s.Prose})
		},
	}
	corpus.declare(cmd)
	out.declare(cmd)
	return cmd
}

func (a *app) mapCommand() *cobra.Command {
	var (
		corpus corpusFlags
		input  inputFlags
		part   store.BlockPart
	)
	cmd := &cobra.Command{
		Use:   "map [FILE...]",
		Short: "Count one part of the text into blocks, for every partition",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := corpus.checkOrder(cmd); err != nil {
				return err
			}
			if err := notToTerminal(); err != nil {
				return err
			}
			sources, err := input.sources(args)
			if err != nil {
				return err
			}
			part.Settings = corpus.Settings
			return store.MapBlocks(cmd.Context(), a.options(), part, stdout{}, sources...)
		},
	}
	corpus.declareSettings(cmd)
	input.declare(cmd)
	input.declareWeight(cmd)
	cmd.Flags().StringVar(&part.Job, "job", "blocks", "`name` that all parts share, for the history")
	cmd.Flags().IntVar(&part.Part, "part", 0, "which part this is, from 0")
	cmd.Flags().IntVar(&part.Parts, "parts", 1, "how many parts the text has")
	cmd.Flags().IntVar(&part.Partitions, "partitions", 1, "how many reducers there are")
	return cmd
}

func (a *app) reduceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reduce [FILE...]",
		Short: "Sum the blocks that all parts have for one partition",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notToTerminal(); err != nil {
				return err
			}
			return store.ReduceBlocks(cmd.Context(), a.options(), stdout{}, cancellable(cmd.Context(), &concatenation{paths: args}))
		},
	}
}

func (a *app) loadCommand() *cobra.Command {
	var (
		corpus string
		out    outputFlag
	)
	cmd := &cobra.Command{
		Use:   "load DB [FILE...]",
		Short: "Add the reduced blocks of all partitions to a corpus, or change nothing",
		Args:  expect(1, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := a.open(args[0], true)
			if err != nil {
				return err
			}
			change, err := db.LoadBlocks(cmd.Context(), corpus, cancellable(cmd.Context(), &concatenation{paths: args[1:]}))
			if err != nil {
				return err
			}
			return a.report(&out, change)
		},
	}
	declareCorpus(cmd, &corpus)
	out.declare(cmd)
	return cmd
}

func notToTerminal() error {
	if isTerminal(os.Stdout) {
		return usagef("blocks are not text; send them to a file or a pipe")
	}
	return nil
}
