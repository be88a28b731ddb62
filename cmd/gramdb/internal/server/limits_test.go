package server

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

const leastMemory = 64 << 20

func TestSharesAddUp(t *testing.T) {
	for _, memory := range []int64{leastMemory, 100 << 20, 1 << 30, 64 << 30} {
		for _, threads := range []int{1, 2, 64} {
			b, err := divide(memory, threads)
			if err != nil || b.slots < 2 || (b.slots+2)*b.share > memory || bodyCost*b.json > b.share/2 {
				t.Errorf("%d bytes on %d threads: %+v, %v", memory, threads, b, err)
			}
		}
	}
	if _, err := divide(leastMemory-1, 2); err == nil {
		t.Error("too little memory was accepted")
	}
}

func TestSizeLimits(t *testing.T) {
	f := start(t, Config{Write: true, Memory: leastMemory, Limits: Limits{MaxUpload: 100}})
	// A declared size is refused before any of the body is sent.
	f.hear(f.begin("query", asJSON, int(f.budget.json)+1, "")).refused(t, 413, "JSON body")
	f.hear(f.begin("add", asText, 1<<20, "")).refused(t, 413, "--max-upload")
	undeclared := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
	f.send("query", asJSON, undeclared(strings.Repeat(" ", int(f.budget.json)+1))).refused(t, 413, "JSON body")
	f.send("add", asText, undeclared(strings.Repeat("word ", 21))).refused(t, 413, "--max-upload")
	f.send("add", asText, undeclared(strings.Repeat("word ", 20))).gives(t, "[[main 1 21]]")
	f.counts("word", 20)
	many := strings.Repeat(`"", `, int(f.budget.values))
	f.post("score", asJSON, `{"texts": [`+many+`""]}`).refused(t, 413, "values")
	if a := f.post("score", asJSON, encode(Request{Text: &many})); a.err != nil {
		t.Errorf("commas in a text gave %v", a.err)
	}
	f.query(`COUNT "a"`+strings.Repeat(" ", int(f.budget.script))).refused(t, 413, "a query may have")

	if a := f.post("query", asJSON, encode(repeated(5, "PRINT $wide"))); a.err == nil || !strings.Contains(a.err.Message, "100 bytes") {
		t.Errorf("a long answer gave %d rows and %v", len(a.rows), a.err)
	}
	response := f.begin("query?corpus="+strings.Repeat("x", 2*maxHeader), asJSON, 0, "")
	if status, _ := io.ReadAll(io.LimitReader(response, 12)); string(status) != "HTTP/1.1 431" {
		t.Errorf("a long header gave %q", status)
	}
}

func TestFileLimit(t *testing.T) {
	f := start(t, Config{})
	form := strings.Repeat("--b\r\nContent-Disposition: form-data; filename=a\r\n\r\nx\r\n", maxFiles+1) + "--b--\r\n"
	f.post("score", "multipart/form-data; boundary=b", form).refused(t, 413, "10000 files")
}

func TestRowLimit(t *testing.T) {
	f := start(t, Config{Limits: Limits{MaxRows: 2}})
	f.query(`PRINT 1; PRINT 2`).gives(t, "[[1] [2]]")
	if a := f.query(`FIND "*"`); len(a.rows) != 2 || a.err == nil || !strings.Contains(a.err.Message, "--max-rows") {
		t.Errorf("got %v and %v", a.rows, a.err)
	}
}

func TestTimeLimit(t *testing.T) {
	f := start(t, Config{Write: true, Limits: Limits{Timeout: 50 * time.Millisecond}})
	f.hear(f.ask(endless())).refused(t, 504, "--timeout")

	// Nor is the wait for another process's lock endless.
	tx, err := f.other().Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback()
	f.query(`ADD "a"`).refused(t, 504, "50ms")
	f.post("add", asText, "a").refused(t, 504, "500ms")
}

func TestClientThatLeavesCancels(t *testing.T) {
	f := start(t, Config{Write: true})
	holding := endless()
	holding.Query = `BEGIN; ADD "never"; ` + holding.Query + `; COMMIT`
	for _, q := range []Request{endless(), holding} {
		conn := f.ask(q)
		f.admitted(1)
		time.Sleep(50 * time.Millisecond) // for the work to begin
		conn.Close()
		f.idle()
	}
	conn := f.begin("add", asText, 100, "never\n")
	f.admitted(1)
	conn.Close()
	f.idle()
	f.query(`ADD "later"`).gives(t, "[[main 1 2]]")
	f.counts("never", 0)
}

