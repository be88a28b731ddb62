// Package server answers HTTP requests about one store, and is the client of
// such a server. docs/server.md describes the API.
//
// Requests that read take turns in a few slots, each with a share of the memory
// budget and a session that keeps its snapshot and models from one request to the
// next. Requests that write queue for one goroutine, which commits small changes
// together. No request holds a slot or the write lock while its upload arrives,
// and none holds the lock while its answer leaves.
package server

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/server/page"
	"github.com/gramdb/gramdb/store"
)

// A Config says what to serve and to whom. Zero limits stand for the defaults.
type Config struct {
	Dir     string // of the store, which must exist
	Memory  int64  // for all requests together
	Threads int
	Notice  func(string) // hears what the operator should know

	Listen string   // host:port; DefaultListen if empty
	Hosts  []string // further names by which clients may call the server
	Token  string
	Write  bool
	Limits
}

// A Server is an http.Handler for a store.
type Server struct {
	config Config
	budget budget
	guard  guard
	db     *store.DB
	mux    *http.ServeMux

	requests                                atomic.Int64 // at work or waiting
	live                                    atomic.Int64 // requests that score their bodies as they arrive
	open                                    sync.RWMutex // shared by requests, so that Close can wait
	slots, streams, uploads, bodies, values *semaphore.Weighted

	sessions sessions
	scripts  scripts
	writer   *writer

	stop       context.CancelFunc
	background sync.WaitGroup
}

// New opens the store. The caller closes the Server.
func New(config Config) (*Server, error) {
	config.Listen = cmp.Or(config.Listen, DefaultListen)
	config.Limits = config.Limits.orDefaults()
	if config.Notice == nil {
		config.Notice = func(string) {}
	}
	s := &Server{config: config, mux: http.NewServeMux(), writer: newWriter(config.Notice)}
	var err error
	if s.guard, err = newGuard(config); err != nil {
		return nil, err
	}
	if s.budget, err = divide(config.Memory, config.Threads); err != nil {
		return nil, err
	}
	s.db, err = store.Open(config.Dir, store.Options{Memory: s.budget.share, Threads: config.Threads, Notice: s.writer.notice})
	if err != nil {
		return nil, err
	}
	s.writer.db, s.sessions.db, s.sessions.most = s.db, s.db, int(s.budget.slots)
	s.slots = semaphore.NewWeighted(s.budget.slots)
	s.streams = semaphore.NewWeighted(s.budget.streams)
	s.uploads = semaphore.NewWeighted(maxUploads)
	s.bodies = semaphore.NewWeighted(s.budget.share / 2)
	s.values = semaphore.NewWeighted(s.budget.values)

	s.mux.Handle("/api/query", s.endpoint(config.Timeout, s.query))
	s.mux.Handle("/api/score", s.endpoint(bulkFactor*config.Timeout, s.score))
	s.mux.Handle("/api/add", s.endpoint(bulkFactor*config.Timeout, s.add))
	s.mux.Handle("/api/remove", s.endpoint(bulkFactor*config.Timeout, s.remove))
	s.mux.Handle("/", page.Handler())
	s.mux.HandleFunc("/api/health", s.health)
	s.mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, refusal(http.StatusNotFound, "there is no %s; use /api/query, score, add, remove or health", r.URL.Path))
	})

	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.background.Go(func() { s.writer.run(ctx) })
	s.background.Go(func() { s.sessions.expire(ctx) })
	return s, nil
}

// Close waits for the requests at work, refuses any more, and releases the store.
// It is called once.
func (s *Server) Close() error {
	s.open.Lock()
	s.stop()
	s.background.Wait()
	return s.db.Close()
}

// ServeHTTP answers a request that passes the guards.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header())
	if err := s.guard.check(r); err != nil {
		refuse(w, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Serve answers on a listener until ctx is done. It then gives the requests at
// work a moment to finish, and cancels those that do not.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	requests, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	var connections atomic.Int64
	server := &http.Server{
		Handler:        s,
		ReadTimeout:    s.config.Stall, // an upload renews this as it goes
		WriteTimeout:   s.config.Stall, // and an answer this
		IdleTimeout:    idleConnection,
		MaxHeaderBytes: maxHeader,
		ErrorLog:       log.New(noticeWriter(s.config.Notice), "", 0),
		BaseContext:    func(net.Listener) context.Context { return requests },
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				connections.Add(-1)
			} else if state == http.StateNew && connections.Add(1) > s.budget.connections {
				conn.Close()
			}
		},
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	timer := time.AfterFunc(grace, func() { cancel(errShutdown) })
	defer timer.Stop()
	last, done := context.WithTimeout(context.Background(), grace+grace/4)
	defer done()
	if err := server.Shutdown(last); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

type noticeWriter func(string)

func (notice noticeWriter) Write(line []byte) (int, error) {
	notice(string(line[:len(line)-1]))
	return len(line), nil
}

// endpoint admits a POST, limits its time, and ends its answer.
func (s *Server) endpoint(limit time.Duration, handle func(*exchange) error) http.HandlerFunc {
	late := refusal(http.StatusGatewayTimeout, "the request took more than %v, which is the limit; ask for less, or raise the server's --timeout", limit)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			refuse(w, refusal(http.StatusMethodNotAllowed, "%s takes POST", r.URL.Path))
			return
		}
		if !s.open.TryRLock() {
			refuse(w, errShutdown)
			return
		}
		defer s.open.RUnlock()
		defer s.requests.Add(-1)
		if s.requests.Add(1) > s.budget.requests {
			refuse(w, refusal(http.StatusServiceUnavailable, "the server has %d requests already, which is the limit; try again shortly", s.budget.requests))
			return
		}
		ctx, cancel := context.WithTimeoutCause(r.Context(), limit, late)
		defer cancel()
		x := s.newExchange(ctx, w, r)
		defer x.release()
		x.finish(x.cause(handle(x)))
	}
}

// health needs no slot, so that it answers however busy the server is.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, refusal(http.StatusMethodNotAllowed, "%s takes GET", r.URL.Path))
		return
	}
	snapshot, err := s.db.Snapshot()
	if err != nil {
		refuse(w, refusal(http.StatusInternalServerError, "%v", err))
		return
	}
	generation := snapshot.Generation()
	snapshot.Close()
	sendJSON(w, http.StatusOK, map[string]any{"status": "ok", "write": s.config.Write, "generation": generation})
}
