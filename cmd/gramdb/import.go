package main

import (
	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// An importing is the flags and the work of import.
type importing struct {
	*app
	format, years string
	once          bool
	corpus        corpusFlags // with NAME
	input         inputFlags
	output        outputFlag
}

func (a *app) importCommand() *cobra.Command {
	im := &importing{app: a}
	cmd := &cobra.Command{
		Use:   "import DB NAME FILE...",
		Short: "Load count tables as a corpus, or an ARPA file as a model",
		Long: `Load count tables as a corpus, or an ARPA file as a model, creating the store if needed.

FILE may be compressed, a folder, or - for standard input. All the files are
imported, or none. Count tables add up, so they can be imported a shard at a time.

Imported words keep their bytes: --tokens and --lowercase govern only later text.`,
		Example: `  gramdb import lm.db news counts.txt.gz --format counts
  gramdb import lm.db web web1t/data/ --format web1t --order 3
  gramdb import lm.db books 2-00017-of-00589.gz --format google-books --years 1950-2000 --once`,
		Args: expectStoreThenFiles(3, unlimited),
		RunE: im.run,
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &im.format, "format", "%s", "arpa", "counts", "web1t", "google-books")
	_ = cmd.MarkFlagRequired("format") // fails only for a flag that is missing
	flags.StringVar(&im.years, "years", "", "count only this `range` of Google Books, such as 1950-2000")
	flags.BoolVar(&im.once, "once", false, "skip a file whose content is already in the corpus")
	flags.IntVar(&im.corpus.Order, "order", 0, "length of the longest n-grams to keep (default all)")
	choiceFlag(cmd, (*string)(&im.corpus.Tokens), "tokens", "%s, for later text (default exact)",
		string(text.Spaces), string(text.Words), string(text.Chars), string(text.Exact))
	flags.BoolVar(&im.corpus.Lowercase, "lowercase", false, "fold later text and queries to lower case")
	im.input.declareDecoding(cmd)
	im.output.declare(cmd)
	return cmd
}

func (im *importing) run(cmd *cobra.Command, args []string) error {
	im.corpus.name = args[1]
	db, err := im.open(args[0], true)
	if err != nil {
		return err
	}
	sources, err := im.input.sources(args[2:])
	if err != nil {
		return err
	}
	switch im.format {
	default:
		return im.counts(cmd, db, sources)
	}
}

func (im *importing) counts(cmd *cobra.Command, db *store.DB, sources []text.Source) error {
	if err := im.corpus.check(cmd, db); err != nil {
		return err
	}
	for i := range sources {
		sources[i].Format = im.format
	}
	change, err := db.Add(cmd.Context(), store.Update{Corpus: im.corpus.name, Settings: im.corpus.Settings, Once: im.once}, sources...)
	if err != nil {
		return err
	}
	return im.report(&im.output, change)
}
