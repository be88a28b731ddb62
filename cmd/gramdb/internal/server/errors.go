package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// An Error is a failure as a client is told of it.
type Error struct {
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
	Hint    string `json:"hint,omitempty"`
	// Status is the HTTP status, or what it would be had the answer not begun.
	Status int `json:"status"`
}

// Error words the failure as it would be worded without a server.
func (e *Error) Error() string {
	if e.Column == 0 && e.Line > 0 {
		return (&text.LineError{Name: e.File, Line: e.Line, Err: errors.New(e.Message)}).Error()
	}
	return (&query.Error{File: e.File, Line: e.Line, Column: e.Column, Message: e.Message, Excerpt: e.Excerpt, Hint: e.Hint}).Error()
}

func refusal(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

var (
	errReadOnly = &Error{Status: http.StatusForbidden, Message: "the server is read-only; to change the store, start it with --write"}
	errShutdown = &Error{Status: http.StatusServiceUnavailable, Message: "the server is shutting down"}
)

// cause says why an exchange was cancelled, if that is how it failed.
func (x *exchange) cause(err error) error {
	if _, refused := errors.AsType[*Error](err); err == nil || refused || x.ctx.Err() == nil {
		return err
	}
	if err = context.Cause(x.ctx); err == context.Canceled && x.Live {
		// net/http takes a stalled client for one that has left, which would hear nothing.
		return x.brokenBody(os.ErrDeadlineExceeded)
	}
	return err
}

// brokenBody explains a failure to read from the client.
func (x *exchange) brokenBody(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refusal(http.StatusRequestTimeout, "the server waited %v for the body, which is the limit", x.server.config.Stall)
	}
	return refusal(http.StatusBadRequest, "cannot read the body: %v", err)
}

func (s *Server) describe(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Status: statusOf(err), Message: err.Error()}
	if q, ok := errors.AsType[*query.Error](err); ok {
		e.Message, e.File, e.Line, e.Column, e.Excerpt, e.Hint = q.Message, q.File, q.Line, q.Column, q.Excerpt, q.Hint
	} else if bad, ok := err.(*text.LineError); ok {
		e.Message, e.File, e.Line = bad.Err.Error(), bad.Name, bad.Line
	}
	switch {
	case errors.Is(err, query.ErrNoFiles):
		e.Hint = "a server reads neither its own files nor yours; send the text as a string, or with gramdb score, add or remove"
	case errors.Is(err, store.ErrMemory), e.Status == http.StatusRequestEntityTooLarge:
		e.Hint = fmt.Sprintf("a request has 1/%d of the server's --memory", s.budget.slots+2)
	case e.Status >= http.StatusInternalServerError:
		s.config.Notice(e.Message)
	}
	return e
}

func statusOf(err error) int {
	_, missing := errors.AsType[*store.NotFoundError](err)
	_, onDisk := errors.AsType[*fs.PathError](err)
	_, renaming := errors.AsType[*os.LinkError](err)
	_, tooLong := errors.AsType[*text.TooLongError](err)
	switch {
	case tooLong:
		return http.StatusRequestEntityTooLarge
	case missing:
		return http.StatusNotFound
	case errors.Is(err, query.ErrNoFiles), errors.Is(err, query.ErrReadOnly):
		return http.StatusForbidden
	case errors.Is(err, store.ErrNotAdded):
		return http.StatusConflict
	case errors.Is(err, store.ErrNoSpace):
		return http.StatusInsufficientStorage
	case onDisk, renaming, errors.Is(err, store.ErrCorrupt), errors.Is(err, store.ErrNoStore), errors.Is(err, store.ErrNewerFormat):
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

// refuse answers with nothing but an error.
func refuse(w http.ResponseWriter, e *Error) {
	switch e.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	sendJSON(w, e.Status, line{Error: e})
}

func sendJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(value) // fails only if the client has left
}
