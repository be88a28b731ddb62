package page_test

import (
	"bytes"
	"context"
	"fmt"
	"go/build"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gramdb/gramdb/cmd/gramdb/internal/server"
	"github.com/gramdb/gramdb/cmd/gramdb/internal/server/page"
	"github.com/gramdb/gramdb/models/arpa"
	"github.com/gramdb/gramdb/query"
	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

func TestHandler(t *testing.T) {
	for request, want := range map[string]string{
		"GET /":         "200 text/html",
		"GET /main.js":  "200 text/javascript",
		"GET /page.css": "200 text/css",
		"GET /page.go":  "404 text/plain",
		"POST /":        "405 text/plain",
	} {
		method, path, _ := strings.Cut(request, " ")
		w := httptest.NewRecorder()
		page.Handler().ServeHTTP(w, httptest.NewRequest(method, path, nil))
		if got := fmt.Sprint(w.Code, " ", w.Header().Get("Content-Type")); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", request, got, want)
		}
	}
}

const (
	sentence   = "the rays of light are refracted by a wobbly prism into several colours ."
	emptyStore = "CREATE CORPUS gone; DROP CORPUS gone"
)

func TestPage(t *testing.T) {
	browser := startBrowser(t)
	opticks := serve(t, server.Config{}, `
		CREATE CORPUS opticks (order=4, prose=true, lowercase=true); ADD FILE $book TO opticks;
		CREATE CORPUS spelling (order=3, tokens="chars"); ADD $names TO spelling;
		LET blend = 0.7 * kn(opticks) + 0.3 * wb(opticks, order=2); SAVE MODEL blend;`, query.Params{
		"book":  filepath.Join(build.Default.GOROOT, "src", "testdata", "Isaac.Newton-Opticks.txt"),
		"names": "emma rose\nemma ray\nolivia",
	})
	for name, test := range map[string]func(*tab, *site){
		"panels": testPanels, "keyboard": testKeyboard, "queries": testQueries, "picker": testPicker, "stale": testStale,
	} {
		t.Run(name, func(t *testing.T) { test(opticks.open(t, browser), opticks) })
	}
	t.Run("imported", func(t *testing.T) { testImported(t, browser) })
	t.Run("markup", func(t *testing.T) { testMarkup(t, browser) })
	t.Run("token and empty store", func(t *testing.T) { testTokenAndEmptyStore(t, browser) })
}

func column(rows []query.Row, name, format string) string {
	var cells []string
	for _, row := range rows {
		cells = append(cells, fmt.Sprintf(format, row.Get(name)))
	}
	return strings.Join(cells, "|")
}

func testPanels(b *tab, s *site) {
	b.shows("#words bdi", "|</s>") // it begins with a sentence of its own
	b.enter("#text", sentence)
	params := query.Params{"text": sentence}
	scores := s.query(b.T, "SCORE $text BY WORD IN opticks", params)
	b.shows("#words bdi", column(scores, "word", "%s"))
	b.shows("#words small", column(scores, "bits", "%.1f"))
	b.shows("#words .heat5 .unknown", "wobbly")

	b.click("#words button:nth-child(9)")
	b.shows("#backoff .messages", "never seen")
	b.click("#words button:nth-child(6)")
	b.shows("#paths .gram", "of light are refracted|light are refracted|are refracted|refracted|any token")
	b.shows("#formula", fmt.Sprintf("= %#.3g", scores[5].Get("prob")))
	partsAddUp(b)

	b.enter("#context", "the rays of l")
	b.shows("#candidates bdi", column(s.query(b.T, `NEXT "<s> the rays of" PREFIX "l" IN opticks LIMIT 8`, nil), "word", "%s"))
	b.enter("#context", "the zzz")
	b.shows("#next .messages", "No word here begins with “zzz”")
	b.enter("#context", "the colours of the ")

	b.shows("#models tbody tr:nth-child(3) .token", column(s.query(b.T, "SCORE $text BY WORD IN opticks USING katz()", params), "bits", "%.1f"))

	b.click("#examples button")
	b.shows("#results td", "wobbly")
	b.looksRight("opticks")

	// Every point of the plot agrees with the whole ranking.
	words := s.query(b.T, `FIND "*" IN opticks`, nil)
	b.do(chromedp.Focus(chromedp.CSS("#plot")))
	b.press(kb.Home)
	for rank, last := 0, -1; rank < len(words); b.start(chromedp.KeyEvent(kb.ArrowRight)) {
		if last, rank = rank, eval[int](b, `+document.activeElement.ariaValueNow`); rank <= last || rank > len(words) {
			b.Fatalf("the plot goes from rank %d to %d of %d", last, rank, len(words))
		}
		var n, least int64
		reading := strings.ReplaceAll(b.texts("#reading")[0], ",", "")
		if _, err := fmt.Sscanf(reading, "%d with a count of %d", &n, &least); err != nil {
			b.shows("#reading", fmt.Sprintf("#%d “%s”", rank, words[rank-1].Get("ngram")))
		} else if words[rank-1].Get("count").(int64) < least || rank < len(words) && words[rank].Get("count").(int64) >= least {
			b.Errorf("the plot wrongly has %s", reading)
		}
	}

	b.enter("#text", "  ")
	b.lacks("#words button, #paths li, #models table, .error")
}

