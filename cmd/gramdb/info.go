package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/query"
)

func (a *app) infoCommand() *cobra.Command {
	var out outputFlag
	cmd := &cobra.Command{
		Use:   "info DB",
		Short: "Show a store's corpora, models and size",
		Args:  expect(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			snapshot, err := a.snapshot(args[0])
			if err != nil {
				return err
			}
			statements := "SHOW CORPORA;"
			if saved, err := snapshot.Artefacts(); err != nil {
				return err
			} else if len(saved) > 0 {
				statements += "SHOW MODELS;"
			}
			w := out.writer()
			session := query.NewSession(snapshot.DB(), query.Options{ReadOnly: true})
			defer session.Close()
			if err := session.Run(cmd.Context(), "", strings.NewReader(statements), nil, w); err != nil {
				return err
			}
			usage := snapshot.Usage()
			return writeResult(w, []string{"store", "commits", "segments", "live_bytes", "disk_bytes"},
				[]any{args[0], snapshot.Generation(), usage.Segments, usage.LiveBytes, usage.DiskBytes})
		},
	}
	out.declare(cmd)
	return cmd
}
