package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
	"github.com/gramdb/gramdb/store/text"
)

func (a *app) serveCommand() *cobra.Command {
	config := server.Config{Limits: server.DefaultLimits()}
	upload := byteSize(config.MaxUpload)
	cmd := &cobra.Command{
		Use:   "serve DB",
		Short: "Answer queries and take updates over HTTP",
		Long: `Answer queries and take updates over HTTP, and show a page to explore the store.

The server is read-only without --write. On any address but loopback it needs a
token, from $` + server.TokenVariable + ` or --token-file. The commands query, score, add and
remove take its URL in place of DB.`,
		Example: `  gramdb serve news.db
  gramdb serve news.db --write --listen 127.0.0.1:9000
  gramdb serve news.db --listen :8642 --token-file token.txt`,
		Args: expect(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if config.Timeout <= 0 || config.MaxRows <= 0 {
				return usagef("--timeout and --max-rows must be above 0")
			}
			if config.Token, err = readToken(cmd); err != nil {
				return err
			}
			config.Dir, config.Memory, config.Threads = args[0], int64(a.memory), a.threads
			config.MaxUpload, config.Notice = int64(upload), a.status.notice
			return a.serve(cmd, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Listen, "listen", server.DefaultListen, "`host:port` to listen on; port 0 takes any free one")
	flags.BoolVar(&config.Write, "write", false, "let clients change the store")
	flags.StringArrayVar(&config.Hosts, "host", nil, "a further `name` by which clients call the server; may be repeated")
	flags.DurationVar(&config.Timeout, "timeout", config.Timeout, "most time for a query; score, add and remove have ten times as long")
	flags.Int64Var(&config.MaxRows, "max-rows", config.MaxRows, "most rows in the answer to a query")
	flags.Var(&upload, "max-upload", "most bytes of files in a request")
	declareToken(cmd)
	return cmd
}

func (a *app) serve(cmd *cobra.Command, config server.Config) error {
	// A commit keeps Go's processors for milliseconds at a time, and requests
	// queued on them would wait. With some to spare, the system shares out the cores.
	config.Threads = cmp.Or(config.Threads, runtime.GOMAXPROCS(0))
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	s, err := server.New(config)
	if err != nil {
		return err
	}
	a.cleanup = append(a.cleanup, s.Close)
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() {
		a.status.notice("the token and all text travel unencrypted; beyond a network that you trust, use a tunnel or an HTTPS proxy")
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	url, mode := "http://"+address.String(), "read-only"
	if config.Write {
		mode = "reading and writing"
	}
	if withdraw, err := server.Announce(config.Dir, url); err == nil {
		a.cleanup = append(a.cleanup, withdraw)
	} else {
		a.status.notice(fmt.Sprintf("other commands will not know of this server: %v", err))
	}
	a.status.notice(fmt.Sprintf("serving %s (%s) at %s", config.Dir, mode, url))
	return s.Serve(cmd.Context(), listener)
}

const longestToken = 4096

// declareToken declares --token-file. No flag takes the token itself, since other
// users can see a command line.
func declareToken(cmd *cobra.Command) {
	cmd.Flags().String("token-file", "", "`file` that holds the server's token (default $"+server.TokenVariable+")")
}

func readToken(cmd *cobra.Command) (string, error) {
	token := os.Getenv(server.TokenVariable)
	if path := cmd.Flag("token-file").Value.String(); path != "" {
		var err error
		if token, err = readText(text.File(path), longestToken); err != nil {
			return "", err
		} else if strings.TrimSpace(token) == "" {
			return "", fmt.Errorf("%s is empty; put the token in it", path)
		}
	}
	if token = strings.TrimSpace(token); strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("the token must be one line of ASCII letters, digits and punctuation")
	}
	return token, nil
}