func partsAddUp(b *tab) {
	b.Helper()
	sum := 0.0
	for _, part := range b.texts("#paths .part") {
		percent, err := strconv.ParseFloat(strings.Trim(part, "<%"), 64)
		b.check(err)
		sum += percent
	}
	if math.Abs(sum-100) > 0.5 {
		b.Errorf("the levels add up to %v%%", sum)
	}
}

func testKeyboard(b *tab, _ *site) {
	tabTo := func(ids ...string) {
		b.Helper()
		for _, want := range ids {
			b.press(kb.Tab)
			if got := eval[string](b, `document.activeElement.closest("[id]")?.id ?? ""`); got != want {
				b.Fatalf("Tab leads to %q, want %q", got, want)
			}
		}
	}
	tabTo("corpus", "model")
	b.press(kb.ArrowDown)
	b.shows("#models tbody code", "katz()|kn()")
	tabTo("text")
	b.press("a", kb.ModifierCtrl)
	b.press("rays of light")
	tabTo("words")
	b.press(kb.Home + kb.ArrowRight)
	b.shows("#words [aria-selected=true]:focus bdi", "of")
	b.shows("#paths .gram", "<s> rays of|")

	tabTo("begin", "context")
	b.press("a", kb.ModifierCtrl)
	b.press("the rays of li" + kb.Enter)
	second := b.texts("#candidates bdi")[1]
	b.press(kb.ArrowDown + kb.ArrowDown + kb.Enter)
	b.shows("#context:focus", "the rays of light "+second+" ")

	tabTo("candidates", "plot", "models", "models")
	b.press(kb.Enter)
	b.press("mle()" + kb.Enter)
	b.shows("#models tbody code", "katz()|kn(order=1)|wb()|addk()|mle()")
	tabTo("add", "examples", "source")
	b.press("PRINT 6 * 7")
	b.press(kb.Enter, kb.ModifierCtrl)
	b.shows("#results td", "42")
}

func testQueries(b *tab, _ *site) {
	runExamples(b)
	b.enter("#source", `FIND "* *"`)
	b.click("#run")
	b.shows("#query .messages", "first 1,000 rows")
	b.shows("#results tbody tr:last-child:nth-child(1000)", " ")

	b.expectRefusals()
	for source, want := range map[string]string{
		"PRINT 1;\nCOUNT 'a' IN optics": "did you mean opticks?",
		"\nCUONT 'a'":                   "line 2, column 1\nCUONT",
		"ADD 'a'":                       "--write",
	} {
		b.enter("#source", source)
		b.click("#run")
		b.shows("#query .error", want)
	}
	b.enter("#another", "kn(order=99)")
	b.press(kb.Enter)
	b.shows("#models tr:last-child .error", "order")
}

func runExamples(b *tab) {
	b.Helper()
	examples := b.texts("#examples button")
	if len(examples) < 3 {
		b.Fatalf("the examples are %q", examples)
	}
	for i := range examples {
		b.click(fmt.Sprintf("#examples button:nth-child(%d)", i+1))
		b.shows("#query .messages", " ms")
		b.lacks(".error")
	}
}

func testPicker(b *tab, _ *site) {
	b.enter("#corpus", "spelling")
	b.shows("#facts", "3 sentences")
	b.enter("#text", "emma r")
	b.shows("#words bdi", "e|m|m|a|▁|r|</s>")
	b.click("#words button:nth-child(6)")
	b.shows("#paths .gram", "a▁r|▁r|r|any token")
	b.enter("#context", "emma")
	b.press(kb.Enter)
	b.press(kb.Enter)
	b.shows("#context", "emma r")
	runExamples(b)
	b.looksRight("characters")

	// A stored model keeps its own tokeniser, whichever corpus is chosen.
	b.enter("#model", `"blend"`)
	b.enter("#text", sentence)
	b.shows("#paths h3", "70.0% of the mixture")
	b.shows("#paths .gram", "rays of light are|")
	partsAddUp(b)

	b.enter("#corpus", "opticks")
	b.looksRight("mixture")
	for _, using := range eval[[]string](b, `[...document.querySelector("#model").options].map((o) => o.value)`) {
		b.enter("#model", using)
		b.lacks(".error")
		partsAddUp(b)
		if using == "mle()" {
			b.shows("#words .heat5 small", "∞")
		}
	}
	b.expectRefusals()
	b.enter("#custom", "knn()")
	b.shows("#store .error", "did you mean kn")
	b.lacks("#explore")
	b.enter("#custom", "kn(order=2)")
	b.shows("#paths .order", "2|1|0")
}

