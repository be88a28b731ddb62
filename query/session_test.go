package query_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/query/internal/syntax"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// columnOf returns one column of what statements give.
func columnOf(t testing.TB, s *query.Session, source, column string) (values []any) {
	t.Helper()
	for row, err := range s.Query(t.Context(), source, nil) {
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, row.Get(column))
	}
	return values
}

func wantCount(t *testing.T, s *query.Session, phrase string, want int64) {
	t.Helper()
	if got := columnOf(t, s, `COUNT "`+phrase+`"`, "count")[0]; got != want {
		t.Errorf("%q occurs %v times, want %d", phrase, got, want)
	}
}

func TestErrorsUnwrapToTheirCause(t *testing.T) {
	db := exampleStore(t, store.Options{})
	readOnly, noFiles := query.Options{ReadOnly: true}, query.Options{NoFiles: true}
	for _, c := range []struct {
		opts   query.Options
		source string
		cause  error
	}{
		{readOnly, `ADD "a"`, query.ErrReadOnly},
		{readOnly, `REMOVE "the cat saw the dog"`, query.ErrReadOnly},
		{readOnly, `MERGE web INTO news`, query.ErrReadOnly},
		{readOnly, `CREATE CORPUS c`, query.ErrReadOnly},
		{readOnly, `BEGIN`, query.ErrReadOnly},
		{readOnly, `LET m = kn(); SAVE MODEL m`, query.ErrReadOnly},
		{readOnly, `FOR a IN [1] { FOR b IN [1] { DROP CORPUS web; } }`, query.ErrReadOnly},
		{noFiles, `ADD FILE "test.txt"`, query.ErrNoFiles},
		{noFiles, `REMOVE FILE "news.txt"`, query.ErrNoFiles},
		{noFiles, `SCORE FILE "test.txt"`, query.ErrNoFiles},
		{noFiles, `SEGMENT FILE "test.txt"`, query.ErrNoFiles},
		{noFiles, `TRAIN m = pdfa(file="cv.att") ON "t a"`, query.ErrNoFiles},
		{noFiles, `SCORE "a" USING mix(kn(), scores(file="test.scores"))`, query.ErrNoFiles},
		{noFiles, `PARSE FILE "test.txt"`, query.ErrNoFiles},
		{noFiles, `PRINT (PERPLEXITY FILE "test.txt")`, query.ErrNoFiles},
		{noFiles, `FOR line IN FILE "test.txt" { PRINT line; }`, query.ErrNoFiles},
		{noFiles, `USE mix(kn(), kn(web)) TUNED ON FILE "test.txt"`, query.ErrNoFiles},
		{source: `ASSERT 1 = 2`, cause: query.ErrAssertion},
		{source: `REMOVE "zebra"`, cause: store.ErrNotAdded},
		{source: `SCORE FILE "missing.txt"`, cause: fs.ErrNotExist},
	} {
		err := newsSession(t, db, c.opts).Exec(t.Context(), "\n"+c.source, nil)
		if fault, ok := errors.AsType[*query.Error](err); !ok || fault.Line != 2 || !errors.Is(err, c.cause) {
			t.Errorf("%s: got %v, want %v on line 2", c.source, err, c.cause)
		}
	}
	wantCount(t, newsSession(t, db, readOnly), "<s>", 8)
}

func TestValuesKeepToTheBudget(t *testing.T) {
	s := newsSession(t, newStore(t, store.Options{Memory: store.MinMemory}), query.Options{})
	mustExec(t, s, `LET a = "x";`+strings.Repeat(`LET a = a + a;`, 19))
	for _, source := range []string{`LET b = a`, `PRINT a, a`, `FOR x IN [a, a] {}`} {
		if err := s.Exec(t.Context(), source, nil); !errors.Is(err, store.ErrMemory) {
			t.Errorf("%s: got %v", source, err)
		}
	}
	if err := s.Exec(t.Context(), `ASSERT a + a + a != ""`, nil); err == nil {
		t.Error("text grew without limit")
	}
	mustExec(t, s, `LET a = 1; LET b = "room again"`)
}

