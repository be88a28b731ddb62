package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/wholefile"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup DB FILE",
		Short: "Copy a store into one file",
		Long: `Copy one consistent state of a store into one file, even while it is being updated.

FILE appears only once it is whole. - is standard output.`,
		Example: `  gramdb backup news.db news.backup
  gramdb backup news.db - | gramdb restore copy.db -`,
		Args: expect(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			snapshot, err := a.snapshot(args[0])
			if err != nil {
				return err
			}
			switch path := args[1]; {
			case path == "-" && isTerminal(os.Stdout):
				return usagef("a backup is not for a terminal; name a file, or redirect the output")
			case path == "-":
				return snapshot.Backup(cmd.Context(), stdout{})
			case sameFile(filepath.Dir(path), args[0]):
				return fmt.Errorf("%s is inside the store; put the backup elsewhere", path)
			}
			return wholefile.Write(args[1], force, func(w io.Writer) error {
				return snapshot.Backup(cmd.Context(), &meter{w: w, status: a.status, stage: "copying", total: snapshot.Usage().LiveBytes})
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}
