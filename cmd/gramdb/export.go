package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/wholefile"
	"github.com/gramdb/gramdb/models/arpa"
)

// An exporting is the flags and the work of export.
type exporting struct {
	*app
	format, to string
	model      modelFlags
	prune      pruningFlags
}

func (a *app) exportCommand() *cobra.Command {
	ex := &exporting{app: a}
	cmd := &cobra.Command{
		Use:   "export DB",
		Short: "Write a corpus as a count table, or a model as an ARPA file",
		Long: `Write a corpus as a count table, or a model as an ARPA file.
A trained pdfa is written as AT&T text (att) or for Graphviz (dot).

The file named by --to appears, or is replaced, only once it is whole.
It is compressed if its name ends in .gz, .zst or .xz.`,
		Example: `  gramdb export news.db --format counts --to counts.txt
  gramdb export news.db --using 'kn(order=3)' --prune-counts 0,0,1 --to news.arpa.gz`,
		Args: expect(1, 1),
		RunE: ex.run,
	}
	choiceFlag(cmd, &ex.format, "format", "%s (default arpa, if --to is named so)", "arpa", "counts", "att", "dot")
	cmd.Flags().StringVar(&ex.to, "to", "", "the `file` to write (default standard output)")
	ex.model.declare(cmd)
	ex.prune.declare(cmd)
	return cmd
}

func (ex *exporting) run(cmd *cobra.Command, args []string) error {
	if ex.format == "arpa" || ex.format == "" && isNamedARPA(ex.to) {
		return ex.arpa(cmd, args[0])
	} else if ex.format == "" {
		return usagef("say what to write: --format arpa for a model, or --format counts for a corpus")
	}
	if err := onlyFor(cmd, "--format arpa", "prune-counts", "prune-entropy", "vocab"); err != nil {
		return err
	}
	if ex.format == "counts" {
		return ex.counts(cmd, args[0])
	}
	db, err := ex.open(args[0], false)
	if err != nil {
		return err
	}
	model, err := ex.model.model(cmd.Context(), ex.app, db)
	if err != nil {
		return err
	}
	return ex.deliver(args[0], func(w io.Writer) error { return model.Export(cmd.Context(), w, ex.format) })
}

func (ex *exporting) arpa(cmd *cobra.Command, storePath string) error {
	pruning, err := ex.prune.pruning()
	if err != nil {
		return err
	}
	db, err := ex.open(storePath, false)
	if err != nil {
		return err
	}
	model, err := ex.model.model(cmd.Context(), ex.app, db)
	if err != nil {
		return err
	}
	if path := ex.prune.vocabulary; path != "" {
		if pruning.Vocabulary, err = readWords(path, model.Vocabulary().Rules(), db.Options().Memory/32); err != nil {
			return err
		}
	}
	var ngrams []int64
	err = ex.deliver(storePath, func(w io.Writer) (err error) {
		ngrams, err = arpa.Export(cmd.Context(), w, model, pruning)
		return err
	})
	if err == nil && (pruning.Counts != nil || pruning.Entropy > 0 || pruning.Vocabulary != nil) {
		ex.status.notice("kept n-grams, by order: " + strings.Trim(fmt.Sprint(ngrams), "[]"))
	}
	return err
}

func (ex *exporting) counts(cmd *cobra.Command, storePath string) error {
	if ex.model.using != "" {
		return usagef("counts belong to a corpus, not a model; drop --using, or pass --format arpa")
	}
	snapshot, err := ex.snapshot(storePath)
	if err != nil {
		return err
	}
	corpus, err := snapshot.Corpus(ex.model.corpus)
	if err != nil {
		return err
	}
	return ex.deliver(storePath, func(w io.Writer) error { return corpus.WriteCounts(cmd.Context(), w) })
}

// deliver runs write on standard output, or on the file named by --to.
func (ex *exporting) deliver(storePath string, write func(io.Writer) error) error {
	switch {
	case ex.to == "" || ex.to == "-":
		return write(stdout{})
	case sameFile(filepath.Dir(ex.to), storePath):
		return fmt.Errorf("%s is inside the store; put the export elsewhere", ex.to)
	}
	err := wholefile.Write(ex.to, true, wholefile.Compressed(ex.to, write))
	if err == wholefile.ErrBzip2 {
		return usageError{err}
	}
	return err
}
