package server

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func TestLinesOfAnAnswer(t *testing.T) {
	f := start(t, Config{})
	body := "\uFEFF" + `{"query": "PRINT $n + 0, $s; PRINT $n + 0, $s; PRINT (PROB 'cow' USING mle()).bits", "params": {"n": 9007199254740993, "s": "\"; DROP CORPUS main\n"}}`
	response, err := http.Post("http://"+f.address+"/api/query", asJSON, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	got, _ := io.ReadAll(response.Body)
	want := strings.Repeat(`{"columns":["$n + 0","$s"]}`+"\n"+`{"row":[9007199254740993,"\"; DROP CORPUS main\n"]}`+"\n", 2) +
		`{"columns":["(PROB 'cow' USING mle()).bits"]}` + "\n" + `{"row":[null]}` + "\n" + doneLine
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestErrors(t *testing.T) {
	f := start(t, Config{Write: true})
	a := f.query("COUNT 'a';\n  CUONT 'b'")
	if a.refused(t, 400, "COUNT"); a.err.Line != 2 || a.err.Column != 3 {
		t.Errorf("the place is %d:%d", a.err.Line, a.err.Column)
	}
	f.query(`COUNT "a" IN nowhere`).refused(t, 404, "nowhere")
	for _, n := range []int{1, 5} { // before and after the answer has begun to leave
		q := repeated(n, "PRINT $wide")
		q.Query += "; ASSERT 1 > 2"
		if a := f.post("query", asJSON, encode(q)); a.status != 200 || len(a.rows) != n*n*n || a.err == nil || a.err.Status != 400 {
			t.Errorf("an error after rows gave %d, %d rows and %v", a.status, len(a.rows), a.err)
		}
	}
	for body, want := range map[string]string{
		``: "JSON object", `[]`: "JSON object", `{}`: "no statements", `{"query": 1}`: `"query" cannot be`, `{"qeury": ""}`: "qeury",
		`{"query": "`: "cannot read", `{} {}`: "one JSON object", "{\"query\": \"\xe9\"}": "UTF-8",
		`{"query": "PRINT 1", "output": "xml"}`: "xml", `{"query": "PRINT $x", "params": {"x": {}}}`: `"x" cannot hold a JSON object`,
		`{"query": "PRINT $x", "params": {"x": [[1]]}}`: "a list in a list", `{"query": "PRINT 1", "text": "a"}`: `does not take "text"`,
	} {
		f.post("query", asJSON, body).refused(t, 400, want)
	}
	f.post("nothing", asJSON, "").refused(t, 404, "/api/query")
	f.post("add", "application/x-www-form-urlencoded", `{"text": "a"}`).refused(t, 415, "Content-Type")
	f.post("add", asJSON, `{}`).refused(t, 400, `"texts"`)
	f.post("add?once", asJSON, `{"text": "a"}`).refused(t, 400, "needs a file")
	f.post("add?order=two", asText, "a").refused(t, 400, "whole number")
	f.post("add?order=2", asText, "a").refused(t, 400, "order")
	f.post("score?word=1", asText, "a").refused(t, 400, "words")
	f.post("add?name=x.txt", asText, "a\n\xff\n").refused(t, 400, "x.txt, line 2")
	f.post("remove", asText, "the cow").refused(t, 409, "cow")
	response, err := http.Get("http://" + f.address + "/api/add?corpus=x")
	if err != nil {
		t.Fatal(err)
	}
	readAnswer(t, response).refused(t, 405, "POST")
}

func TestRequestsLeaveNoTrace(t *testing.T) {
	f := start(t, Config{Write: true})
	f.query(`ADD "a b" TO other`).gives(t, "[[other 1 3]]")
	plain := fmt.Sprint(f.query(`PROB "cat"`).rows)
	for _, source := range []string{"LET x = 1", "-- so\n\tlet x = 1", "\uFEFFLET x = 1", "PRINT 'a;b';USE other", "FOR x IN [1] { LET y = x } USE MODEL uniform()"} {
		if a := f.query(source); a.err != nil {
			t.Errorf("%q: %v", source, a.err)
		}
		f.query("PRINT x").refused(t, 400, "no variable")
		f.query(`PROB "cat"`).gives(t, plain)
	}
	seen := map[string]bool{plain: true}
	for _, q := range []Request{
		{Corpus: "other"}, {Using: "uniform()"},
		{Using: "addk(k=$k)", Params: map[string]any{"k": 1}}, {Using: "addk(k=$k)", Params: map[string]any{"k": 2}},
	} {
		q.Query = `PROB "cat"`
		a := f.post("query", asJSON, encode(q))
		if rows := fmt.Sprint(a.rows); a.err != nil || seen[rows] {
			t.Errorf("%+v gave %s, %v", q, rows, a.err)
		} else {
			seen[rows] = true
		}
		f.query(`PROB "cat"`).gives(t, plain)
	}
}

func TestReadsShareASessionYetSeeEveryCommit(t *testing.T) {
	f := start(t, Config{Write: true})
	idle := func() []*session {
		f.sessions.mu.Lock()
		defer f.sessions.mu.Unlock()
		return slices.Clone(f.sessions.idle)
	}
	f.counts("new", 0)
	first := idle()
	f.post("add", asJSON, `{"text": "new"}`).gives(t, "[[main 1 2]]")
	f.counts("new", 1)
	if _, err := f.other().Add(t.Context(), store.Update{}, text.String("new")); err != nil {
		t.Fatal(err)
	}
	f.counts("new", 2)
	if len(first) != 1 || !slices.Equal(first, idle()) {
		t.Errorf("the sessions were %v, and are %v", first, idle())
	}
	if f.sessions.closeUnusedSince(time.Now().Add(time.Second)); len(idle()) > 0 {
		t.Error("an unused session was kept")
	}
}

func TestScoring(t *testing.T) {
	f := start(t, Config{})
	want := f.query(`SCORE "the cat sat"`).rows[0][:5]
	a := f.post("score", asJSON, `{"texts": ["the cat sat", "", "the\ndog"]}`)
	if len(a.rows) != 3 || !slices.Equal(a.rows[0][1:], want) || a.rows[1][4] != nil || a.rows[2][2] != 4.0 {
		t.Errorf("got %v, %v; the first should be %v", a.rows, a.err, want)
	}
	a = f.post("score?field=body", "text/csv; charset=utf-8", "id,body\n7,the cat sat\n")
	if a.gives(t, fmt.Sprint([][]any{slices.Concat([]any{1}, want, []any{"7"})})); a.columns[6] != "id" {
		t.Errorf("the columns are %v", a.columns)
	}
	if a = f.post("score?words&no_end", asText, "the cow"); len(a.rows) != 2 || a.rows[1][3] != "cow" || a.rows[1][8] != true {
		t.Errorf("words: %v, %v", a.rows, a.err)
	}
	f.post("score", asJSON, `{"texts": []}`).gives(t, "[]")

	// A client may send all before it reads any, as Python's do.
	const lines = 100_000
	body := strings.Repeat("the cat sat and the dog ran and the cat ran\n", lines)
	if a := f.hear(f.begin("score", asText, len(body), body)); len(a.rows) != lines || a.rows[lines-1][0] != float64(lines) {
		t.Errorf("got %d rows and %v", len(a.rows), a.err)
	}
}

func TestLiveScoring(t *testing.T) {
	f := start(t, Config{})
	body, in := io.Pipe()
	defer in.Close()
	go io.WriteString(in, "the cat\n")
	response, err := http.Post("http://"+f.address+"/api/score?live", asText, body)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	expect := func(want string) {
		if lines.Scan(); !strings.HasPrefix(lines.Text(), want) {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
	expect(`{"columns":["record",`)
	expect(`{"row":[1,"the cat",`)
	io.WriteString(in, "a dog\n")
	expect(`{"row":[2,"a dog",`)
	in.Close()
	expect(`{"done":true}`)
}

func TestHistoryKeepsFilesButNotStrings(t *testing.T) {
	f := start(t, Config{Write: true})
	f.post("add", asJSON, `{"texts": ["Top secret", "more"], "corpus": "c", "prose": true}`).gives(t, "[[c 2 5]]")
	f.post("add?corpus=c&name=notes/a.txt&once", asText, "abc").gives(t, "[[c 1 2]]")
	again := f.post("add?corpus=c&name=b.txt&once", asText, "abc")
	if again.gives(t, "[[c 0 0]]"); len(again.notices) != 1 || !strings.Contains(again.notices[0], "skipped b.txt") {
		t.Errorf("the notices are %q", again.notices)
	}
	f.post("add?corpus=c&prose=false", asText, "abc").refused(t, 400, "prose=false")
	snapshot, err := f.other().Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	var got []string
	err = snapshot.History(func(e store.Event) error {
		got = append(got, fmt.Sprintf("%s:%.8s", e.Source, e.Hash))
		return nil
	})
	if want := []string{"text:", "text:", "notes/a.txt:ba7816bf"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the history is %v, %v; want %v", got, err, want)
	}
}

func TestSmallWritesShareACommitAndFailAlone(t *testing.T) {
	f := start(t, Config{Write: true})
	for kind, change := range map[string]func(verb, text string) answer{
		"endpoint":  func(verb, text string) answer { return f.post(verb, asJSON, encode(Request{Text: &text})) },
		"statement": func(verb, text string) answer { return f.query(fmt.Sprintf("%s %q;", verb, text)) },
	} {
		const each = 10
		before := f.generation()
		tx, err := f.other().Begin(t.Context()) // so that they all queue
		if err != nil {
			t.Fatal(err)
		}
		var clients sync.WaitGroup
		for range each {
			clients.Go(func() {
				change("add", kind).gives(t, "[[main 1 2]]")
				if f.generation() == before {
					t.Error("a change was acknowledged before its commit")
				}
			})
			clients.Go(func() { change("remove", "the cat sat\ndog the").refused(t, 409, "cannot remove") })
		}
		f.admitted(2 * each)
		tx.Rollback()
		clients.Wait()
		if commits := f.generation() - before; commits > each/2 {
			t.Errorf("%d %ss took %d commits", each, kind, commits)
		}
		f.counts(kind, each)
		f.counts("the cat sat", 1)
	}
}

func TestLargeWrite(t *testing.T) {
	f := start(t, Config{Write: true})
	f.post("add", asText, strings.Repeat("large\n", smallWrite/4)).gives(t, fmt.Sprintf("[[main %d %d]]", smallWrite/4, smallWrite/2))
	f.counts("large", smallWrite/4)
}

func TestTransactionEndsWithItsRequest(t *testing.T) {
	f := start(t, Config{Write: true})
	if a := f.query(`BEGIN; ADD "open"`); a.err == nil || !strings.Contains(a.err.Message, "rolled back") {
		t.Errorf("got %v", a.err)
	}
	f.query(`COMMIT`).refused(t, 400, "no transaction")
	f.query(`BEGIN; ADD "whole"; ADD "whole"; COMMIT`).gives(t, "[[main 1 2] [main 1 2]]")
	f.counts("open", 0)
	f.counts("whole", 2)
}

func FuzzRequest(f *testing.F) {
	f.Add("order=3&prose&name=a", `{"query": "ADD $x; let y = 1", "params": {"x": [1, 2e400, "a"]}}`)
	f.Fuzz(func(t *testing.T, options, body string) {
		var q, again Request
		if q.decodeOptions(options) == nil && (again.decodeOptions(q.encodeOptions()) != nil || again.encodeOptions() != q.encodeOptions()) {
			t.Errorf("%q does not survive encoding", options)
		}
		if q.decodeJSON([]byte(body)) == nil {
			if s, err := parse(q.Query); err == nil && s.oneChange && !s.Writes() {
				t.Errorf("%q was taken for a change", q.Query)
			}
		}
	})
}

func TestUnusedFieldsAreRefused(t *testing.T) {
	f := start(t, Config{Write: true})
	f.post("add?encoding=latin1", asJSON, `{"text": "café"}`).refused(t, 400, `"encoding" with a JSON body`)
	f.post("add", asJSON, `{"text": "a", "query": "PRINT 1"}`).refused(t, 400, `not take "query"`)
	f.post("add?using=mle()", asText, "a").refused(t, 400, `not take "using"`)
	f.post("score?once", asText, "a").refused(t, 400, `not take "once"`)
	f.post("add?encoding=latin1", asText, "caf\xe9").gives(t, "[[main 1 2]]")
	f.counts("café", 1)
}

func TestErrorNamesItsText(t *testing.T) {
	f := start(t, Config{Write: true})
	body := encode(Request{Texts: []string{"a\r\nb\r", "c\nd\x00", "e"}})
	f.post("add", asJSON, body).refused(t, 400, "texts[1], line 2: ")
	f.post("score", asJSON, body).refused(t, 400, "texts[1]: ")
	f.post("remove", asJSON, `{"text": "\u0000"}`).refused(t, 400, "text, line 1: ")
}

func TestEveryRequestGetsItsNotice(t *testing.T) {
	f := start(t, Config{})
	for range 2 {
		for _, a := range []answer{f.query(`PROB "cat" USING stupid()`), f.post("score?using=stupid()", asText, "cat")} {
			if len(a.notices) != 1 {
				t.Errorf("the notices are %q, and the error %v", a.notices, a.err)
			}
		}
	}
}

func TestEndpointsUpdateCountedModels(t *testing.T) {
	f := start(t, Config{Write: true})
	f.query(`TRAIN pos = hmm() ON "cat NOUN"`).gives(t, "[[pos 1 2]]")
	f.post("add?corpus=pos&format=conll", asText, "the DET\ncat NOUN").gives(t, "[[pos 1 3]]")
	f.query(`SHOW pos WHERE outcome = "cat"`).gives(t, "[[word NOUN cat 2 1]]")
	f.post("remove", asJSON, `{"corpus": "pos", "texts": ["cat NOUN", "dog NOUN"]}`).refused(t, 409, "texts[1]")
	f.post("remove", asJSON, `{"corpus": "pos", "text": "cat NOUN"}`).gives(t, "[[pos 1 2]]")
	f.query(`SHOW pos WHERE outcome = "cat"`).gives(t, "[[word NOUN cat 1 1]]")
	f.post("add?corpus=pos", asText, "dog NOUN"+strings.Repeat(strings.Repeat(" ", 1023)+"\n", smallWrite/1024)).gives(t, "[[pos 1 2]]")
	f.post("add?corpus=pos&once", asText, "a DET").refused(t, 400, "once is for a corpus")
	f.post("add?format=conll", asText, "a DET").refused(t, 400, "for a tagger")
}
