package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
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
			write := func(w io.Writer) error { return snapshot.Backup(cmd.Context(), w) }
			switch path := args[1]; {
			case path == "-" && isTerminal(os.Stdout):
				return usagef("a backup is not for a terminal; name a file, or redirect the output")
			case path == "-":
				return write(stdout{})
			case sameFile(filepath.Dir(path), args[0]):
				return fmt.Errorf("%s is inside the store; put the backup elsewhere", path)
			default:
				return writeFile(path, force, write)
			}
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

// writeFile makes a file that is whole and durable, or else leaves path as it was.
func writeFile(path string, replace bool, write func(io.Writer) error) error {
	if err := checkVacant(path, replace); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	draft, err := os.OpenFile(filepath.Join(dir, ".gramdb-draft-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err = write(draft); err == nil {
		err = draft.Sync()
	}
	if closeErr := draft.Close(); err == nil {
		err = closeErr
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == draft.Name() {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err)
	} else if err != nil {
		return err
	}
	// A link cannot replace a file that appeared meanwhile, but not every disk has links.
	if replace || os.Link(draft.Name(), path) != nil {
		if err := checkVacant(path, replace); err != nil {
			return err
		}
		if err := os.Rename(draft.Name(), path); err != nil {
			return err
		}
	}
	if folder, err := os.Open(dir); err == nil {
		folder.Sync() // where the system allows it
		folder.Close()
	}
	return nil
}

func checkVacant(path string, replace bool) error {
	switch info, err := os.Lstat(path); {
	case err != nil:
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a folder, link or device; name a file, or - for standard output", path)
	case !replace:
		return fmt.Errorf("%s already exists; choose another name, or replace it with --force", path)
	}
	return nil
}
