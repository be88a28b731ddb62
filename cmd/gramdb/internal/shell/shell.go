// Package shell is the prompt of gramdb query: line editing, history and
// completion around a query.Session.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/peterh/liner"

	"github.com/gramdb/gramdb/query"
)

// A Config is what a shell works with.
type Config struct {
	Session *query.Session // which must be interactive
	Params  query.Params
	Sink    interface {
		query.Sink
		Reset() error // writes out what it holds, before a prompt
	}
	Notice func(string)
}

// An editor is the part of liner that a shell needs.
type editor interface {
	Prompt(prompt string) (string, error)
	AppendHistory(entry string)
}

type shell struct {
	Config
	editor     editor
	history    *history
	interrupts chan os.Signal
	pending    string // the lines of an unfinished statement
}

// Run reads statements from the terminal and runs them, until the user leaves or
// ctx is done. It takes over Ctrl-C for good, to cancel only the statement at work.
func Run(ctx context.Context, config Config) error {
	terminal := liner.NewLiner()
	defer terminal.Close()
	s := &shell{Config: config, editor: terminal, history: openHistory(config.Notice), interrupts: make(chan os.Signal, 1)}
	terminal.SetCtrlCAborts(true)
	terminal.SetMultiLineMode(true)
	terminal.SetTabCompletionStyle(liner.TabPrints)
	terminal.SetWordCompleter(s.complete)
	signal.Reset(os.Interrupt)
	signal.Notify(s.interrupts, os.Interrupt)
	fmt.Println("End statements with a semicolon. HELP lists them, Tab completes, Ctrl-D leaves.")
	return s.loop(ctx)
}

func (s *shell) loop(ctx context.Context) error {
	for _, entry := range s.history.load() {
		s.editor.AppendHistory(entry)
	}
	for {
		s.Session.Release() // so that writers can reuse space while the user thinks
		line, err := s.readLine(ctx)
		switch {
		case err == liner.ErrPromptAborted:
			s.pending = ""
			continue
		case err == io.EOF:
			if fmt.Println(); s.pending != "" {
				s.Notice("the unfinished statement was not run")
			}
			return nil
		case err != nil:
			return err
		case s.pending == "" && isFarewell(line):
			return nil
		}
		if s.pending += line + "\n"; query.Incomplete(s.pending) {
			continue
		}
		source := s.pending
		s.pending = ""
		if err := s.run(ctx, source); err != nil {
			return err
		}
	}
}

func isFarewell(line string) bool {
	word := strings.ToLower(strings.Trim(line, " ;"))
	return word == "quit" || word == "exit" || word == `\q`
}

// readLine prompts on a goroutine of its own, because liner cannot be cancelled.
func (s *shell) readLine(ctx context.Context) (string, error) {
	prompt := "gramdb> "
	switch {
	case s.pending != "":
		prompt = "   ...> "
	case s.Session.InTransaction():
		prompt = "gramdb* "
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = s.editor.Prompt(prompt)
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		fmt.Println()
		return "", ctx.Err()
	}
}

// run runs what was typed. It returns only errors that must end the shell.
func (s *shell) run(ctx context.Context, source string) error {
	statements, err := query.Prepare(source)
	if entry := oneLine(source); entry != "" {
		s.editor.AppendHistory(entry)
		// What does not parse may be a mistyped ADD.
		if err == nil && !carriesText(source) {
			s.history.save(entry)
		}
	}
	if err == nil {
		err = s.interruptibly(ctx, func(ctx context.Context) error {
			return statements.Run(ctx, s.Session, s.Params, s.Sink)
		})
	}
	if err := errors.Join(s.Sink.Reset(), ctx.Err()); err != nil {
		return err
	}
	if errors.Is(err, context.Canceled) {
		s.Notice("cancelled")
	} else if err != nil {
		s.Notice(err.Error())
	}
	return nil
}

// interruptibly calls work with a context that Ctrl-C cancels.
func (s *shell) interruptibly(ctx context.Context, work func(context.Context) error) error {
	select {
	case <-s.interrupts: // meant for an earlier statement
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-s.interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := work(ctx)
	cancel()
	<-watched
	return err
}
