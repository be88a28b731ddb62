package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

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

// A byteSize is a number of bytes, written as 256M, 1.5G or 2GiB. Units are powers of 1024.
type byteSize int64

const sizeUnits = "KMGT"

func (s *byteSize) Set(value string) error {
	number, scale := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(value), "B"), "I"), 1.0
	if i := strings.IndexAny(number, sizeUnits); i >= 0 && i == len(number)-1 {
		number, scale = number[:i], math.Pow(1024, float64(1+strings.IndexByte(sizeUnits, number[i])))
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch n *= scale; {
	case err != nil || !(n < 1<<62):
		return errors.New("write a size such as 256M or 4G")
	case n < 1:
		return errors.New("give a size above 0")
	}
	*s = byteSize(n)
	return nil
}

func (s *byteSize) String() string {
	n, unit := int64(*s), ""
	for i := 0; i < len(sizeUnits) && n != 0 && n%1024 == 0; i++ {
		n, unit = n/1024, sizeUnits[i:i+1]
	}
	return strconv.FormatInt(n, 10) + unit
}

func (*byteSize) Type() string { return "size" }

// A memorySize is a byteSize that a store can work in.
type memorySize struct{ *byteSize }

func (s memorySize) Set(value string) error {
	err := s.byteSize.Set(value)
	if err == nil && *s.byteSize < store.MinMemory {
		return fmt.Errorf("give at least %dM", store.MinMemory>>20)
	}
	return err
}

// A choice is a flag that takes one of a few words, in any case.
type choice struct {
	value *string
	words []string
}

func choiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, fmt.Sprintf(usage, alternatives(words)))
	// This fails only for a flag that is missing or has a completion already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) Set(value string) error {
	if value = strings.ToLower(value); !slices.Contains(c.words, value) {
		return errors.New("use " + alternatives(c.words))
	}
	*c.value = value
	return nil
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "name" }

func alternatives(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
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
func (f *outputFlag) writer() (*output.Writer, error) { return output.New(stdout{}, f.chosen()) }

// print writes one whole result.
func (f *outputFlag) print(columns []string, rows ...[]any) error {
	w, err := f.writer()
	if err != nil {
		return err
	}
	return writeResult(w, columns, rows...)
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

// sources returns what FILE arguments stand for: without any, standard input.
func (f *inputFlags) sources(paths []string) ([]text.Source, error) {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	sources, err := text.Files(paths, os.Stdin)
	for i := range sources {
		s := &sources[i]
		s.Format, s.Field, s.Encoding, s.SkipBadLines = f.format, f.field, f.encoding, f.skipBadLines
		s.Years = f.years.Years
	}
	return sources, err
}

// corpusFlags name a corpus, and say what its settings are or are to be.
type corpusFlags struct {
	name string
	store.Settings
}

func (f *corpusFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "corpus", "", "`name` of the corpus (default main, or the only one)")
	f.declareSettings(cmd)
}

func (f *corpusFlags) declareSettings(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.Order, "order", 0, fmt.Sprintf("length of the longest n-grams, 1 to %d (default %d)", trie.MaxOrder, store.DefaultOrder))
	choiceFlag(cmd, (*string)(&f.Tokens), "tokens", "%s (default spaces; words with --prose)",
		string(text.Spaces), string(text.Words), string(text.Chars), string(text.Exact))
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
