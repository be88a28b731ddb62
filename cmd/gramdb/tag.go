package main

import (
	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/records"
	"github.com/gramdb/gramdb/models"
)

// A tagging is the flags and the work of tag.
type tagging struct {
	*app
	modelFlags
	models.TagOptions
	input  inputFlags
	output outputFlag
}

func (a *app) tagCommand() *cobra.Command {
	t := &tagging{app: a}
	cmd := &cobra.Command{
		Use:   "tag DB [FILE...]",
		Short: "Tag each token with a trained hmm or memm",
		Long: `Tag each token of the files, or of standard input. Rows keep the record's other
fields.

A line is a sentence, unless the file's suffix or --format is conll (a token on
each line, in the model's columns) or conllu. In a line of text, a model with
feature columns takes each token as word/feature.`,
		Example: `  echo 'time flies' | gramdb tag tags.db --using pos --prob
  gramdb tag tags.db test.txt --using chunks --format conll`,
		Args: expectStoreThenFiles(1, unlimited),
		RunE: t.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&t.using, "using", "", "`name` of the tagger (default the store's only model, if it has no corpus)")
	flags.BoolVar(&t.Greedy, "greedy", false, "settle each tag in turn, instead of finding the likeliest sequence")
	flags.BoolVar(&t.Probs, "prob", false, "add each tag's probability given the whole sentence")
	t.input.declare(cmd, "conll")
	t.output.declare(cmd)
	return cmd
}

func (t *tagging) run(cmd *cobra.Command, args []string) error {
	db, err := t.open(args[0], false)
	if err != nil {
		return err
	}
	sources, err := t.input.sources(args[1:])
	if err != nil {
		return err
	}
	m, err := t.model(cmd.Context(), t.app, db)
	if err != nil {
		return err
	}
	defer t.status.busyStreaming("tagging", args[1:])()
	return records.Tag(cmd.Context(), records.Job{Model: m, Sources: sources, Options: db.Options()}, t.TagOptions, t.output.writer())
}
