//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// soakVariable sets how long TestSoak runs, such as 1m.
const soakVariable = "GRAMDB_TEST_SOAK"

// A scribe adds the sentences "w0 n1", "w0 n2" and so on, each beside "w0 twin".
type scribe struct {
	name               string
	sent, acknowledged atomic.Int64
}

// TestSoak has 32 clients read while 4 write, and kills the server in mid-flow.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv(soakVariable), "3s"))
	if err != nil {
		t.Fatal(err)
	}
	dir := newFolder(t)
	s := startServer(t, dir, "--write")
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: time.Minute}
	defer client.CloseIdleConnections()

	var (
		killed  atomic.Bool
		reads   atomic.Int64
		clients sync.WaitGroup
		scribes [4]scribe
	)
	repeat := func(request func() error) {
		clients.Go(func() {
			for !killed.Load() && !t.Failed() {
				if err := request(); err != nil && !(killed.Load() && errors.Is(err, errNoAnswer)) {
					t.Error(err)
				}
			}
		})
	}
	for i := range scribes {
		w := &scribes[i]
		w.name = fmt.Sprint("w", i)
		repeat(func() error { return w.write(client, s.url, i%2 == 0) })
		for range 8 {
			repeat(func() error { reads.Add(1); return w.read(client, s.url) })
		}
	}
	var memory []int
	for range 30 {
		time.Sleep(length / 30)
		memory = append(memory, anonymousKiB(s.Process.Pid))
	}
	// A server that is always writing still lets other processes have a turn.
	runGramdb(t, dir, "local\n", "add", "t.db", "-").says(t, exitDone, "main\t1\t2")
	killed.Store(true)
	s.Process.Kill()
	clients.Wait()

	s = startServer(t, dir)
	for i := range scribes {
		w := &scribes[i]
		if err := w.read(client, s.url); err != nil || w.acknowledged.Load() == 0 {
			t.Errorf("after the kill, with %d writes of %s acknowledged: %v", w.acknowledged.Load(), w.name, err)
		}
		t.Logf("%s made %d writes", w.name, w.acknowledged.Load())
	}
	runGramdb(t, dir, "", "check", "t.db").says(t, exitDone, "")

	// Memory saws up and down between collections, so peaks are compared.
	early, late := slices.Max(memory[:20]), slices.Max(memory[20:])
	t.Logf("%d reads; memory in KiB: %v", reads.Load(), memory)
	if late > early*3/2 {
		t.Errorf("memory grew from %d KiB to %d KiB", early, late)
	}
}

func (w *scribe) write(client *http.Client, url string, asStatement bool) error {
	text := fmt.Sprintf("%s n%d\n%[1]s twin", w.name, w.sent.Add(1))
	endpoint, request := "/api/add", map[string]any{"text": text}
	if asStatement {
		endpoint, request = "/api/query", map[string]any{"query": "ADD $text", "params": request}
	}
	_, err := lastRow(client, url+endpoint, request)
	if err == nil {
		w.acknowledged.Add(1)
	}
	return err
}

// read takes counts in one statement. They must be those after some whole number
// of writes, from all that were acknowledged before to all that were sent after.
func (w *scribe) read(client *http.Client, url string) error {
	least := w.acknowledged.Load()
	row, err := lastRow(client, url+"/api/query", map[string]any{
		"query":  "PRINT (COUNT $twin), (COUNT $name), (COUNT $newest)",
		"params": map[string]any{"twin": w.name + " twin", "name": w.name, "newest": fmt.Sprintf("%s n%d", w.name, least)},
	})
	if err != nil {
		return err
	}
	most := w.sent.Load()
	if writes := row[0].(float64); writes < float64(least) || writes > float64(most) || row[1] != 2*writes || row[2] != float64(min(least, 1)) {
		return fmt.Errorf("%s has the counts %v after %d to %d writes", w.name, row, least, most)
	}
	return nil
}

var errNoAnswer = errors.New("no answer")

func lastRow(client *http.Client, url string, request map[string]any) ([]any, error) {
	body, _ := json.Marshal(request)
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %v", errNoAnswer, err)
	}
	lines := strings.Split(strings.TrimSpace(string(body)), "\n")
	var last struct{ Row []any }
	if n := len(lines); n < 3 || lines[n-1] != `{"done":true}` || json.Unmarshal([]byte(lines[n-2]), &last) != nil || len(last.Row) != 3 {
		return nil, fmt.Errorf("%s answered %s", url, body)
	}
	return last.Row, nil
}

// anonymousKiB is a process's own memory on Linux, and 0 elsewhere.
func anonymousKiB(pid int) (kib int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status); match != nil {
		kib, _ = strconv.Atoi(string(match[1]))
	}
	return kib
}
