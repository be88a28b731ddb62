//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A process is a gramdb at work, in a folder that holds the store t.db.
type process struct {
	*exec.Cmd
	in     io.WriteCloser
	pipe   io.ReadCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func newFolder(t *testing.T) string {
	dir := t.TempDir()
	p := startProcess(t, dir, "add", "t.db", "-")
	io.WriteString(p.in, "the cat sat\nthe dog ran\n")
	p.in.Close()
	if err := p.Wait(); err != nil {
		t.Fatal(err, p.stderr.String())
	}
	return dir
}

func startProcess(t *testing.T, dir string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), "gramdb", args...)}
	p.Dir, p.Stderr = dir, &p.stderr
	p.in, _ = p.StdinPipe() // these fail only once started
	p.pipe, _ = p.StdoutPipe()
	p.out = bufio.NewReader(p.pipe)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// ask sends input, and waits for lines that begin as given.
func (p *process) ask(t *testing.T, input string, answers ...string) {
	t.Helper()
	io.WriteString(p.in, input)
	for _, want := range answers {
		if got, err := p.out.ReadString('\n'); !strings.HasPrefix(got, want) {
			t.Fatalf("after %q: got %q (%v), want %q", input, got, err, want)
		}
	}
}

func (p *process) ends(t *testing.T, status int, stderr string) {
	t.Helper()
	p.Wait()
	if p.ProcessState.ExitCode() != status || p.stderr.String() != stderr {
		t.Errorf("%v: got %v and %q, want status %d and %q", p.Args, p.ProcessState, p.stderr.String(), status, stderr)
	}
}

func TestAnswersBeforeInputEnds(t *testing.T) {
	dir := newFolder(t)
	p := startProcess(t, dir, "score", "t.db")
	p.ask(t, "the cat\n", "record\t", "1\tthe cat\t3\t0\t")
	p.ask(t, "\n", "2\t\t0\t0\t\t\n")
	p.Process.Signal(os.Interrupt)
	p.ends(t, exitFailed, "gramdb: interrupted\n")

	p = startProcess(t, dir, "filter", "t.db", "--max-oov", "0", "--format", "jsonl")
	p.ask(t, `{"text": "a cow"}`+"\n"+`{"text": "the dog"}`+"\n", `{"text": "the dog"}`)
	p.in.Close()
	p.ends(t, exitDone, "gramdb: kept 1, dropped 1: 1 over --max-oov 0\n")

	p = startProcess(t, dir, "query", "t.db")
	p.ask(t, "COUNT 'the';\n", "ngram\t", "the\t2\t")
	p.ask(t, "COUNT 'cat';", "cat\t1\t")
	p.Process.Signal(syscall.SIGTERM)
	p.ends(t, exitFailed, "gramdb: interrupted\n")
}

func TestInterruptedAddLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	p := startProcess(t, dir, "add", "new.db", "-", "--memory", "16M")
	p.ask(t, strings.Repeat("a b c d e f g h\n", 200_000)) // enough to spill
	p.Process.Signal(os.Interrupt)
	p.ends(t, exitFailed, "gramdb: interrupted\n")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	dir := newFolder(t)
	for command, input := range map[string]string{"score": "the cat\n", "query": "COUNT 'the';\n"} {
		p := startProcess(t, dir, command, "t.db")
		p.pipe.Close()
		p.ask(t, input)
		p.ends(t, exitDone, "")
	}
}

func TestWriteErrorsAreFailures(t *testing.T) {
	dir := newFolder(t)
	// Writing to a file that is open for reading fails on every system.
	readOnly, err := os.Open(filepath.Join(dir, "t.db", "GRAMDB"))
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	for _, line := range []string{
		"score t.db", "filter t.db --max-oov 1", "query t.db COUNT'the'", "info t.db", "check t.db",
		"backup t.db -", "add t.db -", "version", "completion bash", "--help", "--version",
	} {
		cmd := exec.Command("gramdb", strings.Fields(line)...)
		var stderr strings.Builder
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader("the cat\n"), readOnly, &stderr
		cmd.Run()
		if cmd.ProcessState.ExitCode() != exitFailed || strings.Count(stderr.String(), "cannot write to standard output") != 1 {
			t.Errorf("%s: got %v and %q", line, cmd.ProcessState, stderr.String())
		}
	}
}

func TestNoSyncFollowsTheAnswer(t *testing.T) {
	if err := exec.Command("strace", "true").Run(); err != nil {
		t.Skip("strace does not run here:", err)
	}
	trace := exec.Command("strace", "-f", "-e", "trace=fsync,fdatasync,msync,write", "gramdb", "query", "t.db", `COUNT "cat"`)
	trace.Dir = newFolder(t)
	out, err := trace.CombinedOutput()
	if _, after, answered := bytes.Cut(out, []byte("write(1,")); err != nil || !answered || bytes.Contains(after, []byte("sync(")) {
		t.Errorf("%v: %s", err, out)
	}
}
