package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gramdb/gramdb/store"
)

// A usageError is a fault in the command line, as opposed to the work.
type usageError struct{ error }

var errUsageShown = errors.New("the usage was shown")

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// onlyFor reports the first of some flags that was given, but belongs to other formats.
func onlyFor(cmd *cobra.Command, formats string, flags ...string) error {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 {
		return usagef("--%s is only for %s", flags[i], formats)
	}
	return nil
}

// explainFlag words a bad number without the name of the function that read it.
func explainFlag(_ *cobra.Command, err error) error {
	bad, isValue := errors.AsType[*pflag.InvalidValueError](err)
	if _, isNumber := errors.AsType[*strconv.NumError](err); !isValue || !isNumber {
		return err
	}
	kind := "a whole number"
	switch bad.GetFlag().Value.Type() {
	case "float64":
		kind = "a number, such as 0.5 or 1e3"
	case "bool":
		kind = "true or false"
	}
	return usagef("--%s takes %s, not %q", bad.GetFlag().Name, kind, bad.GetValue())
}

const unlimited = -1

// expect checks the number of arguments, whose names are in the command's Use.
func expect(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			missing := strings.TrimSuffix(strings.Fields(cmd.Use)[1+len(args)], "...")
			return usagef("%s is missing: the form is gramdb %s", missing, cmd.Use)
		case len(args) > 0 && isURL(args[0]) && cmd.Flag("token-file") == nil:
			return usagef("this command needs a store's folder; only query, score, add and remove take a server's URL")
		case most != unlimited && len(args) > most:
			return usagef("unexpected argument %q: the form is gramdb %s", args[most], cmd.Use)
		}
		return nil
	}
}

// expectStoreThenFiles is expect for DB FILE... It knows the usual mistake, a
// text file in the store's place, and answers with the command that was meant.
func expectStoreThenFiles(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] != "-" && !isFile(args[0]) {
			return expect(least, most)(cmd, args)
		}
		db, files := "corpus.db", args
		if i := slices.IndexFunc(args, looksLikeStore); i >= 0 {
			db, files = args[i], slices.Delete(slices.Clone(args), i, i+1)
		}
		words := append([]string{"gramdb", cmd.Name(), db}, files...)
		cmd.Flags().Visit(func(f *pflag.Flag) {
			if value := f.Value.String(); value == f.NoOptDefVal && value != "" {
				words = append(words, "--"+f.Name)
			} else {
				words = append(words, "--"+f.Name+"="+value)
			}
		})
		for i, word := range words {
			words[i] = shellQuote(word)
		}
		return usagef("%s is a file, but the first argument names the store; try\n  %s", args[0], strings.Join(words, " "))
	}
}

func looksLikeStore(path string) bool {
	db, err := store.Open(path, store.Options{})
	if err != nil {
		return strings.HasSuffix(path, ".db") && !isFile(path)
	}
	db.Close()
	return true
}

func shellQuote(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./=:,+@", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
