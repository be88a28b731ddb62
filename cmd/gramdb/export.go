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
}

func (a *app) exportCommand() *cobra.Command {
	ex := &exporting{app: a}
	cmd := &cobra.Command{
		Use:   "export DB",
		Short: "Write a corpus as a count table, or a model as an ARPA file",
		Long: `Write a corpus as a count table, or a model as an ARPA file.

The file named by --to appears, or is replaced, only once it is whole.`,
		Example: `  gramdb export news.db --format counts --to counts.txt`,
		Args:    expect(1, 1),
		RunE:    ex.run,
	}
	choiceFlag(cmd, &ex.format, "format", "%s", "arpa", "counts")
	_ = cmd.MarkFlagRequired("format") // fails only for a flag that is missing
	cmd.Flags().StringVar(&ex.to, "to", "", "the `file` to write (default standard output)")
	ex.model.declare(cmd)
	return cmd
}

func (ex *exporting) run(cmd *cobra.Command, args []string) error {
	switch ex.format {
	default:
		return usagef("--format %s cannot be written yet", ex.format)
	}
}

// deliver runs write on standard output, or on the file named by --to.
func (ex *exporting) deliver(storePath string, write func(io.Writer) error) error {
	switch {
	case ex.to == "" || ex.to == "-":
		return write(stdout{})
	case sameFile(filepath.Dir(ex.to), storePath):
		return fmt.Errorf("%s is inside the store; put the export elsewhere", ex.to)
	}
	return writeFile(ex.to, true, write)
}
