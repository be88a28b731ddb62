//go:build unix

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
	"github.com/gramdb/gramdb/store"
)

// A served is gramdb serve at work on t.db, on a loopback port of its own.
type served struct {
	*exec.Cmd
	url     string
	notices *bufio.Reader
}

func startServer(t *testing.T, dir string, flags ...string) *served {
	s := &served{Cmd: exec.CommandContext(t.Context(), "gramdb", append([]string{"serve", "t.db", "--listen", "127.0.0.1:0"}, flags...)...)}
	s.Dir, s.Env = dir, append(os.Environ(), server.TokenVariable+"=")
	stderr, _ := s.StderrPipe() // fails only once started
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Wait() })
	s.notices = bufio.NewReader(stderr)
	first, _ := s.notices.ReadString('\n')
	_, url, found := strings.Cut(strings.TrimSpace(first), " at ")
	if s.url = url; !found {
		t.Fatalf("the server said %q", first)
	}
	return s
}

// An outcome is all that a user sees of a command.
type outcome struct {
	status         int
	stdout, stderr string
}

func runGramdb(t *testing.T, dir, stdin string, args ...string) outcome {
	p := startProcess(t, dir, args...)
	go func() {
		io.WriteString(p.in, stdin)
		p.in.Close()
	}()
	out, _ := io.ReadAll(p.out)
	p.Wait()
	return outcome{p.ProcessState.ExitCode(), string(out), p.stderr.String()}
}