func TestOpenTransactionIsRolledBack(t *testing.T) {
	db := exampleStore(t, store.Options{})
	for _, c := range []struct {
		source      string
		interactive bool
	}{{`BEGIN; ADD "zebra"`, false}, {`BEGIN; ADD "zebra"; ASSERT FALSE`, false}, {`BEGIN; ADD "zebra"`, true}} {
		said := ""
		s := newsSession(t, db, query.Options{Interactive: c.interactive, Notice: func(s string) { said += s }})
		if err := s.Exec(t.Context(), c.source, nil); err != nil {
			said += err.Error()
		} else if !c.interactive {
			t.Errorf("%s succeeded", c.source)
		}
		if s.InTransaction() != c.interactive {
			t.Errorf("%s: InTransaction is %t", c.source, s.InTransaction())
		}
		if s.Close(); strings.Count(said, "rolled back") != 1 {
			t.Errorf("%s said %q", c.source, said)
		}
		wantCount(t, newsSession(t, db, query.Options{}), "zebra", 0)
	}
}

func TestStatementsSeeTheNewestCommit(t *testing.T) {
	db := exampleStore(t, store.Options{})
	other, err := store.Open(db.Dir(), store.Options{}) // as another process would
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	reader, writer := newsSession(t, db, query.Options{}), newsSession(t, other, query.Options{Interactive: true})
	mustExec(t, writer, `BEGIN; ADD "zebra"`)
	wantCount(t, writer, "zebra", 1)
	wantCount(t, reader, "zebra", 0)
	mustExec(t, writer, `COMMIT`)
	wantCount(t, reader, "zebra", 1)

	for row, err := range reader.Query(t.Context(), `FOR i IN [1, 2] { COUNT "zebra"; }`, nil) {
		if err != nil || row.Get("count") != int64(1) {
			t.Errorf("within one loop: got %v, %v", row, err)
		}
		mustExec(t, writer, `ADD "zebra"`)
	}
	wantCount(t, reader, "zebra", 3)

	// A commit falls between two statements that arrive one by one.
	commit := readerFunc(func() { mustExec(t, writer, `ADD "zebra"`) })
	script := io.MultiReader(strings.NewReader(`ASSERT (COUNT "zebra") = 3;`), commit, strings.NewReader(`ASSERT (COUNT "zebra") = 4;`))
	if err := reader.Run(t.Context(), "", script, nil, nil); err != nil {
		t.Error(err)
	}
}

