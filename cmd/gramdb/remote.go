package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// This file has what query, score, add and remove do about a server: use one
// whose URL stands in place of DB, or point to one that is serving DB.

func isURL(db string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(db), "://")
	return found && (scheme == "http" || scheme == "https")
}

// checkNotAddress refuses a missing path that is a server's URL without its scheme.
func checkNotAddress(path string) error {
	host, port, err := net.SplitHostPort(strings.TrimSuffix(path, "/"))
	if err != nil || strings.ContainsAny(host, `/\`) {
		return nil
	}
	_, notPort := strconv.ParseUint(port, 10, 16)
	if _, missing := os.Stat(path); notPort != nil || missing == nil {
		return nil
	}
	return usagef("there is no store %s; for a server write http://%s, and for a new folder ./%[1]s", path, net.JoinHostPort(cmp.Or(host, "localhost"), port))
}

// call makes one request of a server, whose results go to standard output.
func (a *app) call(cmd *cobra.Command, address string, request func(*server.Client) error) error {
	// The address is not repeated, as it may have a secret in it.
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return usagef("cannot read the server's URL; write it as http://%s", server.DefaultListen)
	}
	if base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return usagef("give the server's URL alone, and its token in $%s or with --token-file", server.TokenVariable)
	}
	token, err := readToken(cmd)
	if err != nil {
		return err
	}
	err = request(&server.Client{URL: base, Token: token, Out: stdout{}, Notice: a.status.notice})
	if refusal, ok := errors.AsType[*server.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		refusal.Hint = "give it in $" + server.TokenVariable + " or with --token-file"
	}
	return err
}

// longestScript keeps an endless pipe out of memory.
const longestScript = 64 << 20

// runRemote sends all the statements at once, since a server keeps nothing
// between requests.
func (q *querying) runRemote(cmd *cobra.Command, args []string, scripted bool) (err error) {
	ctx := cmd.Context()
	var name, source string
	switch {
	case scripted && q.script != "-":
		name = q.script
		source, err = readText(text.File(name), longestScript)
	case len(args) == 2 && args[1] != "-":
		source = args[1]
	case isTerminal(os.Stdin) && isTerminal(os.Stdout):
		return usagef("the shell needs a store's folder; give statements or -f, or open the server's URL in a browser")
	default:
		name = "standard input"
		source, err = readText(text.Stream(name, cancellable(ctx, os.Stdin)), longestScript)
	}
	if err != nil {
		return err
	}
	if !utf8.ValidString(source + strings.Join(q.settings, " ")) {
		return errors.New("a server takes statements and --set values only in UTF-8")
	}
	// A server takes no statements for a mistake, but an empty script is none.
	request := server.Request{Query: cmp.Or(source, " "), Params: q.params, Corpus: q.defaults.corpus, Using: q.defaults.using, Output: q.output.chosen()}
	err = q.call(cmd, args[0], func(c *server.Client) error { return c.Query(ctx, request) })
	if fault, ok := errors.AsType[*server.Error](err); ok && fault.File == "" && fault.Line > 0 {
		fault.File = name
	}
	return err
}

// send posts the files of the arguments URL [FILE...] under their own names, to
// the endpoint that has the command's name.
func (a *app) send(cmd *cobra.Command, args []string, input *inputFlags, request server.Request) error {
	request.Format, request.Field, request.Encoding = input.format, input.field, input.encoding
	request.Weight, request.SkipBadLines, request.Years = input.weight, input.skipBadLines, input.years.String()
	sources, err := input.sources(args[1:])
	if err != nil {
		return err
	}
	files := make([]server.File, len(sources))
	for i, source := range sources {
		files[i] = server.File{Name: source.Name, Open: func() (io.ReadCloser, error) {
			if source.Name == "standard input" && source.Size() < 0 {
				return io.NopCloser(os.Stdin), nil
			}
			return openFile(source.Name)
		}}
	}
	return a.call(cmd, args[0], func(c *server.Client) error { return c.Send(cmd.Context(), cmd.Name(), request, files) })
}

// noteServer says if the store is being served, which does not stop a command.
func (a *app) noteServer(path string) {
	if urls := server.Running(path); len(urls) > 0 {
		a.status.notice(fmt.Sprintf("%s is being served at %s; this command uses the store directly", path, strings.Join(urls, " and ")))
	}
}

// lockWait is how long a command waits for the write lock of a served store.
const lockWait = time.Minute

// awaitServer fails unless the write lock of a served store comes free in time. A
// server limits how long it holds the lock, but cannot if it has been suspended.
func awaitServer(ctx context.Context, db *store.DB, wait time.Duration) error {
	urls := server.Running(db.Dir())
	if len(urls) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err := db.Update(ctx, func(*store.Tx) error { return nil })
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s has been locked for %v; try again later, or give %s in its place", db.Dir(), wait, urls[0])
	}
	return err
}
