package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

func main() { os.Exit(run(os.Args[1:])) }

// An app is what all commands share: the global flags and standard error.
type app struct {
	memory     byteSize
	threads    int
	cpuProfile string

	status  *status
	started bool // the command line was accepted
	cleanup []func() error
}

func run(args []string) int {
	a := &app{status: newStatus(os.Stderr)}
	ctx := stopOnSignal(a.status)
	root := a.rootCommand()
	for i, arg := range args {
		if strings.HasPrefix(arg, "-- ") { // statements that open with a comment, not a flag
			args[i] = " " + arg
		}
	}
	root.SetArgs(args)
	var help strings.Builder // cobra would ignore a failure to write it
	root.SetOut(&help)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil && help.Len() > 0 {
		a.started = true
		_, err = io.WriteString(stdout{}, help.String())
	}
	for i := len(a.cleanup) - 1; i >= 0; i-- {
		if closeErr := a.cleanup[i](); err == nil {
			err = closeErr
		}
	}
	a.status.clear()

	switch _, usage := errors.AsType[usageError](err); {
	case err == nil || isClosedPipe(err):
		return exitDone
	case err == errUsageShown:
		return exitUsage
	case usage || !a.started:
		message := strings.TrimSpace(err.Error())
		if !strings.Contains(message, "\n") { // else it offers a correction
			message += fmt.Sprintf("\nRun '%s --help' for usage.", cmd.CommandPath())
		}
		a.status.notice(message)
		return exitUsage
	case errors.Is(err, context.Canceled):
		a.status.notice("interrupted")
	default:
		a.status.notice(err.Error())
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gramdb",
		Short: "Count text into a store of n-grams, and score text against it",
		Example: `  gramdb add news.db train.txt
  gramdb query news.db 'PROB "bank" GIVEN "the central"'
  gramdb score news.db test.txt`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.start(cmd) },
		// Without a command there is nothing to do, which is wrong usage.
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErr(cmd.UsageString())
			return errUsageShown
		},
	}
	a.globalFlags(root)
	root.SetHelpCommand(helpCommand())
	root.SetFlagErrorFunc(explainFlag)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	cobra.EnableCommandSorting = false
	group("Fill a store", a.addCommand(), a.removeCommand(), a.importCommand(), a.mergeCommand(), a.blocksCommand())
	group("Use it", a.queryCommand(), a.scoreCommand(), a.filterCommand(), a.tagCommand(), a.exportCommand(), a.serveCommand())
	group("Look after it", a.infoCommand(), a.checkCommand(), a.compactCommand(), a.backupCommand(), a.restoreCommand())
	root.AddCommand(versionCommand(), completionCommand())
	return root
}
