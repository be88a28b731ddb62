package main

import (
	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
)

func (a *app) compactCommand() *cobra.Command {
	var out outputFlag
	cmd := &cobra.Command{
		Use:   "compact DB",
		Short: "Give back all the space that updates have left unused",
		Long: `Give back all the space that updates have left unused.

Most of it comes back without this. Afterwards, no file of the store holds
anything that was removed.`,
		Args: expect(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			db, err := a.open(args[0], false)
			if err != nil {
				return err
			}
			before, err := diskBytes(db)
			if err != nil {
				return err
			}
			stop := a.status.busy("compacting")
			err = db.Compact(cmd.Context())
			if stop(); err != nil {
				return err
			}
			after, err := diskBytes(db)
			if err != nil {
				return err
			}
			return writeResult(out.writer(), []string{"bytes_before", "bytes_after"}, []any{before, after})
		},
	}
	out.declare(cmd)
	return cmd
}

// diskBytes keeps no snapshot open, since one would hold on to the old files.
func diskBytes(db *store.DB) (int64, error) {
	snapshot, err := db.Snapshot()
	if err != nil {
		return 0, err
	}
	defer snapshot.Close()
	return snapshot.Usage().DiskBytes, nil
}
