package main

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"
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
  gramdb export news.db --format arpa --using 'kn(order=3)' --prune-counts 0,0,1 --to news.arpa.gz`,
		Args: expect(1, 1),
		RunE: ex.run,
	}
	choiceFlag(cmd, &ex.format, "format", "%s", "arpa", "counts", "att", "dot")
	_ = cmd.MarkFlagRequired("format") // fails only for a flag that is missing
	cmd.Flags().StringVar(&ex.to, "to", "", "the `file` to write (default standard output)")
	ex.model.declare(cmd)
	ex.prune.declare(cmd)
	return cmd
}

func (ex *exporting) run(cmd *cobra.Command, args []string) error {
	if ex.format == "arpa" {
		return ex.arpa(cmd, args[0])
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
	return writeFile(ex.to, true, syncedEarly(compressed(ex.to, write)))
}
