package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// A server is a gramdb serve that this program has started on loopback.
type server struct {
	address string // its host and port
	cmd     *exec.Cmd
	client  http.Client
}

func (b *bench) startServer(store string) (*server, error) {
	s := &server{client: http.Client{Transport: &http.Transport{}}} // which uses no proxy
	s.cmd = exec.CommandContext(b.ctx, b.gramdb, "serve", store, "--write", "--listen", "127.0.0.1:0")
	s.cmd.Dir, s.cmd.Env = b.dir, append(os.Environ(), "GRAMDB_TOKEN=")
	stderr, err := s.cmd.StderrPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	notices := bufio.NewReader(stderr)
	first, _ := notices.ReadString('\n')
	go io.Copy(io.Discard, notices) // a fault reaches the client too
	var found bool
	if _, s.address, found = strings.Cut(strings.TrimSpace(first), " at http://"); !found {
		return nil, errors.Join(fmt.Errorf("the server did not start: %s", first), s.stop())
	}
	return s, nil
}

func (s *server) pid() int { return s.cmd.Process.Pid }

// stop lets the server tidy up, where the system has a signal for that.
func (s *server) stop() error {
	s.client.CloseIdleConnections()
	defer s.cmd.Wait() // which reports the signal
	if s.cmd.Process.Signal(os.Interrupt) == nil {
		return nil
	}
	return s.cmd.Process.Kill()
}

// post returns the server's answer to a request, if that succeeded.
func (s *server) post(endpoint, mediaType string, body []byte) ([]byte, error) {
	response, err := s.client.Post("http://"+s.address+"/api/"+endpoint, mediaType, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	return body, checkDone(body)
}

// checkDone fails unless an answer ends as a successful one does.
func checkDone(answer []byte) error {
	if bytes.HasSuffix(answer, []byte(`{"done":true}`+"\n")) {
		return nil
	}
	return fmt.Errorf("the server answered %s", answer[max(0, len(answer)-600):])
}