// testStale holds requests back, and expects the page to give them up.
func testStale(b *tab, s *site) {
	arrived, aborted := make(chan bool, 1), make(chan bool, 1)
	defer s.intercept(nil)
	s.intercept(func(r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"prefix":"q"`)) || bytes.Contains(body, []byte("slow")) {
			arrived <- true
			<-r.Context().Done()
			aborted <- true
		}
	})
	await := func(event chan bool, what string) {
		select {
		case <-event:
		case <-time.After(patience):
			b.Fatalf("the request was never %s", what)
		}
	}
	b.enter("#context", "")
	b.start(chromedp.KeyEvent("q"))
	await(arrived, "sent")
	b.press("uick")
	await(aborted, "aborted")
	b.shows("#candidates bdi", "quick")

	b.enter("#source", "PRINT 'slow'")
	b.start(chromedp.Click(chromedp.CSS("#run")))
	await(arrived, "sent")
	b.press(kb.Escape)
	await(aborted, "aborted")
	b.shows("#query .messages", "Stopped")
}

func testImported(t *testing.T, browser context.Context) {
	const model = `\data\
ngram 1=5
ngram 2=2

\1-grams:
-1 <unk>
-99 <s> -0.3
-0.5 </s>
-0.5 black -0.3
-0.6 cat

\2-grams:
-0.2 <s> black
-0.2 black cat

\end\
`
	s := serve(t, server.Config{}, emptyStore, nil)
	if _, err := arpa.Import(t.Context(), s.db, store.ModelImport{Name: "pets"}, text.String(model)); err != nil {
		t.Fatal(err)
	}
	b := s.open(t, browser)
	b.enter("#text", "black black")
	b.click("#words button:nth-child(2)")
	b.shows("#paths .descent", "weight 0.501")
	b.shows("#paths .level .muted", "not seen|in the model")
	b.enter("#context", "black ")
	b.shows("#candidates button:first-child", "cat63.1%")
	b.lacks("#corpus, #ranks, #models tbody tr:nth-child(2)")
	runExamples(b)
}

func testMarkup(t *testing.T, browser context.Context) {
	const script, image = `<script>console.log(1)</script>`, `<img/src=x/onerror=console.log(2)>`
	long, quotes := strings.Repeat("w", 200), `";PRINT'1';--\`
	line := strings.Join([]string{script, image, quotes, long, script}, " ")
	s := serve(t, server.Config{Limits: server.Limits{MaxRows: 100}}, "ADD $text", query.Params{"text": line})
	b := s.open(t, browser)
	b.enter("#text", line)
	b.enter("#context", "")
	b.click("#examples button")
	for _, selector := range []string{"#words bdi", "#paths b", "#formula", "#candidates bdi", "#reading", "#models th", "#results td"} {
		b.shows(selector, script)
	}
	b.shows("#words bdi", image+"|"+quotes)
	b.enter("#context", quotes+" ")
	if first := b.texts("#candidates bdi"); slices.Index(first, long) != 0 {
		t.Errorf("after %s come %q", quotes, first)
	}
	b.lacks(".error")
	b.looksRight("markup")

	b.expectRefusals()
	b.enter("#source", image)
	b.click("#run")
	b.shows("#query .error", image)
	if n := eval[int](b, `document.querySelectorAll("main script, main img").length`); n > 0 {
		t.Errorf("text has become %d elements", n)
	}
}

func testTokenAndEmptyStore(t *testing.T, browser context.Context) {
	const token = "a token for the café"
	s := serve(t, server.Config{Token: token, Write: true}, emptyStore, nil)
	b := s.open(t, browser, (*tab).expectRefusals)
	b.shows("#login", "needs its token")
	b.lacks("#query, .error")
	b.press("wrong" + kb.Enter)
	b.shows("#store .error", "wrong")
	b.looksRight("token")
	b.enter("#token", token)
	b.press(kb.Enter)
	b.do(chromedp.Reload())
	b.shows("#empty", "no text")
	b.lacks("#login, #explore, .error")
	b.looksRight("empty")

	b.enter("#source", "CREATE CORPUS main")
	b.click("#run")
	b.shows("#facts", "0 sentences")
	b.shows("#empty", "no text")
	b.click("#examples button")
	b.shows("#facts", "1 sentence ·")
	b.shows("#words bdi", "</s>")
	b.lacks("#empty, .error")

	s.Close()
	b.enter("#text", "the cat")
	b.shows("#sentence .error", "Cannot reach the server")
}
