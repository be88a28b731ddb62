package shell

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/peterh/liner"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/output"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// A typist is an editor that types given lines, and records the screen.
type typist struct {
	lines, recall []string
	screen        strings.Builder
}

func (u *typist) AppendHistory(entry string) { u.recall = append(u.recall, entry) }

func (u *typist) Prompt(prompt string) (line string, _ error) {
	if len(u.lines) == 0 {
		return "", io.EOF
	}
	line, u.lines = u.lines[0], u.lines[1:]
	if u.screen.WriteString(prompt + line + "\n"); line == "^C" {
		return "", liner.ErrPromptAborted
	}
	return line, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newShell(t *testing.T) *shell {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), store.Options{Create: true})
	check(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Add(t.Context(), store.Update{Corpus: "news"}, text.String("the cat\nthe dog"))
	check(t, err)
	session := query.NewSession(db, query.Options{Interactive: true})
	t.Cleanup(session.Close)
	return &shell{Config: Config{Session: session}, interrupts: make(chan os.Signal, 1)}
}

func (s *shell) enter(t *testing.T, lines ...string) *typist {
	u := &typist{lines: lines}
	sink, err := output.New(&u.screen, output.CSV)
	check(t, err)
	s.Notice = func(message string) { u.screen.WriteString("! " + message + "\n") }
	s.editor, s.Sink, s.history = u, sink, openHistory(s.Notice)
	check(t, s.loop(t.Context()))
	return u
}

func TestDialogue(t *testing.T) {
	u := newShell(t).enter(t, "COUNT", "'the';", "COUNT 'x", "^C", "BEGIN;", "COUNT 'a' IN nwes;", "ROLLBACK;", "quit", "unread")
	screen := u.screen.String()
	for _, want := range []string{
		"gramdb> COUNT\n   ...> 'the';\nngram,count,per_million\nthe,2,500000\n",
		"   ...> ^C\ngramdb> BEGIN;\n", `no corpus named "nwes"`, "gramdb* ROLLBACK;\ngramdb> quit\n",
	} {
		if !strings.Contains(screen, want) {
			t.Errorf("the screen lacks %q:\n%s", want, screen)
		}
	}
	if len(u.lines) != 1 {
		t.Error("quit did not end the shell")
	}
}

func TestHistoryKeepsNoAddedText(t *testing.T) {
	s := newShell(t)
	s.enter(t, "COUNT -- ADD 'secret'", "'add -- it';", "add", "'secret';", "COUNT 'a'; REMOVE 'secret';",
		"ADDD 'secret';", "FOR x IN ['secret'] { ADD x; }", "SHOW CORPORA;")
	want := []string{"COUNT  'add -- it';", "SHOW CORPORA;"}
	if got := s.enter(t).recall; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if info, err := os.Stat(s.history.path); err != nil || info.Mode() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
}

func TestHistoryIsTrimmed(t *testing.T) {
	s := newShell(t)
	s.enter(t)
	s.history.save(strings.Repeat("old;\n", 2*liner.HistoryLimit) + "new;")
	recall := s.enter(t).recall
	data, err := os.ReadFile(s.history.path)
	check(t, err)
	if len(recall) != liner.HistoryLimit || recall[len(recall)-1] != "new;" || string(data) != strings.Join(recall, "\n")+"\n" {
		t.Errorf("got %d entries and %d bytes", len(recall), len(data))
	}
}

func TestInterruptCancelsOneStatement(t *testing.T) {
	s := newShell(t)
	err := s.interruptibly(t.Context(), func(ctx context.Context) error {
		s.interrupts <- os.Interrupt
		<-ctx.Done()
		s.interrupts <- os.Interrupt // pressed twice
		return ctx.Err()
	})
	if screen := s.enter(t, "COUNT 'the';").screen.String(); err != context.Canceled || !strings.Contains(screen, "the,2") {
		t.Errorf("got %v, then %q", err, screen)
	}
}

func TestCompletion(t *testing.T) {
	s := newShell(t)
	for typed, want := range map[string]string{
		"PERP":                "PERPLEXITY",
		"COUNT 'café' IN new": "COUNT 'café' IN news",
		"prob 'a' using 1*kn": "prob 'a' using 1*kn(",
		"COUNT 'PERP":         "COUNT 'PERP ",
		"":                    " ",
	} {
		head, completions, tail := s.complete(typed+";", len([]rune(typed)))
		if len(completions) != 1 || head+completions[0] != want || tail != ";" {
			t.Errorf("%q: got %q, %q, %q", typed, head, completions, tail)
		}
	}
}
