package main

import (
	"os"

	"github.com/spf13/cobra"
)

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore DB FILE",
		Short: "Make a new store from a backup",
		Long: `Make a new store from a backup, if that is intact and passes check.

DB must not exist yet, or be an empty folder. - is standard input.`,
		Example: "  gramdb restore news.db news.backup",
		Args:    expectStoreThenFiles(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := a.open(args[0], true)
			if err != nil {
				return err
			}
			file := os.Stdin
			if args[1] != "-" {
				if file, err = openFile(args[1]); err != nil {
					return err
				}
				defer file.Close()
			}
			defer a.status.busy("restoring")()
			return db.Restore(cmd.Context(), cancellable(cmd.Context(), file))
		},
	}
}