func (o outcome) says(t *testing.T, status int, want string) {
	t.Helper()
	if o.status != status || !strings.Contains(o.stdout+o.stderr, want) {
		t.Errorf("got %+v, want status %d and %q", o, status, want)
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		os.MkdirAll(filepath.Dir(path), 0o777) // if that fails, so does the write
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestURLGivesWhatTheStoreGives(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	io.WriteString(z, `{"id": 1, "body": "the cat ran"}`+"\n"+`{"body": "a cow", "tags": [1]}`+"\n")
	z.Close()
	files := map[string]string{
		"texts/a \"é\".txt": "Hello, world.\r\n", "texts/b.txt": "the cow sat\n", "r.jsonl.gz": packed.String(),
		"latin.txt": "caf\xe9 cat\n", "wide.txt": "\xff\xfea\x00 \x00b\x00\n\x00", "empty.txt": "",
		"good.gq": "\uFEFFLET n = (COUNT $w);\r\nPRINT n", "bad.gq": "COUNT 'cat';\nASSERT 1 > 2",
	}
	local, remote := newFolder(t), newFolder(t)
	writeFiles(t, local, files)
	writeFiles(t, remote, files)
	s := startServer(t, remote, "--write")
	for _, c := range []struct {
		status int
		stdin  string
		args   []string
	}{
		{0, "", []string{"add", "texts", "wide.txt"}},
		{0, "", []string{"add", "texts/b.txt", "empty.txt", "--once"}},
		{0, "", []string{"add", "texts", "--corpus", "low", "--order", "2", "--lowercase", "--output", "json"}},
		{1, "", []string{"add", "texts", "--corpus", "low", "--lowercase=false"}},
		{0, `{"body": "piped"}`, []string{"add", "-", "r.jsonl.gz", "--field", "body", "--format", "jsonl"}},
		{0, "text,n\nhen,7\n", []string{"add", "-", "--format", "csv", "--weight", "n"}},
		{1, "", []string{"add", "texts", "latin.txt"}},
		{1, "", []string{"add", "texts", "missing.txt"}},
		{0, "", []string{"add", "latin.txt", "--encoding", "windows-1252"}},
		{0, "", []string{"add", "texts", "--corpus", "bytes", "--tokens", "exact"}},
		{0, "", []string{"remove", "texts/b.txt"}},
		{1, "", []string{"remove", "texts/b.txt"}},
		{0, "", []string{"query", "FOR e IN (SHOW HISTORY) { PRINT e.action, e.source, e.hash }"}},
		{0, "", []string{"query", `FIND "*" IN bytes; PROB "cow" USING mle(); SHOW STATS; FIND "none"`}},
		{0, "", []string{"query", `NEXT "the" LIMIT 3`, "--output", "table", "--using", "kn(order=2)"}},
		{0, "", []string{"query", "-f", "good.gq", "--set", "w=hello,", "--corpus", "low", "--output", "csv"}},
		{1, "", []string{"query", "-f", "bad.gq"}},
		{1, "", []string{"query", "CUONT 'a'"}},
		{1, "", []string{"query", "PROB 'a'", "--using", "kn(ordr=2)"}},
		{0, "ADD 'x y'; COUNT 'x y'", []string{"query"}},
		{0, "", []string{"query"}},
		{0, "", []string{"score", "r.jsonl.gz", "--field", "body", "--output", "json"}},
		{0, "", []string{"score", "texts", "latin.txt", "--skip-bad-lines", "--words", "--no-end"}},
		{0, "", []string{"score", "texts", "--as-written"}},
		{0, strings.Repeat("the cat sat\n\n", 20000), []string{"score"}},
		{0, "", []string{"score"}},
	} {
		with := func(db string) []string { return slices.Insert(slices.Clone(c.args), 1, db) }
		want, got := runGramdb(t, local, c.stdin, with("t.db")...), runGramdb(t, remote, c.stdin, with(s.url)...)
		if got != want || got.status != c.status {
			t.Errorf("%q should end with %d:\nthe store gave %.600s\nthe URL gave   %.600s", c.args, c.status, fmt.Sprint(want), fmt.Sprint(got))
		}
	}
	runGramdb(t, remote, "", "query", s.url, `SCORE FILE "texts/b.txt"`).says(t, exitFailed, "neither its own files nor yours")
	runGramdb(t, remote, "", "info", s.url).says(t, exitUsage, "needs a store's folder")

	p := startProcess(t, remote, "score", s.url)
	p.ask(t, "the cat\n", "record\t", "1\tthe cat\t3\t0\t")
	p.ask(t, "\n", "2\t\t0\t0\t\t\n")
	p.Process.Signal(os.Interrupt)
	p.ends(t, exitFailed, "gramdb: interrupted\n")

	// An error is heard while the input is still open.
	p = startProcess(t, remote, "score", s.url, "--corpus", "none")
	if p.Wait(); !strings.Contains(p.stderr.String(), `"none"`) {
		t.Errorf("got %q", &p.stderr)
	}
}

func TestRedirectedFileNeedsNoLivePlace(t *testing.T) {
	t.Parallel()
	dir := newFolder(t)
	writeFiles(t, dir, map[string]string{"in.txt": "the dog\n"})
	s := startServer(t, dir) // which has two
	for range 2 {
		startProcess(t, dir, "score", s.url).ask(t, "the cat\n", "record\t")
	}
	runGramdb(t, dir, "the dog\n", "score", s.url).says(t, exitFailed, "send a file")
	cmd := exec.Command("sh", "-c", "gramdb score "+s.url+" < in.txt")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "1\tthe dog\t") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestTokenAndShutdown(t *testing.T) {
	const token = "a-token-of-enough-length"
	t.Setenv(server.TokenVariable, "")
	dir := newFolder(t)
	writeFiles(t, dir, map[string]string{"token.txt": "\uFEFF" + token + "\r\n", "big.txt": strings.Repeat("word\n", 1<<20)})
	s := startServer(t, dir, "--token-file", "token.txt")
	runGramdb(t, dir, "", "query", s.url, "PRINT 7").says(t, exitFailed, "$"+server.TokenVariable)
	runGramdb(t, dir, "", "query", s.url+"/", "PRINT 7", "--token-file", "token.txt").says(t, exitDone, "7\n7\n")
	for _, url := range []string{s.url + "?token=" + token, strings.Replace(s.url, "//", "//me:"+token+"@", 1)} {
		if o := runGramdb(t, dir, "", "query", url, "PRINT 7"); o.status != exitUsage || strings.Contains(o.stderr, token) {
			t.Errorf("a token in the URL gave %+v", o)
		}
	}
	t.Setenv(server.TokenVariable, token)
	runGramdb(t, dir, "", "score", s.url).says(t, exitDone, "record")
	runGramdb(t, dir, "", "add", s.url, "big.txt").says(t, exitFailed, "--write")

	s.Process.Signal(syscall.SIGTERM)
	rest, _ := io.ReadAll(s.notices)
	records, _ := filepath.Glob(filepath.Join(dir, "t.db", "*server*"))
	if err := s.Wait(); err != nil || len(rest) > 0 || records != nil {
		t.Errorf("the server ended with %v, said %q and left %v", err, rest, records)
	}
}

func TestAnswerThatBreaksOffIsAnError(t *testing.T) {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		io.WriteString(w, `{"output":2}`+"\n1\n")
	}))
	defer mock.Close()
	runGramdb(t, t.TempDir(), "", "query", mock.URL, "PRINT 1").says(t, exitFailed, "broke off")
}

func TestLocalCommandsBesideAServer(t *testing.T) {
	dir := newFolder(t)
	s := startServer(t, dir, "--write")
	for _, args := range [][]string{{"add", "t.db", "-"}, {"add", "t.db", "-"}, {"remove", "t.db", "-"}, {"score", "t.db"}, {"query", "t.db", "PRINT 1"}} {
		runGramdb(t, dir, "local\n", args...).says(t, exitDone, "t.db is being served at "+s.url)
	}
	runGramdb(t, dir, "", "query", s.url, `COUNT "local"`).says(t, exitDone, "local\t1\t")
	runGramdb(t, dir, "", "check", "t.db").says(t, exitDone, "")

	db, err := store.Open(filepath.Join(dir, "t.db"), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.Update(t.Context(), func(*store.Tx) error {
		return awaitServer(t.Context(), db, 20*time.Millisecond)
	})
	if err == nil || !strings.Contains(err.Error(), s.url) {
		t.Errorf("waiting for a lock that stays held gave %v", err)
	}

	s.Process.Kill()
	s.Wait()
	if o := runGramdb(t, dir, "", "query", "t.db", "PRINT 1"); o != (outcome{stdout: "1\n1\n"}) {
		t.Errorf("after a kill: %+v", o)
	}
}
