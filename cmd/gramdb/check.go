package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check DB",
		Short: "Verify every checksum and every derived statistic",
		Args:  expect(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			snapshot, err := a.snapshot(args[0])
			if err != nil {
				return err
			}
			stop := a.status.busy("checking")
			err = snapshot.Check(cmd.Context())
			if stop(); err != nil {
				return err
			}
			_, err = fmt.Fprintf(stdout{}, "%s: ok\n", args[0])
			return err
		},
	}
}