func TestConcurrencyLimits(t *testing.T) {
	f := start(t, Config{Memory: leastMemory})
	var conns []net.Conn
	for range f.budget.requests {
		conns = append(conns, f.begin("query", asJSON, 100, "{"))
	}
	f.admitted(f.budget.requests)
	f.hear(f.ask(Request{Query: "PRINT 1"})).refused(t, 503, "try again")
	f.generation() // health still answers

	for range f.budget.connections {
		conn, err := net.Dial("tcp", f.address)
		if err != nil {
			t.Fatal(err)
		}
		conns = append(conns, conn)
	}
	last := conns[len(conns)-1]
	last.SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := last.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a connection past the limit was kept")
	}
	for _, conn := range conns {
		conn.Close()
	}
	f.idle()
}

func TestStalledClientsAreDropped(t *testing.T) {
	f := start(t, Config{Write: true, Limits: Limits{Stall: 200 * time.Millisecond}})
	silent, err := net.Dial("tcp", f.address)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	deaf := f.ask(repeated(100, "PRINT $wide"))
	for _, conn := range []net.Conn{f.begin("query", asJSON, 9, "{"), f.begin("add", asText, 9, "a"), f.begin("score?live", asText, 9, "a")} {
		f.hear(conn).refused(t, 408, "200ms")
	}
	f.idle()
	if received, _ := io.Copy(io.Discard, deaf); received == 0 || received > 500<<20 {
		t.Errorf("a client that did not read was sent %d bytes", received)
	}
	silent.SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := io.Copy(io.Discard, silent); err != nil {
		t.Errorf("a silent connection was kept: %v", err)
	}
}

func TestSlowClientsHoldUpNobody(t *testing.T) {
	f := start(t, Config{Write: true, Memory: leastMemory})
	long := repeated(20, "PRINT $wide") // more than the system's buffers take
	writing := long
	writing.Query = `BEGIN; ADD "inside"; ` + long.Query + `; COMMIT`
	upload := f.begin("add", asText, len("slow words"), "slow ")
	deaf := []net.Conn{f.ask(writing)}
	for range f.budget.slots + 1 {
		deaf = append(deaf, f.ask(long))
		defer f.begin("score", asText, 100, "the cat").Close()
	}
	f.admitted(2*f.budget.slots + 4)

	eventually(t, "the script has committed", func() bool { return f.generation() > 1 })
	f.post("add", asJSON, `{"text": "quick"}`).gives(t, "[[main 1 2]]")
	f.counts("quick", 1)

	io.WriteString(upload, "words")
	f.hear(upload).gives(t, "[[main 1 3]]")
	for _, conn := range deaf {
		if a := f.hear(conn); a.err != nil || len(a.rows) < 20*20*20 {
			t.Errorf("a slow reader got %d rows and %v", len(a.rows), a.err)
		}
	}
}

func TestShutdown(t *testing.T) {
	t.Parallel()
	f := start(t, Config{Write: true})
	short, long := f.begin("add", asText, len("last words"), "last "), f.ask(endless())
	f.admitted(2)
	stopped := make(chan error)
	go func() { stopped <- f.stop() }()
	time.Sleep(50 * time.Millisecond) // for the shutdown to begin
	io.WriteString(short, "words")
	f.hear(short).gives(t, "[[main 1 3]]")
	f.hear(long).refused(t, 503, "shutting down")
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestLongRecords(t *testing.T) {
	f := start(t, Config{Write: true, Memory: leastMemory})
	long := strings.Repeat(strings.Repeat("x", 999)+" ", 2000)
	for _, endpoint := range []string{"score", "add"} {
		f.post(endpoint+"?name=a.jsonl", asText, `{"text": "`+long+`"}`).refused(t, 413, "a.jsonl, line 1: ")
	}
	f.post("score", asText, long+long).refused(t, 413, "--memory")
	if a := f.post("score?words", asText, long); a.err != nil || len(a.rows) != 2001 {
		t.Errorf("the words of a long line gave %d rows and %v", len(a.rows), a.err)
	}
	f.post("add", asText, long).gives(t, "[[main 1 2001]]")
}

func TestIdlePipesKeepNobodyWaiting(t *testing.T) {
	large := strings.Repeat("the cat\n", smallBuffer/4)
	for _, memory := range []int64{leastMemory, 1 << 30} {
		f := start(t, Config{Memory: memory})
		var pipes []net.Conn
		for range f.budget.live {
			pipes = append(pipes, f.begin("score?live", asText, 100, "the\n"))
		}
		eventually(t, "the pipes are open", func() bool { return f.live.Load() == f.budget.live })
		f.hear(f.begin("score?live", asText, 100, "")).refused(t, 503, "pipes")
		if a := f.post("score", asText, large); memory == leastMemory {
			a.refused(t, 503, "pipes")
		} else if len(a.rows) != smallBuffer/4 {
			t.Errorf("a large batch gave %d rows and %v", len(a.rows), a.err)
		}
		for _, pipe := range pipes {
			pipe.Close()
		}
		f.idle()
		if a := f.post("score?live", asText, "the"); len(a.rows) != 1 {
			t.Errorf("a later pipe gave %v", a.err)
		}
	}
}
