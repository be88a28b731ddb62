package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/changes"
	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
	"github.com/gramdb/gramdb/trie"
)

// Each group of flags here is declared on any command that needs it.

func (a *app) globalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.memory = store.DefaultMemory
	flags.Var(memorySize{&a.memory}, "memory", "most memory to use, such as 256M or 4G")
	flags.IntVar(&a.threads, "threads", 0, "most cores to use (default all)")
	flags.StringVar(&a.cpuProfile, "cpu-profile", "", "write a CPU profile to this `file`")
	flags.Lookup("cpu-profile").Hidden = true
}

// An outputFlag is --output.
type outputFlag struct{ format string }

func (f *outputFlag) declare(cmd *cobra.Command) {
	choiceFlag(cmd, &f.format, "output", "%s (default table on a terminal, else tsv)", output.Table, output.TSV, output.CSV, output.JSON)
}

func (f *outputFlag) chosen() string {
	if f.format == "" && isTerminal(os.Stdout) {
		return output.Table
	}
	return cmp.Or(f.format, output.TSV)
}

// writer returns a writer of rows to standard output.
func (f *outputFlag) writer() *output.Writer {
	w, _ := output.New(stdout{}, f.chosen()) // the flag takes only known formats
	return w
}

func writeResult(w *output.Writer, columns []string, rows ...[]any) error {
	w.Columns(columns) // a failed write is remembered, and Flush reports it
	for _, row := range rows {
		if err := w.Row(row); err != nil {
			return err
		}
	}
	return w.Flush()
}

// inputFlags say how text files are laid out.
type inputFlags struct {
	format, field, encoding string
	weight                  string
	skipBadLines            bool
	years                   yearsFlag
}

func (f *inputFlags) declare(cmd *cobra.Command, moreFormats ...string) {
	choiceFlag(cmd, &f.format, "format", "%s (default by the file's suffix)", append([]string{"text", "jsonl", "csv", "tsv", "conllu", "weighted"}, moreFormats...)...)
	cmd.Flags().StringVar(&f.field, "field", "", "`name` of the JSON member or column that holds the text (default text; form in CoNLL-U)")
	f.declareDecoding(cmd)
}

// declareDecoding declares only the flags that apply to a file of any format.
func (f *inputFlags) declareDecoding(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.encoding, "encoding", "", "`name` of the character encoding, such as windows-1252 (default UTF-8)")
	cmd.Flags().BoolVar(&f.skipBadLines, "skip-bad-lines", false, "leave out lines that cannot be read, and say how many")
}

func (f *inputFlags) declareWeight(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.weight, "weight", "", "`name` of the JSON member or column that says how many times each record counts")
}

func (f *inputFlags) declareYears(cmd *cobra.Command) {
	cmd.Flags().Var(&f.years, "years", "the years of Google Books to count, such as 1950-2000 (default all)")
}

// sources returns what FILE arguments stand for: without any, standard input.
func (f *inputFlags) sources(paths []string) ([]text.Source, error) {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	sources, err := text.Files(paths, os.Stdin)
	for i := range sources {
		s := &sources[i]
		s.Format, s.Field, s.Encoding, s.SkipBadLines = f.format, f.field, f.encoding, f.skipBadLines
		s.Weight, s.Years = f.weight, f.years.Years
	}
	return sources, err
}

func declareCorpus(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "corpus", "", "`name` of the corpus (default main, or the only one)")
}

// corpusFlags name a corpus, and say what its settings are or are to be.
type corpusFlags struct {
	name string
	store.Settings
}

var tokenizers = []string{string(text.Spaces), string(text.Words), string(text.Chars), string(text.Exact)}

func (f *corpusFlags) declare(cmd *cobra.Command) {
	declareCorpus(cmd, &f.name)
	f.declareSettings(cmd)
}

func (f *corpusFlags) declareSettings(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.Order, "order", 0, fmt.Sprintf("length of the longest n-grams, 1 to %d (default %d)", trie.MaxOrder, store.DefaultOrder))
	choiceFlag(cmd, (*string)(&f.Tokens), "tokens", "%s (default spaces; words with --prose)", tokenizers...)
	flags.BoolVar(&f.Lowercase, "lowercase", false, "fold all text and queries to lower case")
	flags.BoolVar(&f.Prose, "prose", false, "split running text into sentences, words and punctuation")
}

func (f *corpusFlags) checkOrder(cmd *cobra.Command) error {
	if cmd.Flags().Changed("order") && (f.Order < 1 || f.Order > trie.MaxOrder) {
		return usagef("--order must be from 1 to %d, not %d", trie.MaxOrder, f.Order)
	}
	return nil
}

// check covers what a store cannot, since it takes a zero setting for one that was not given.
func (f *corpusFlags) check(cmd *cobra.Command, db *store.DB) error {
	if err := f.checkOrder(cmd); err != nil {
		return err
	}
	given := cmd.Flags().Changed
	return changes.CheckDenied(db, f.name, given("lowercase") && !f.Lowercase, given("prose") && !f.Prose)
}
