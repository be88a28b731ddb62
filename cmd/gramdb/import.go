package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// An importing is the flags and the work of import.
type importing struct {
	*app
	format string
	once   bool
	force  bool
	corpus corpusFlags // with NAME
	input  inputFlags
	output outputFlag
}

func (a *app) importCommand() *cobra.Command {
	im := &importing{app: a}
	cmd := &cobra.Command{
		Use:   "import DB NAME FILE...",
		Short: "Load count tables as a corpus, or an ARPA file as a model",
		Long: `Load count tables as a corpus, or an ARPA file as a model, creating the store if needed.

FILE may be compressed, a folder, or - for standard input. All the files are
imported, or none. Count tables add up, so they can be imported a shard at a time.

Imported words keep their bytes: --tokens, --lowercase and --prose govern only later text.`,
		Example: `  gramdb import lm.db speech speech.arpa.gz --format arpa
  gramdb import lm.db news counts.txt.gz --format counts
  gramdb import lm.db web web1t/data/ --format web1t --order 3
  gramdb import lm.db books 2-00017-of-00589.gz --format google-books --years 1950-2000 --once`,
		Args: expectStoreThenFiles(3, unlimited),
		RunE: im.run,
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &im.format, "format", "%s", append([]string{"arpa"}, tableFormats...)...)
	_ = cmd.MarkFlagRequired("format") // fails only for a flag that is missing
	im.input.declareYears(cmd)
	flags.BoolVar(&im.once, "once", false, "skip a file whose content is already in the corpus or model")
	flags.BoolVar(&im.force, "force", false, "replace the model NAME if it exists")
	flags.IntVar(&im.corpus.Order, "order", 0, "length of the longest n-grams to keep (default all)")
	choiceFlag(cmd, (*string)(&im.corpus.Tokens), "tokens", "%s, for later text (default exact)",
		string(text.Spaces), string(text.Words), string(text.Chars), string(text.Exact))
	flags.BoolVar(&im.corpus.Lowercase, "lowercase", false, "fold later text and queries to lower case")
	flags.BoolVar(&im.corpus.Prose, "prose", false, "split later text into sentences, words and punctuation")
	im.input.declareDecoding(cmd)
	im.output.declare(cmd)
	return cmd
}

func (im *importing) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("years") && im.format != "google-books" {
		return usagef("--years is for --format google-books, not %s", im.format)
	}
	im.corpus.name = args[1]
	db, err := im.open(args[0], true)
	if err != nil {
		return err
	}
	sources, err := im.input.sources(args[2:])
	if err != nil {
		return err
	}
	if im.format == "arpa" {
		return im.arpa(cmd, db, sources)
	}
	if err := onlyFor(cmd, "--format arpa", "force"); err != nil {
		return err
	}
	return im.counts(cmd, db, sources)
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

var tableFormats = []string{"counts", "web1t", "google-books"}

func (f *inputFlags) declareYears(cmd *cobra.Command) {
	cmd.Flags().Var(&f.years, "years", "the years of Google Books to count, such as 1950-2000 (default all)")
}

// A yearsFlag is --years.
type yearsFlag struct{ text.Years }

func (y *yearsFlag) Set(value string) (err error) {
	y.Years, err = text.ParseYears(value)
	return err
}

func (y *yearsFlag) String() string {
	if y.Years == (text.Years{}) {
		return ""
	}
	return fmt.Sprintf("%d-%d", y.First, y.Last)
}

func (*yearsFlag) Type() string { return "range" }
