package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  expect(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(stdout{}, "gramdb version", version())
			return err
		},
	}
}

// release is the version that the linker sets in a release archive's binary.
var release string

// version is the release, or else the module's tag or commit, which the go command records.
func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(release, module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
