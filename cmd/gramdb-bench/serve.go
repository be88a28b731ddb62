package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	servedStore      = "served.db"
	readers, writers = 32, 4
	loadTime         = 3 * time.Second
)

// serve measures gramdb serve on loopback, with the clients on the same cores.
func (b *bench) serve() (err error) {
	if err := b.needStore(); err != nil {
		return err
	}
	if err := b.copyStore(servedStore); err != nil {
		return err
	}
	server, err := b.startServer(servedStore)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()

	local, remote := b.ours("score", servedStore, testFile), b.ours("score", "http://"+server.address, testFile)
	local.stdout, remote.stdout = "local.tsv", "remote.tsv"
	s, err := warmTurns(b.runs, b.job(remote), b.job(local))
	if err != nil {
		return err
	}
	ours, oursErr := os.ReadFile(b.path(remote.stdout))
	theirs, theirsErr := os.ReadFile(b.path(local.stdout))
	if err := errors.Join(oursErr, theirsErr); err != nil {
		return err
	} else if !bytes.Equal(ours, theirs) {
		return errors.New("the server's scores differ from the command's")
	}
	b.compare("score of each test line through the server (CPU and peak are the client's)", timing(s[0]), "score on the store", timing(s[1]))
	return b.loadServer(server.address)
}

func (b *bench) loadServer(address string) error {
	lines, err := head(b.path(testFile), 5000)
	if err != nil {
		return err
	}
	var bound, literal, adds requests
	for _, line := range lines {
		adds.add(address, "add", map[string]any{"text": line})
		words := strings.Fields(line)
		for i, word := range words {
			context := strings.Join(words[max(0, i-b.order+1):i], " ")
			bound.add(address, "query", map[string]any{"query": "PROB $word GIVEN $context", "params": map[string]string{"word": word, "context": context}})
			if !strings.ContainsAny(word+context, `"\`) {
				literal.add(address, "query", map[string]any{"query": fmt.Sprintf(`PROB "%s" GIVEN "%s"`, word, context)})
			}
		}
	}
	var rate, literalRate, busyRate, addRate, quiet, busy []float64
	for run := range b.runs + 1 {
		b.say("%d clients read, and then %d write beside them", readers, writers)
		alone, err1 := load(b.ctx, address, crowd{readers, &bound})
		written, err2 := load(b.ctx, address, crowd{readers, &literal})
		beside, err3 := load(b.ctx, address, crowd{readers, &bound}, crowd{writers, &adds})
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		if run > 0 { // the first fills the caches
			rate, literalRate = append(rate, alone[0].perSecond()), append(literalRate, written[0].perSecond())
			busyRate, addRate = append(busyRate, beside[0].perSecond()), append(addRate, beside[1].perSecond())
			quiet, busy = append(quiet, alone[0].p99()), append(busy, beside[0].p99())
		}
	}
	of := func(unit string, runs []float64) figure { return figure{Value: median(runs), Unit: unit, Runs: runs} }
	b.compare(fmt.Sprintf("PROB requests a second from %d clients, with parameters", readers), of("", rate), "", figure{})
	b.compare("the same, each a new statement to parse", of("", literalRate), "", figure{})
	b.compare(fmt.Sprintf("PROB requests a second while %d clients write", writers), of("", busyRate), "without writes", of("", rate))
	b.compare("their 99th percentile", of("seconds", busy), "without writes", of("seconds", quiet))
	b.compare("durable one-sentence adds a second meanwhile", of("", addRate), "", figure{})
	return nil
}

// requests are encoded beforehand, to leave the cores to the server, and taken in turn.
type requests struct {
	encoded [][]byte
	taken   atomic.Int64
}

func (r *requests) add(address, endpoint string, body map[string]any) {
	content, _ := json.Marshal(body) // which cannot fail on strings
	r.encoded = append(r.encoded, fmt.Appendf(nil, "POST /api/%s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", endpoint, address, len(content), content))
}

// A crowd is clients that each send a request as soon as the last is answered.
type crowd struct {
	clients int
	*requests
}

// latencies are the seconds, in order, of the requests sent within loadTime.
type latencies []float64

func (l latencies) perSecond() float64 { return float64(len(l) / int(loadTime.Seconds())) }
func (l latencies) p99() float64       { return l[len(l)*99/100] }

func load(ctx context.Context, address string, crowds ...crowd) ([]latencies, error) {
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(loadTime)
	each := make([][]latencies, len(crowds))
	for i, c := range crowds {
		each[i] = make([]latencies, c.clients)
		for j := range c.clients {
			group.Go(func() (err error) {
				each[i][j], err = c.ask(ctx, address, end)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := make([]latencies, len(crowds))
	for i := range all {
		if all[i] = slices.Concat(each[i]...); len(all[i]) == 0 {
			return nil, fmt.Errorf("no request was answered within %v", loadTime)
		}
		slices.Sort(all[i])
	}
	return all, nil
}

func (r *requests) ask(ctx context.Context, address string, end time.Time) (took latencies, _ error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(end.Add(time.Minute)); err != nil {
		return nil, err
	}
	var body bytes.Buffer
	for in := bufio.NewReader(conn); ctx.Err() == nil; body.Reset() {
		start := time.Now()
		if start.After(end) {
			return took, nil
		}
		if _, err := conn.Write(r.encoded[r.taken.Add(1)%int64(len(r.encoded))]); err != nil {
			return nil, err
		}
		response, err := http.ReadResponse(in, nil)
		if err == nil {
			_, err = body.ReadFrom(response.Body)
		}
		if err != nil {
			return nil, err
		}
		if err := checkDone(body.Bytes()); err != nil {
			return nil, err
		} else if !bytes.Contains(body.Bytes(), []byte(`{"row":`)) {
			return nil, fmt.Errorf("the server gave no row: %s", &body)
		}
		took = append(took, time.Since(start).Seconds())
	}
	return nil, ctx.Err()
}