// A readerFunc is an empty reader that calls itself when it is read.
type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestModelsAreKeptUntilTheStoreChanges(t *testing.T) {
	db := exampleStore(t, store.Options{})
	s := newsSession(t, db, query.Options{})
	if err := s.UseModel(t.Context(), "kn(order=$n)", query.Params{"n": "2"}); err != nil {
		t.Fatal(err)
	}
	first, err := s.Model(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := s.Model(t.Context(), "kn(news, order=2)"); again != first {
		t.Error("the model was built twice")
	}
	if _, err := db.Add(t.Context(), store.Update{Corpus: "news"}, text.String("zebra")); err != nil {
		t.Fatal(err)
	}
	if later, _ := s.Model(t.Context(), ""); later.Vocabulary().Size() != first.Vocabulary().Size()+1 {
		t.Error("the model did not follow the update")
	}
	c, err := s.Corpus()
	if err != nil {
		t.Fatal(err)
	}
	if s.Release(); !errors.Is(c.Snapshot().Err(), store.ErrClosed) {
		t.Error("Release kept the snapshot open")
	}
}

func TestStoppingEarly(t *testing.T) {
	s := newsSession(t, exampleStore(t, store.Options{}), query.Options{})
	for range s.Query(t.Context(), `BEGIN; ADD "zebra"; COMMIT`, nil) {
		break
	}
	if err := s.Exec(t.Context(), `ADD "zebra"; CUONT "zebra"`, nil); err == nil {
		t.Error("a mistyped statement ran")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range s.Query(ctx, `SCORE FILE "news.txt" BY WORD; ADD "zebra"`, nil) {
		cancel()
		errs = append(errs, err)
	}
	if len(errs) != 2 || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("got %v, want a row and then the cancellation", errs)
	}
	wantCount(t, s, "zebra", 0)
}

// A callLog is a Sink that notes its calls, and fails at the one after the last allowed.
type callLog struct {
	calls   []string
	allowed int
}

func (l *callLog) note(call string) error {
	if l.calls = append(l.calls, call); len(l.calls) > l.allowed {
		return io.ErrClosedPipe
	}
	return nil
}

func (l *callLog) Columns([]string) error { return l.note("columns") }
func (l *callLog) Row([]any) error        { return l.note("row") }
func (l *callLog) EndStatement() error    { return l.note("end") }

func TestSinkCallsAndFailures(t *testing.T) {
	s := newsSession(t, exampleStore(t, store.Options{}), query.Options{})
	want := strings.Fields("end columns row row end columns end columns row end")
	for allowed := range len(want) + 1 {
		sink := &callLog{allowed: allowed}
		err := s.Run(t.Context(), "", strings.NewReader(`LET a = 1; SHOW CORPORA; SHOW MODELS; FOR x IN [1] { PRINT x; }`), nil, sink)
		if !slices.Equal(sink.calls, want[:min(allowed+1, len(want))]) || (err == io.ErrClosedPipe) != (allowed < len(want)) {
			t.Errorf("with %d calls allowed: got %v, %v", allowed, sink.calls, err)
		}
	}
}

func TestCheck(t *testing.T) {
	for source, want := range map[string]bool{`COUNT "a"`: false, `FOR a IN [1] { ADD "a"; } COUNT "a"`: true} {
		if writes, err := query.Check("", strings.NewReader(source)); writes != want || err != nil {
			t.Errorf("%s: got %t, %v", source, writes, err)
		}
	}
	if _, err := query.Check("x.gq", strings.NewReader("COUNT 'a';\nCUONT 'b'")); err == nil || !strings.HasPrefix(err.Error(), "x.gq:2:1:") {
		t.Errorf("got %v", err)
	}
}

func TestCompletions(t *testing.T) {
	s := newsSession(t, exampleStore(t, store.Options{}), query.Options{})
	mustExec(t, s, `LET nearest = 1`)
	for prefix, want := range map[string]string{"ne": "nearest news next", "PERP": "PERPLEXITY", "kn": "kn(", "zz": ""} {
		if got := strings.Join(s.Completions(prefix), " "); got != want {
			t.Errorf("%s: got %q, want %q", prefix, got, want)
		}
	}
}

func TestHelpExamples(t *testing.T) {
	s := newsSession(t, exampleStore(t, store.Options{}), query.Options{})
	examples := columnOf(t, s, "HELP", "example")
	for _, example := range examples {
		mustExec(t, s, example.(string))
	}
	topics := columnOf(t, s, "HELP", "topic")
	for _, statement := range syntax.Statements() {
		if i := slices.Index(topics, any(statement)); i < 0 || !strings.Contains(examples[i].(string), statement) {
			t.Errorf("HELP has no example of %s", statement)
		}
		if parts := columnOf(t, s, "HELP "+statement, "part"); !slices.Contains(parts, "usage") {
			t.Errorf("HELP %s gives %v", statement, parts)
		}
	}
}

func TestLongScriptsRunInConstantMemory(t *testing.T) {
	s := newsSession(t, newStore(t, store.Options{}), query.Options{})
	var heap []int64
	measure := readerFunc(func() {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // a sync.Pool lets go at the second
		runtime.ReadMemStats(&stats)
		heap = append(heap, int64(stats.HeapAlloc))
	})
	var script strings.Builder
	warm := 0 // the first statements fill the session's bounded cache of models
	for i := range 20_000 {
		if i == 4000 {
			warm = script.Len()
		}
		fmt.Fprintf(&script, "LET p = (PROB 'w%d' USING addk(k=%d));\n", i, i+1)
	}
	first, rest := strings.NewReader(script.String()[:warm]), strings.NewReader(script.String()[warm:])
	err := s.Run(t.Context(), "", io.MultiReader(first, measure, rest, measure), nil, nil)
	runtime.KeepAlive(&script)
	if err != nil || heap[1]-heap[0] > 128<<10 {
		t.Errorf("the heap went from %v; the error is %v", heap, err)
	}
}
