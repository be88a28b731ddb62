package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gramdb/gramdb/store/text"
)

// A line is any line of an answer but a result's.
type line struct {
	Notice string `json:"notice,omitempty"`
	Output int64  `json:"output,omitempty"` // so many bytes of Request.Output's format follow
	Error  *Error `json:"error,omitempty"`
	Done   bool   `json:"done,omitempty"`
}

const doneLine = `{"done":true}` + "\n"

// An exchange is a request and its answer.
//
// The answer is held back until it is long or slow in coming, so that most
// failures can have a status, and most answers leave after their slot is free.
// Only an exchange that streams writes to the client before it finishes; any
// other spools, and so keeps nobody waiting however slowly its client reads.
type exchange struct {
	Request
	ctx     context.Context
	server  *Server
	w       http.ResponseWriter
	r       *http.Request
	years   text.Years // Request.Years, once read
	cleanup []func()

	mu        sync.Mutex // notices come from any goroutine
	buf       []byte
	held      spool
	mayStream bool // if there is room among the server's streams
	streaming bool
	results   bool // the answer has some, which count even if an error follows
	began     bool // the status is sent
	err       error
}

func (s *Server) newExchange(ctx context.Context, w http.ResponseWriter, r *http.Request) *exchange {
	return &exchange{ctx: ctx, server: s, w: w, r: r, held: spool{db: s.db}}
}

// acquire waits for a resource, which is held until the exchange ends.
func (x *exchange) acquire(resource *semaphore.Weighted, n int64) error {
	err := resource.Acquire(x.ctx, n)
	if err == nil {
		x.cleanup = append(x.cleanup, func() { resource.Release(n) })
	}
	return err
}

func (x *exchange) release() {
	x.held.close()
	for _, undo := range slices.Backward(x.cleanup) {
		undo()
	}
}

// The deadlines cannot be set on a ResponseWriter that has no connection to stall.

func (x *exchange) renewRead() {
	http.NewResponseController(x.w).SetReadDeadline(time.Now().Add(x.server.config.Stall))
}

func (x *exchange) renewWrite() {
	deadline := time.Now().Add(x.server.config.Stall)
	if limit, ok := x.ctx.Deadline(); ok && limit.Before(time.Now()) {
		deadline = limit.Add(x.server.config.Stall) // a last chance, which sipping cannot prolong
	}
	http.NewResponseController(x.w).SetWriteDeadline(deadline)
}

func appendLine(buf []byte, l line) []byte {
	encoded, _ := json.Marshal(l) // which cannot fail on these types
	return append(append(buf, encoded...), '\n')
}

func (x *exchange) notice(message string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.buf = appendLine(x.buf, line{Notice: message})
	x.spill(false)
}

// Write takes results: whole lines, or else any bytes of Request.Output's format.
func (x *exchange) Write(p []byte) (int, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.Output != "" {
		x.buf = appendLine(x.buf, line{Output: int64(len(p))})
	}
	if len(p) >= smallBuffer {
		x.pass(x.buf, p)
		x.buf = x.buf[:0]
	} else {
		x.buf = append(x.buf, p...)
		x.spill(false)
	}
	return len(p), x.err
}

// flush sends what there is now, if the exchange can stream.
func (x *exchange) flush() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.spill(true)
	return x.err
}

func (x *exchange) spill(now bool) {
	if len(x.buf) >= smallBuffer || now && len(x.buf) > 0 && x.canStream() {
		x.pass(x.buf)
		x.buf = x.buf[:0]
	}
}

func (x *exchange) canStream() bool {
	if !x.streaming && x.mayStream && x.server.streams.TryAcquire(1) {
		x.streaming, x.cleanup = true, append(x.cleanup, func() { x.server.streams.Release(1) })
	}
	return x.streaming
}

func (x *exchange) pass(pieces ...[]byte) {
	if x.canStream() {
		x.send(pieces...)
		if x.err == nil {
			x.err = http.NewResponseController(x.w).Flush()
		}
		return
	}
	for _, piece := range pieces {
		if x.err == nil {
			_, x.err = x.held.Write(piece)
		}
	}
}

// send writes to the client, beginning with what was spooled.
func (x *exchange) send(pieces ...[]byte) {
	client := writerFunc(func(p []byte) (n int, err error) {
		for piece := range slices.Chunk(p, 8*smallBuffer) {
			x.renewWrite()
			if _, err := x.w.Write(piece); err != nil {
				return 0, err
			}
		}
		return len(p), nil
	})
	if !x.began {
		x.began = true
		x.w.Header()["Content-Type"] = []string{"application/x-ndjson"}
		if x.held.size > 0 && x.err == nil {
			_, x.err = io.Copy(client, x.held.from(0))
		}
	}
	for _, piece := range pieces {
		if x.err == nil {
			_, x.err = client.Write(piece)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// finish ends the answer with its outcome.
func (x *exchange) finish(err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.err != nil && !x.began { // the spool failed
		err, x.results = x.err, false
	}
	switch {
	case err == nil:
		x.send(append(x.buf, doneLine...))
	case x.began || x.results:
		x.send(appendLine(x.buf, line{Error: x.server.describe(err)}))
	default:
		x.renewWrite()
		refuse(x.w, x.server.describe(err))
	}
}
