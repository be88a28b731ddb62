package server

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

const (
	asJSON = "application/json"
	asText = "text/plain"
	secret = "a-token-of-enough-length"
)

// A fixture is a server of a small store, on a loopback port of its own.
type fixture struct {
	*Server
	t       *testing.T
	address string
	stop    func() error
}

func newStore(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "t.db")
	db, err := store.Open(dir, store.Options{Create: true})
	if err == nil {
		defer db.Close()
		_, err = db.Add(t.Context(), store.Update{}, text.String("the cat sat\nthe dog ran\nthe cat ran <script>"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func start(t *testing.T, config Config) *fixture {
	config.Dir, config.Threads = newStore(t), 2
	s, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()
	f := &fixture{Server: s, t: t, address: listener.Addr().String()}
	f.stop = sync.OnceValue(func() error {
		cancel()
		defer s.Close()
		return <-served
	})
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		if err := f.stop(); err != nil {
			t.Error(err)
		}
	})
	return f
}

// An answer is a response, taken apart.
type answer struct {
	status  int
	columns []string
	rows    [][]any
	notices []string
	err     *Error
}

func readAnswer(t *testing.T, response *http.Response) (a answer) {
	t.Helper()
	defer response.Body.Close()
	a.status = response.StatusCode
	for lines := json.NewDecoder(response.Body); ; {
		var l struct {
			line
			Columns []string
			Row     []any
		}
		switch err := lines.Decode(&l); {
		case err != nil:
			t.Errorf("the answer has no last line: %v", err)
			return a
		case l.Done || l.Error != nil:
			if a.err = l.Error; lines.More() {
				t.Error("the answer goes on after its last line")
			}
			return a
		case l.Columns != nil:
			a.columns = l.Columns
		case l.Row != nil:
			a.rows = append(a.rows, l.Row)
		default:
			a.notices = append(a.notices, l.Notice)
		}
	}
}

func (f *fixture) send(endpoint, kind string, body io.Reader) answer {
	f.t.Helper()
	response, err := http.Post("http://"+f.address+"/api/"+endpoint, kind, body)
	if err != nil {
		f.t.Error(err)
		return answer{}
	}
	return readAnswer(f.t, response)
}

func (f *fixture) post(endpoint, kind, body string) answer {
	f.t.Helper()
	return f.send(endpoint, kind, strings.NewReader(body))
}

func (f *fixture) query(source string) answer {
	f.t.Helper()
	return f.post("query", asJSON, encode(Request{Query: source}))
}

func encode(q Request) string {
	body, _ := json.Marshal(q)
	return string(body)
}

// gives checks that the request succeeded with rows that print as want.
func (a answer) gives(t *testing.T, want string) {
	t.Helper()
	if got := fmt.Sprint(a.rows); a.status != http.StatusOK || a.err != nil || got != want {
		t.Errorf("got status %d, rows %s and error %v; want %s", a.status, got, a.err, want)
	}
}

func (a answer) refused(t *testing.T, status int, message string) {
	t.Helper()
	if a.status != status || a.err == nil || a.err.Status != status || !strings.Contains(a.err.Error(), message) || a.rows != nil {
		t.Errorf("got status %d, %d rows and error %v; want %d and %q", a.status, len(a.rows), a.err, status, message)
	}
}

func (f *fixture) counts(phrase string, want float64) {
	f.t.Helper()
	if a := f.query(fmt.Sprintf("COUNT %q", phrase)); len(a.rows) != 1 || a.rows[0][1] != want {
		f.t.Errorf("COUNT %q gave %v and error %v, want %v", phrase, a.rows, a.err, want)
	}
}

// begin sends a request's head, which promises a body of some size, and the start of that.
func (f *fixture) begin(endpoint, kind string, size int, body string) net.Conn {
	conn, err := net.Dial("tcp", f.address)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(20 * time.Second))
	fmt.Fprintf(conn, "POST /api/%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", endpoint, kind, size, body)
	return conn
}

// ask sends a whole query, and leaves the answer unread.
func (f *fixture) ask(q Request) net.Conn {
	body := encode(q)
	return f.begin("query", asJSON, len(body), body)
}

func (f *fixture) hear(conn net.Conn) answer {
	f.t.Helper()
	conn.SetDeadline(time.Now().Add(time.Minute))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		f.t.Fatal(err)
	}
	return readAnswer(f.t, response)
}

// repeated runs a statement n×n×n times, in which $wide is a kilobyte of text.
func repeated(n int, statement string) Request {
	list := make([]any, n)
	for i := range list {
		list[i] = i
	}
	return Request{
		Query:  "FOR a IN $list { FOR b IN $list { FOR c IN $list { " + statement + " } } }",
		Params: map[string]any{"list": list, "wide": strings.Repeat("x", 1000)},
	}
}

func endless() Request { return repeated(3000, "ASSERT a >= 0") }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func hasRoom(resource *semaphore.Weighted, n int64) bool {
	free := resource.TryAcquire(n)
	if free {
		resource.Release(n)
	}
	return free
}

// admitted waits until at least n requests are in.
func (f *fixture) admitted(n int64) {
	f.t.Helper()
	eventually(f.t, "the requests are in", func() bool { return f.requests.Load() >= n })
}

func (f *fixture) idle() {
	f.t.Helper()
	eventually(f.t, "no request is at work", func() bool { return f.requests.Load() == 0 && hasRoom(f.slots, f.budget.slots) })
}

// other opens the store as another process would.
func (f *fixture) other() *store.DB {
	db, err := store.Open(f.config.Dir, store.Options{})
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { db.Close() })
	return db
}

func (f *fixture) generation() (generation uint64) {
	response, err := http.Get("http://" + f.address + "/api/health")
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	var health struct{ Generation uint64 }
	if err := json.NewDecoder(response.Body).Decode(&health); err != nil || health.Generation == 0 {
		f.t.Fatalf("health: %+v, %v", health, err)
	}
	return health.Generation
}
