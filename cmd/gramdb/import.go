package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

var tableFormats = []string{"counts", "web1t", "google-books"}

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
		Example: `  gramdb import lm.db speech speech.arpa.gz
  gramdb import lm.db news counts.txt.gz --format counts
  gramdb import lm.db web web1t/data/ --format web1t --order 3
  gramdb import lm.db books 2-00017-of-00589.gz --format google-books --years 1950-2000 --once`,
		Args: expectStoreThenFiles(3, unlimited),
		RunE: im.run,
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &im.format, "format", "%s (default arpa, if FILE is named so)", append([]string{"arpa"}, tableFormats...)...)
	im.input.declareYears(cmd)
	flags.BoolVar(&im.once, "once", false, "skip a file whose content is already in the corpus or model")
	flags.BoolVar(&im.force, "force", false, "replace the model NAME if it exists")
	flags.IntVar(&im.corpus.Order, "order", 0, "length of the longest n-grams to keep (default all)")
	choiceFlag(cmd, (*string)(&im.corpus.Tokens), "tokens", "%s, for later text (default exact)", tokenizers...)
	flags.BoolVar(&im.corpus.Lowercase, "lowercase", false, "fold later text and queries to lower case")
	flags.BoolVar(&im.corpus.Prose, "prose", false, "split later text into sentences, words and punctuation")
	im.input.declareDecoding(cmd)
	im.output.declare(cmd)
	return cmd
}

func (im *importing) run(cmd *cobra.Command, args []string) error {
	if im.format == "" && isNamedARPA(args[2]) {
		im.format = "arpa"
	} else if im.format == "" {
		return usagef("say what %s holds with --format arpa, %s", args[2], alternatives(tableFormats))
	}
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

func (im *importing) arpa(cmd *cobra.Command, db *store.DB, sources []text.Source) error {
	if err := onlyFor(cmd, "count tables; an ARPA file is imported whole, or its backoffs would be wrong", "order", "skip-bad-lines"); err != nil {
		return err
	}
	if len(sources) != 1 {
		return usagef("a model comes from one ARPA file, not %d; import each under its own name", len(sources))
	}
	into := store.ModelImport{Name: im.corpus.name, Rules: im.corpus.Rules, Once: im.once, Replace: im.force}
	ngrams, err := arpa.Import(cmd.Context(), db, into, sources[0])
	if err != nil {
		return err
	}
	var rows [][]any
	for i, n := range ngrams {
		rows = append(rows, []any{into.Name, i + 1, n})
	}
	return im.showCommitted(&im.output, []string{"model", "order", "ngrams"}, rows)
}

// isNamedARPA reports whether a file is named like lm.arpa or lm.arpa.gz.
func isNamedARPA(path string) bool {
	return slices.ContainsFunc([]string{"", ".gz", ".zst", ".xz", ".bz2"}, func(packed string) bool {
		return strings.HasSuffix(strings.ToLower(path), ".arpa"+packed)
	})
}
