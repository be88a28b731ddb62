package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
)

// A route is an interface: one way to have a task done. Each trial starts from a
// closed store, since mapped pages cannot be evicted, and returns its whole cost.
type route struct {
	name  string
	takes func(task) bool
	trial func(*bench, *fixture, task) (sample, answer, error)
}

// routes begin with the one that the others are held to.
var routes = []route{
	{"go", func(t task) bool { return t.statement != "" || t.call != nil }, (*bench).throughGo},
	{"cli", func(task) bool { return true }, (*bench).throughCommand},
	{"script", func(t task) bool { return t.many > 1 }, (*bench).throughScript},
	{"http", func(t task) bool {
		return t.endpoint != "" || t.command == "" && !strings.Contains(t.statement, "FILE")
	}, (*bench).throughServer},
}

// inSession opens a store for as long as use takes.
func inSession(dir string, use func(*store.DB, *query.Session) error) error {
	db, err := store.Open(dir, store.Options{})
	if err != nil {
		return err
	}
	session := query.NewSession(db, query.Options{})
	err = use(db, session)
	session.Close()
	return errors.Join(err, db.Close())
}

// throughGo times the opening of the store, and one session's statements.
func (b *bench) throughGo(f *fixture, t task) (s sample, _ answer, _ error) {
	statements := f.statements(t, t.statement)
	rows := make([][]query.Row, len(statements))
	runtime.GC()
	stop := stopwatch(os.Getpid())
	err := inSession(f.db, func(db *store.DB, session *query.Session) error {
		defer func() { s = stop() }()
		if t.call != nil {
			return t.call(b.ctx, db, f.operands[0])
		}
		for i, statement := range statements {
			for row, err := range session.Query(b.ctx, statement, nil) {
				if err != nil {
					return err
				}
				rows[i] = append(rows[i], row)
			}
		}
		return nil
	})
	a := answer{operands: len(statements)}
	for i := range rows {
		for _, row := range rows[i] {
			a.add(row.Columns, row.Values)
		}
		if i == 0 {
			a.first = len(a.rows)
		}
	}
	return s, a, err
}

// throughCommand times a process that has one operand.
func (b *bench) throughCommand(f *fixture, t task) (sample, answer, error) {
	o := f.operands[0]
	switch {
	case t.name == "serve":
		return b.timeStart(f.db)
	case t.command == "":
		return b.answerOf(1, b.ours("query", f.db, o.quoted(t.statement), "--output", "json"))
	case t.statement == "":
		s, err := b.run(b.ours(o.args(t.command)...))
		return s, answer{operands: 1}, err
	}
	return b.answerOf(1, b.ours(o.args(t.command)...))
}

// throughScript times a process that has all the operands.
func (b *bench) throughScript(f *fixture, t task) (sample, answer, error) {
	const script = "script.gq"
	if err := b.writeLines(script, strings.Join(f.statements(t, t.statement), ";\n")); err != nil {
		return sample{}, answer{}, err
	}
	return b.answerOf(t.many, b.ours("query", f.db, "-f", script, "--output", "json"))
}

func (b *bench) answerOf(operands int, c command) (sample, answer, error) {
	out, s, err := b.output(c)
	a := answer{operands: operands}
	for line := range strings.Lines(out) {
		var row map[string]any
		err = errors.Join(err, json.Unmarshal([]byte(line), &row))
		a.rows = append(a.rows, row)
	}
	return s, a, err
}

// timeStart times a server until it has answered once.
func (b *bench) timeStart(db string) (sample, answer, error) {
	stop := stopwatch(os.Getpid())
	server, err := b.startServer(db)
	if err != nil {
		return sample{}, answer{}, err
	}
	_, err = server.post("query", "application/json", queryBody("PRINT 1"))
	s := stop()
	s.cpu = cpuTime(server.pid())
	return s, answer{operands: 1}, errors.Join(err, server.stop())
}

func queryBody(statement string) []byte {
	body, _ := json.Marshal(map[string]string{"query": statement}) // which cannot fail on strings
	return body
}

// throughServer times a request for each operand, in turn on one connection to a
// server that has just started. The processor time is the server's.
func (b *bench) throughServer(f *fixture, t task) (s sample, a answer, err error) {
	endpoint, mediaType, bodies := "query", "application/json", [][]byte(nil)
	for _, statement := range f.statements(t, t.statement) {
		bodies = append(bodies, queryBody(statement))
	}
	if t.endpoint != "" {
		endpoint, mediaType = t.endpoint, "text/plain"
		if bodies[0], err = os.ReadFile(f.operands[0]["file"]); err != nil {
			return s, a, err
		}
	}
	server, err := b.startServer(f.db)
	if err != nil {
		return s, a, err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	stop := stopwatch(server.pid())
	for i := range bodies {
		if bodies[i], err = server.post(endpoint, mediaType, bodies[i]); err != nil {
			return s, a, err
		}
	}
	s, a.operands = stop(), len(bodies)
	var columns []string
	for line := range bytes.Lines(bytes.Join(bodies, nil)) {
		var part struct {
			Columns []string
			Row     []any
		}
		if err := json.Unmarshal(line, &part); err != nil {
			return s, a, err
		} else if part.Columns != nil {
			columns = part.Columns
		} else if part.Row != nil {
			a.add(columns, part.Row)
		}
	}
	return s, a, nil
}
